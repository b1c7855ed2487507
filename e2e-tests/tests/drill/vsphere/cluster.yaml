# A cluster on vSphere as Git holds it: one control plane machine and two workers.
apiVersion: cluster.x-k8s.io/v1beta2
kind: Cluster
metadata: {name: shop}
spec:
  infrastructureRef: {apiGroup: infrastructure.cluster.x-k8s.io, kind: VSphereCluster, name: shop}
  controlPlaneRef: {apiGroup: controlplane.cluster.x-k8s.io, kind: KubeadmControlPlane, name: shop}
---
apiVersion: infrastructure.cluster.x-k8s.io/v1beta1
kind: VSphereCluster
metadata: {name: shop}
spec:
  server: http://127.0.0.1:8989
  identityRef: {kind: Secret, name: vcenter}
---
apiVersion: infrastructure.cluster.x-k8s.io/v1beta1
kind: VSphereMachineTemplate
metadata: {name: shop}
spec:
  template:
    spec:
      datacenter: DC0
      template: DC0_C0_RP0_VM0
      cloneMode: fullClone
      powerOffMode: hard
      network: {devices: [{networkName: VM Network, dhcp4: true}]}
---
apiVersion: controlplane.cluster.x-k8s.io/v1beta2
kind: KubeadmControlPlane
metadata: {name: shop}
spec:
  replicas: 1
  version: v1.34.0
  machineTemplate:
    spec:
      infrastructureRef: {apiGroup: infrastructure.cluster.x-k8s.io, kind: VSphereMachineTemplate, name: shop}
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
      infrastructureRef: {apiGroup: infrastructure.cluster.x-k8s.io, kind: VSphereMachineTemplate, name: shop}
---
apiVersion: cluster.x-k8s.io/v1beta2
kind: MachineHealthCheck
metadata: {name: shop-workers}
spec:
  clusterName: shop
  selector: {matchLabels: {pool: workers}}
