rules:
  $WEBHOOK_RULES
mutating: true
backgroundAudit: true
# These are read only under protect.lookups.
contextAwareResources:
  $READABLE_KINDS
executionMode: kubewarden-wapc
annotations:
  io.artifacthub.displayName: Cluster API Guard
  io.artifacthub.keywords: cluster-api, restore, velero, gitops, providerID
  io.artifacthub.resources: Cluster, ClusterClass, Machine, MachineDeployment, MachinePool, MachineSet
  io.kubewarden.policy.title: capi-guard
  io.kubewarden.policy.version: $VERSION
  io.kubewarden.policy.description: Stops Cluster API's silent mistakes, and holds restored clusters until they are whole
  io.kubewarden.policy.license: Apache-2.0
  # A placeholder: the project has no published home.
  io.kubewarden.policy.ociUrl: registry.example/capi-guard
  io.kubewarden.policy.category: Cluster API
  io.kubewarden.policy.severity: high
