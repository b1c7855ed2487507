# A kubeadm cluster on AWS as Git holds it, in v1beta1.
apiVersion: cluster.x-k8s.io/v1beta1
kind: Cluster
metadata:
  name: orders
  namespace: retail
  labels: {cni: cilium, tier: production}
spec:
  clusterNetwork:
    pods: {cidrBlocks: [100.96.0.0/12]}
    services: {cidrBlocks: [100.64.0.0/16]}
  controlPlaneRef: {apiVersion: controlplane.cluster.x-k8s.io/v1beta1, kind: KubeadmControlPlane, name: orders-control}
  infrastructureRef: {apiVersion: infrastructure.cluster.x-k8s.io/v1beta2, kind: AWSCluster, name: orders}
---
apiVersion: infrastructure.cluster.x-k8s.io/v1beta2
kind: AWSCluster
metadata: {name: orders, namespace: retail}
spec:
  region: eu-north-1
  identityRef: {kind: AWSClusterRoleIdentity, name: retail}
  controlPlaneLoadBalancer: {loadBalancerType: nlb, scheme: internal}
  network:
    vpc: {cidrBlock: 10.40.0.0/16, availabilityZoneUsageLimit: 3}
  additionalTags: {cost-centre: "4410"}
---
apiVersion: infrastructure.cluster.x-k8s.io/v1beta2
kind: AWSClusterRoleIdentity
metadata: {name: retail}
spec:
  roleARN: arn:aws:iam::111122223333:role/retail-clusters
  durationSeconds: 1800
  allowedNamespaces: {list: [retail]}
---
apiVersion: controlplane.cluster.x-k8s.io/v1beta1
kind: KubeadmControlPlane
metadata: {name: orders-control, namespace: retail}
spec:
  replicas: 3
  version: v1.32.6
  rolloutBefore: {certificatesExpiryDays: 30}
  machineTemplate:
    nodeDrainTimeout: 10m
    infrastructureRef: {apiVersion: infrastructure.cluster.x-k8s.io/v1beta2, kind: AWSMachineTemplate, name: orders-control-3}
  kubeadmConfigSpec:
    clusterConfiguration:
      apiServer:
        extraArgs: {audit-log-maxage: "14", audit-policy-file: /etc/kubernetes/audit/policy.yaml}
      controllerManager:
        extraArgs: {cloud-provider: external}
    initConfiguration:
      nodeRegistration: &registration
        name: "{{ ds.meta_data.local_hostname }}"
        kubeletExtraArgs: {cloud-provider: external, max-pods: "58"}
    joinConfiguration:
      nodeRegistration: *registration
    files:
      - path: /etc/kubernetes/audit/policy.yaml
        permissions: "0600"
        content: |
          apiVersion: audit.k8s.io/v1
          kind: Policy
          rules:
            - level: Metadata
    preKubeadmCommands: [systemctl enable --now chronyd]
---
apiVersion: infrastructure.cluster.x-k8s.io/v1beta2
kind: AWSMachineTemplate
metadata: {name: orders-control-3, namespace: retail}
spec:
  template:
    spec: {instanceType: m7i.large, iamInstanceProfile: retail-control, rootVolume: {size: 60, encrypted: true}}
---
apiVersion: cluster.x-k8s.io/v1beta1
kind: MachineDeployment
metadata:
  name: orders-general
  namespace: retail
  annotations:
    cluster.x-k8s.io/cluster-api-autoscaler-node-group-min-size: "2"
    cluster.x-k8s.io/cluster-api-autoscaler-node-group-max-size: "12"
spec:
  clusterName: orders
  selector: {matchLabels: null}
  strategy: {type: RollingUpdate, rollingUpdate: {maxSurge: 25%, maxUnavailable: 0}}
  template:
    spec:
      clusterName: orders
      version: v1.32.6
      bootstrap:
        configRef: {apiVersion: bootstrap.cluster.x-k8s.io/v1beta1, kind: KubeadmConfigTemplate, name: orders-general}
      infrastructureRef: {apiVersion: infrastructure.cluster.x-k8s.io/v1beta2, kind: AWSMachineTemplate, name: orders-general-7}
---
apiVersion: infrastructure.cluster.x-k8s.io/v1beta2
kind: AWSMachineTemplate
metadata: {name: orders-general-7, namespace: retail}
spec:
  template:
    spec: {instanceType: c7i.2xlarge, iamInstanceProfile: retail-nodes, spotMarketOptions: {maxPrice: "0.21"}}
---
apiVersion: bootstrap.cluster.x-k8s.io/v1beta1
kind: KubeadmConfigTemplate
metadata: {name: orders-general, namespace: retail}
spec:
  template:
    spec:
      joinConfiguration:
        nodeRegistration:
          name: "{{ ds.meta_data.local_hostname }}"
          kubeletExtraArgs: {cloud-provider: external, node-labels: workload=general}
---
apiVersion: cluster.x-k8s.io/v1beta1
kind: MachineHealthCheck
metadata: {name: orders-general, namespace: retail}
spec:
  clusterName: orders
  maxUnhealthy: 34%
  selector: {matchLabels: {cluster.x-k8s.io/deployment-name: orders-general}}
  unhealthyConditions:
    - {type: Ready, status: Unknown, timeout: 7m}
---
apiVersion: addons.cluster.x-k8s.io/v1beta1
kind: ClusterResourceSet
metadata: {name: cilium, namespace: retail}
spec:
  strategy: Reconcile
  clusterSelector: {matchLabels: {cni: cilium}}
  resources: [{kind: ConfigMap, name: cilium}]
