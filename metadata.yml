# Written by `make policies` from the rules and policies/settings.yaml.
rules:
  - apiGroups: [cluster.x-k8s.io]
    apiVersions: ["*"]
    resources: [clusters, clusterclasses, machinedeployments, machinesets, machines, machinepools, machinehealthchecks]
    operations: [CREATE, UPDATE, DELETE]
  - apiGroups:
      - addons.cluster.x-k8s.io
      - bootstrap.cluster.x-k8s.io
      - controlplane.cluster.x-k8s.io
      - infrastructure.cluster.x-k8s.io
      - ipam.cluster.x-k8s.io
      - rke.cattle.io
      - rke-machine.cattle.io
      - vmware.infrastructure.cluster.x-k8s.io
    apiVersions: ["*"]
    resources: ["*"]
    operations: [CREATE, UPDATE, DELETE]
  - apiGroups: [runtime.cluster.x-k8s.io]
    apiVersions: ["*"]
    resources: [extensionconfigs]
    operations: [CREATE, UPDATE, DELETE]
  - apiGroups: [metal3.io]
    apiVersions: ["*"]
    resources: [baremetalhosts]
    operations: [CREATE, UPDATE, DELETE]
mutating: true
backgroundAudit: true
# These are read only under protect.lookups.
contextAwareResources:
  - {apiVersion: cluster.x-k8s.io/v1beta2, kind: Cluster}
  - {apiVersion: cluster.x-k8s.io/v1beta1, kind: Cluster}
  - {apiVersion: cluster.x-k8s.io/v1beta2, kind: MachineDeployment}
  - {apiVersion: cluster.x-k8s.io/v1beta1, kind: MachineDeployment}
  - {apiVersion: cluster.x-k8s.io/v1beta2, kind: MachinePool}
  - {apiVersion: cluster.x-k8s.io/v1beta1, kind: MachinePool}
  - {apiVersion: controlplane.cluster.x-k8s.io/v1beta2, kind: K0sControlPlane}
  - {apiVersion: controlplane.cluster.x-k8s.io/v1beta1, kind: K0sControlPlane}
  - {apiVersion: controlplane.cluster.x-k8s.io/v1beta2, kind: KThreesControlPlane}
  - {apiVersion: controlplane.cluster.x-k8s.io/v1beta1, kind: KThreesControlPlane}
  - {apiVersion: controlplane.cluster.x-k8s.io/v1beta2, kind: KubeadmControlPlane}
  - {apiVersion: controlplane.cluster.x-k8s.io/v1beta1, kind: KubeadmControlPlane}
  - {apiVersion: controlplane.cluster.x-k8s.io/v1beta2, kind: RKE2ControlPlane}
  - {apiVersion: controlplane.cluster.x-k8s.io/v1beta1, kind: RKE2ControlPlane}
  - {apiVersion: controlplane.cluster.x-k8s.io/v1alpha3, kind: TalosControlPlane}
executionMode: kubewarden-wapc
annotations:
  io.artifacthub.displayName: Cluster API Guard
  io.artifacthub.keywords: cluster-api, restore, velero, gitops, providerID
  io.artifacthub.resources: Cluster, ClusterClass, Machine, MachineDeployment, MachinePool, MachineSet
  io.kubewarden.policy.title: capi-guard
  io.kubewarden.policy.version: 0.1.0
  io.kubewarden.policy.description: Stops Cluster API's silent mistakes, and holds restored clusters until they are whole
  io.kubewarden.policy.license: Apache-2.0
  # A placeholder: the project has no published home.
  io.kubewarden.policy.ociUrl: registry.example/capi-guard
  io.kubewarden.policy.category: Cluster API
  io.kubewarden.policy.severity: high
