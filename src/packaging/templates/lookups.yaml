# Extends a Cluster's protection to what belongs to it. This is the only policy that reads the cluster.
apiVersion: policies.kubewarden.io/v1
kind: ClusterAdmissionPolicy
metadata:
  name: capi-guard-lookups
  $KEEP
spec:
  module: $MODULE
  $POLICY_SERVER
  mutating: false
  failurePolicy: Fail
  backgroundAudit: false
  # The wait for the API server counts, and the default is 2.
  timeoutEvalSeconds: 8
  settings:
    $LOOKUP_SETTINGS
  contextAwareResources:
    $READABLE_KINDS
  rules:
    $LOOKUP_RULES
  # No controller's routine request passes these, and no Secret but a cluster's certificates and tokens.
  matchConditions:
    $LOOKUP_CONDITIONS
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: capi-guard-lookups
  $KEEP
rules:
  $LOOKUP_ACCESS
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRoleBinding
metadata:
  name: capi-guard-lookups
  $KEEP
roleRef:
  apiGroup: rbac.authorization.k8s.io
  kind: ClusterRole
  name: capi-guard-lookups
subjects:
  - kind: ServiceAccount
    name: $ACCOUNT_NAME
    namespace: $ACCOUNT_NAMESPACE
