# The same cluster, from a ClusterClass.
apiVersion: infrastructure.cluster.x-k8s.io/v1beta2
kind: DrillClusterTemplate
metadata: {name: standard}
spec: {template: {spec: {region: loopback}}}
---
apiVersion: infrastructure.cluster.x-k8s.io/v1beta2
kind: DrillMachineTemplate
metadata: {name: standard}
spec: {template: {spec: {size: small}}}
---
apiVersion: controlplane.cluster.x-k8s.io/v1beta2
kind: KubeadmControlPlaneTemplate
metadata: {name: standard}
spec: {template: {spec: {kubeadmConfigSpec: {preKubeadmCommands: ["true"]}}}}
---
apiVersion: bootstrap.cluster.x-k8s.io/v1beta2
kind: KubeadmConfigTemplate
metadata: {name: standard}
spec: {template: {spec: {preKubeadmCommands: ["true"]}}}
---
apiVersion: cluster.x-k8s.io/v1beta2
kind: ClusterClass
metadata: {name: standard}
spec:
  infrastructure:
    templateRef: {apiVersion: infrastructure.cluster.x-k8s.io/v1beta2, kind: DrillClusterTemplate, name: standard}
  controlPlane:
    templateRef: {apiVersion: controlplane.cluster.x-k8s.io/v1beta2, kind: KubeadmControlPlaneTemplate, name: standard}
    machineInfrastructure:
      templateRef: &machines {apiVersion: infrastructure.cluster.x-k8s.io/v1beta2, kind: DrillMachineTemplate, name: standard}
  workers:
    machineDeployments:
      - class: worker
        bootstrap:
          templateRef: {apiVersion: bootstrap.cluster.x-k8s.io/v1beta2, kind: KubeadmConfigTemplate, name: standard}
        infrastructure:
          templateRef: *machines
        healthCheck:
          checks: {nodeStartupTimeoutSeconds: 600}
---
apiVersion: cluster.x-k8s.io/v1beta2
kind: Cluster
metadata: {name: shop}
spec:
  topology:
    classRef: {name: standard}
    version: v1.34.0
    controlPlane: {replicas: 1}
    workers:
      machineDeployments:
        - {class: worker, name: workers, replicas: 2}
