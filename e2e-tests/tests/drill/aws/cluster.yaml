# A cluster on AWS as Git holds it: one control plane machine and two workers, in one zone.
apiVersion: cluster.x-k8s.io/v1beta2
kind: Cluster
metadata: {name: shop}
spec:
  infrastructureRef: {apiGroup: infrastructure.cluster.x-k8s.io, kind: AWSCluster, name: shop}
  controlPlaneRef: {apiGroup: controlplane.cluster.x-k8s.io, kind: KubeadmControlPlane, name: shop}
---
apiVersion: infrastructure.cluster.x-k8s.io/v1beta2
kind: AWSCluster
metadata: {name: shop}
spec:
  region: eu-west-1
  sshKeyName: ""
  identityRef: {kind: AWSClusterStaticIdentity, name: shop}
  controlPlaneLoadBalancer: {loadBalancerType: nlb, healthCheckProtocol: HTTPS}
  network: {vpc: {availabilityZoneUsageLimit: 1}}
---
apiVersion: infrastructure.cluster.x-k8s.io/v1beta2
kind: AWSMachineTemplate
metadata: {name: shop}
spec: {template: {spec: {instanceType: t3.large, iamInstanceProfile: nodes}}}
---
apiVersion: controlplane.cluster.x-k8s.io/v1beta2
kind: KubeadmControlPlane
metadata: {name: shop}
spec:
  replicas: 1
  version: v1.34.0
  machineTemplate:
    spec:
      infrastructureRef: {apiGroup: infrastructure.cluster.x-k8s.io, kind: AWSMachineTemplate, name: shop}
  kubeadmConfigSpec:
    initConfiguration:
      nodeRegistration: {kubeletExtraArgs: [{name: cloud-provider, value: external}]}
    joinConfiguration:
      nodeRegistration: {kubeletExtraArgs: [{name: cloud-provider, value: external}]}
---
apiVersion: bootstrap.cluster.x-k8s.io/v1beta2
kind: KubeadmConfigTemplate
metadata: {name: shop}
spec:
  template:
    spec:
      joinConfiguration:
        nodeRegistration: {kubeletExtraArgs: [{name: cloud-provider, value: external}]}
---
apiVersion: cluster.x-k8s.io/v1beta2
kind: MachineDeployment
metadata: {name: shop-workers}
spec:
  clusterName: shop
  replicas: 2
  selector: {matchLabels: {pool: workers}}
  template:
    metadata: {labels: {pool: workers}}
    spec:
      clusterName: shop
      version: v1.34.0
      bootstrap:
        configRef: {apiGroup: bootstrap.cluster.x-k8s.io, kind: KubeadmConfigTemplate, name: shop}
      infrastructureRef: {apiGroup: infrastructure.cluster.x-k8s.io, kind: AWSMachineTemplate, name: shop}
---
apiVersion: cluster.x-k8s.io/v1beta2
kind: MachineHealthCheck
metadata: {name: shop-workers}
spec:
  clusterName: shop
  selector: {matchLabels: {pool: workers}}
