# Refuses to delete a Namespace or a CRD that carries the protect label. No other ever reaches it.
apiVersion: policies.kubewarden.io/v1
kind: ClusterAdmissionPolicy
metadata:
  name: capi-guard-protect
  $KEEP
spec:
  module: $MODULE
  $POLICY_SERVER
  mutating: false
  failurePolicy: Fail
  backgroundAudit: false
  settings:
    $SETTINGS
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
