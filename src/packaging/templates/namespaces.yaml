# Holds whatever is created in a namespace that carries the restore-mode label.
apiVersion: policies.kubewarden.io/v1
kind: ClusterAdmissionPolicy
metadata:
  name: capi-guard-namespaces
  $KEEP
spec:
  module: $MODULE
  $POLICY_SERVER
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
      - key: $RESTORE_LABEL
        operator: Exists
      # kustomize puts the label that is meant for objects on their Namespace too.
      - key: $RESTORE_LABEL
        operator: NotIn
        values: [on-create, "false", "False", "FALSE"]
  # A namespace selector never skips cluster-scoped objects, hence the scope.
  rules:
    $CREATE_RULES
