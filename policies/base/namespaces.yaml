# Written by `make policies` from the rules and policies/settings.yaml.
# Holds whatever is created in a namespace that carries the restore-mode label.
apiVersion: policies.kubewarden.io/v1
kind: ClusterAdmissionPolicy
metadata:
  name: capi-guard-namespaces
  labels:
    app.kubernetes.io/part-of: capi-guard
  # The prune that takes clusters out of Git must not take their guard too.
  annotations:
    argocd.argoproj.io/sync-options: Prune=false,Delete=false
    helm.sh/resource-policy: keep
    kustomize.toolkit.fluxcd.io/prune: disabled
spec:
  module: "registry://registry.example/capi-guard:v0.1.0"
  mutating: true
  failurePolicy: Fail
  backgroundAudit: false
  settings:
    # The main policy does the judging.
    maxSeverity: ignore
    restore:
      holdAll: true
  # Kubewarden drops matchLabels from a cluster-wide policy's selector.
  namespaceSelector:
    matchExpressions:
      - key: "capi-guard/restore-mode"
        operator: Exists
      # kustomize puts the label that is meant for objects on their Namespace too.
      - key: "capi-guard/restore-mode"
        operator: NotIn
        values: [on-create, "false", "False", "FALSE"]
  # A namespace selector never skips cluster-scoped objects, hence the scope.
  rules:
    - apiGroups: [cluster.x-k8s.io]
      apiVersions: ["*"]
      resources: [clusters, clusterclasses, machinedeployments, machinesets, machines, machinepools, machinehealthchecks]
      operations: [CREATE]
      scope: Namespaced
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
      operations: [CREATE]
      scope: Namespaced
    - apiGroups: [metal3.io]
      apiVersions: ["*"]
      resources: [baremetalhosts]
      operations: [CREATE]
      scope: Namespaced
