apiVersion: policies.kubewarden.io/v1
kind: ClusterAdmissionPolicy
metadata:
  name: capi-guard
spec:
  backgroundAudit: false
  failurePolicy: Fail
  matchConditions:
  - expression: request.operation != 'DELETE' || oldObject.metadata.?labels[?'capi-guard/held'].orValue('')
      == 'true'
    name: delete-of-a-held-object
  - expression: |-
      request.operation != 'UPDATE'
      // A restore tool's every write holds.
      || request.userInfo.username in [
        'system:serviceaccount:velero:velero',
        'system:serviceaccount:velero:velero-server',
        'system:serviceaccount:cattle-resources-system:rancher-backup']
      // It changes a trigger, a marker, a pause, or a field that a rule reads.
      || ['capi-guard/restore-mode', 'capi-guard/held', 'capi-guard/paused-spec'].exists(key,
        object.metadata.?labels[?key] != oldObject.metadata.?labels[?key])
      || ['cluster.x-k8s.io/paused', 'baremetalhost.metal3.io/paused', 'cluster.x-k8s.io/managed-by'].exists(key,
        object.metadata.?annotations[?key] != oldObject.metadata.?annotations[?key])
      || ['paused', 'providerID', 'providerIDList', 'infrastructureRef', 'selector'].exists(key,
        object.?spec[?key] != oldObject.?spec[?key])
      || (request.kind.kind in ['ClusterClass', 'KubeadmControlPlane', 'MachinePool']
        && object.?spec != oldObject.?spec)
      // It should be held and is not, having been stored while the policy was away.
      || (object.metadata.?labels[?'capi-guard/held'].orValue('') == 'true'
        ? !object.metadata.?annotations[?(request.kind.kind == 'BareMetalHost'
            ? 'baremetalhost.metal3.io/paused' : 'cluster.x-k8s.io/paused')].hasValue()
          || (request.kind.kind == 'Cluster' && object.?spec.?paused.orValue(false) != true)
        : !object.metadata.?labels[?'capi-guard/restore-mode'].orValue('false').matches('^(on-create|(?i:false))$'))
    name: update-that-matters
  module: registry://registry.example/capi-guard:v0.1.0
  mutating: true
  rules:
  - apiGroups:
    - cluster.x-k8s.io
    apiVersions:
    - '*'
    operations:
    - CREATE
    - UPDATE
    - DELETE
    resources:
    - clusters
    - clusterclasses
    - machinedeployments
    - machinesets
    - machines
    - machinepools
    - machinehealthchecks
  - apiGroups:
    - addons.cluster.x-k8s.io
    - bootstrap.cluster.x-k8s.io
    - controlplane.cluster.x-k8s.io
    - infrastructure.cluster.x-k8s.io
    - ipam.cluster.x-k8s.io
    - vmware.infrastructure.cluster.x-k8s.io
    - rke.cattle.io
    - rke-machine.cattle.io
    apiVersions:
    - '*'
    operations:
    - CREATE
    - UPDATE
    - DELETE
    resources:
    - '*'
  - apiGroups:
    - runtime.cluster.x-k8s.io
    apiVersions:
    - '*'
    operations:
    - CREATE
    - UPDATE
    - DELETE
    resources:
    - extensionconfigs
  - apiGroups:
    - metal3.io
    apiVersions:
    - '*'
    operations:
    - CREATE
    - UPDATE
    - DELETE
    resources:
    - baremetalhosts
  settings:
    restore:
      users:
      - system:serviceaccount:velero:velero
      - system:serviceaccount:velero:velero-server
      - system:serviceaccount:cattle-resources-system:rancher-backup
---
apiVersion: policies.kubewarden.io/v1
kind: ClusterAdmissionPolicy
metadata:
  name: capi-guard-namespaces
spec:
  backgroundAudit: false
  failurePolicy: Fail
  module: registry://registry.example/capi-guard:v0.1.0
  mutating: true
  namespaceSelector:
    matchExpressions:
    - key: capi-guard/restore-mode
      operator: Exists
    - key: capi-guard/restore-mode
      operator: NotIn
      values:
      - on-create
      - "false"
      - "False"
      - "FALSE"
  rules:
  - apiGroups:
    - cluster.x-k8s.io
    apiVersions:
    - '*'
    operations:
    - CREATE
    resources:
    - clusters
    - clusterclasses
    - machinedeployments
    - machinesets
    - machines
    - machinepools
    - machinehealthchecks
    scope: Namespaced
  - apiGroups:
    - addons.cluster.x-k8s.io
    - bootstrap.cluster.x-k8s.io
    - controlplane.cluster.x-k8s.io
    - infrastructure.cluster.x-k8s.io
    - ipam.cluster.x-k8s.io
    - vmware.infrastructure.cluster.x-k8s.io
    - rke.cattle.io
    - rke-machine.cattle.io
    apiVersions:
    - '*'
    operations:
    - CREATE
    resources:
    - '*'
    scope: Namespaced
  - apiGroups:
    - metal3.io
    apiVersions:
    - '*'
    operations:
    - CREATE
    resources:
    - baremetalhosts
    scope: Namespaced
  settings:
    restore:
      holdAll: true
    rules:
      cloud-provider: ignore
      duplicate-refs: ignore
      externally-managed: ignore
      held-deletion: ignore
      ineffective-pause: ignore
      machine-selector: ignore
      provider-id: ignore
