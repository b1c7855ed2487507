# A cluster as Git holds it: one control plane machine and two workers.
apiVersion: cluster.x-k8s.io/v1beta2
kind: Cluster
metadata: {name: shop}
spec:
  infrastructureRef: {apiGroup: infrastructure.cluster.x-k8s.io, kind: DrillCluster, name: shop}
  controlPlaneRef: {apiGroup: controlplane.cluster.x-k8s.io, kind: KubeadmControlPlane, name: shop}
---
apiVersion: infrastructure.cluster.x-k8s.io/v1beta2
kind: DrillCluster
metadata: {name: shop}
spec: {region: loopback}
---
apiVersion: infrastructure.cluster.x-k8s.io/v1beta2
kind: DrillMachineTemplate
metadata: {name: shop}
spec: {template: {spec: {size: small}}}
---
apiVersion: controlplane.cluster.x-k8s.io/v1beta2
kind: KubeadmControlPlane
metadata: {name: shop}
spec:
  replicas: 1
  version: v1.34.0
  machineTemplate:
    spec:
      infrastructureRef: {apiGroup: infrastructure.cluster.x-k8s.io, kind: DrillMachineTemplate, name: shop}
---
apiVersion: bootstrap.cluster.x-k8s.io/v1beta2
kind: KubeadmConfigTemplate
metadata: {name: shop}
spec: {template: {spec: {preKubeadmCommands: ["true"]}}}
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
      infrastructureRef: {apiGroup: infrastructure.cluster.x-k8s.io, kind: DrillMachineTemplate, name: shop}
---
apiVersion: cluster.x-k8s.io/v1beta2
kind: MachineHealthCheck
metadata: {name: shop-workers}
spec:
  clusterName: shop
  selector: {matchLabels: {pool: workers}}
