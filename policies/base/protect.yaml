# Written by `make policies` from the rules and policies/settings.yaml.
# Refuses to delete a Namespace or a CRD that carries the protect label. No other ever reaches it.
apiVersion: policies.kubewarden.io/v1
kind: ClusterAdmissionPolicy
metadata:
  name: capi-guard-protect
  labels:
    app.kubernetes.io/part-of: capi-guard
  # The prune that takes clusters out of Git must not take their guard too.
  annotations:
    argocd.argoproj.io/sync-options: Prune=false,Delete=false
    helm.sh/resource-policy: keep
    kustomize.toolkit.fluxcd.io/prune: disabled
spec:
  module: "registry://registry.example/capi-guard:v0.1.0"
  mutating: false
  failurePolicy: Fail
  backgroundAudit: false
  settings:
    restore:
      users:
      - system:serviceaccount:velero:velero
      - system:serviceaccount:velero:velero-server
      - system:serviceaccount:cattle-resources-system:rancher-backup
    rules:
      fixed-field: deny
      removed-flag: deny
      runaway: deny
      template-ref: deny
  objectSelector:
    matchExpressions:
      - key: capi-guard/protect
        operator: In
        values: ["true"]
  rules:
    - apiGroups: [""]
      apiVersions: [v1]
      resources: [namespaces]
      operations: [DELETE]
    - apiGroups: [apiextensions.k8s.io]
      apiVersions: [v1]
      resources: [customresourcedefinitions]
      operations: [DELETE]
