# Written by `make policies` from the rules and policies/settings.yaml.
apiVersion: policies.kubewarden.io/v1
kind: ClusterAdmissionPolicy
metadata:
  name: capi-guard
spec:
  module: registry://registry.example/capi-guard:v0.1.0
  mutating: true
  # One unheld MachineSet in a restore builds a second fleet, so no write may slip past an outage.
  failurePolicy: Fail
  # The audit scanner skips rules with wildcards; overlays/audit has rules that it runs.
  backgroundAudit: false
  settings:
    restore:
      users:
        - system:serviceaccount:velero:velero
        - system:serviceaccount:velero:velero-server
        - system:serviceaccount:cattle-resources-system:rancher-backup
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
  # Requests that can bring no finding and touch no hold stay in the API server.
  matchConditions:
    - name: delete-of-a-held-object
      expression: |-
        request.operation != 'DELETE'
        || oldObject.metadata.?labels[?'capi-guard/held'].orValue('') == 'true'
    - name: update-that-matters
      expression: |-
        request.operation != 'UPDATE'
        // A restore tool's every write holds.
        || request.userInfo.username in [
          'system:serviceaccount:velero:velero',
          'system:serviceaccount:velero:velero-server',
          'system:serviceaccount:cattle-resources-system:rancher-backup']
        // The tests below would fail on a spec that is no mapping.
        || [object, oldObject].exists(either, has(either.spec) && type(either.spec) != map)
        // It changes a trigger, a marker, a pause, or a field that a rule reads.
        || ['providerID', 'providerIDList'].exists(key,
          object.?spec[?key] != oldObject.?spec[?key])
        || ['cluster.x-k8s.io/managed-by', 'cluster.x-k8s.io/paused'].exists(key,
          object.metadata.?annotations[?key] != oldObject.metadata.?annotations[?key])
        || ['capi-guard/held', 'capi-guard/paused-spec', 'capi-guard/restore-mode'].exists(key,
          object.metadata.?labels[?key] != oldObject.metadata.?labels[?key])
        || (request.kind.kind == 'BareMetalHost' && ['baremetalhost.metal3.io/paused'].exists(key,
          object.metadata.?annotations[?key] != oldObject.metadata.?annotations[?key]))
        || (request.kind.kind == 'Cluster' && ['paused'].exists(key,
          object.?spec[?key] != oldObject.?spec[?key]))
        || (request.kind.kind == 'ClusterClass' && ['controlPlane', 'infrastructure', 'workers'].exists(key,
          object.?spec[?key] != oldObject.?spec[?key]))
        || (request.kind.kind == 'KubeadmControlPlane' && ['kubeadmConfigSpec', 'machineTemplate'].exists(key,
          object.?spec[?key] != oldObject.?spec[?key]))
        || (request.kind.kind == 'Machine' && ['infrastructureRef'].exists(key,
          object.?spec[?key] != oldObject.?spec[?key]))
        || (request.kind.kind == 'MachineDeployment' && ['selector'].exists(key,
          object.?spec[?key] != oldObject.?spec[?key]))
        || (request.kind.kind == 'MachinePool' && ['template'].exists(key,
          object.?spec[?key] != oldObject.?spec[?key]))
        || (request.kind.kind == 'MachineSet' && ['selector'].exists(key,
          object.?spec[?key] != oldObject.?spec[?key]))
        // It should be held and is not, having been stored while the policy was away.
        || (object.metadata.?labels[?'capi-guard/held'].orValue('') == 'true'
          ? !object.metadata.?annotations[?(request.kind.kind == 'BareMetalHost'
              ? 'baremetalhost.metal3.io/paused' : 'cluster.x-k8s.io/paused')].hasValue()
            || (request.kind.kind == 'Cluster' && object.?spec.?paused.orValue(false) != true)
          : !object.metadata.?labels[?'capi-guard/restore-mode'].orValue('false').matches('^(on-create|(?i:false))$'))
