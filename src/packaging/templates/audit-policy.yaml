apiVersion: policies.kubewarden.io/v1
kind: ClusterAdmissionPolicy
metadata:
  name: capi-guard-audit
  $KEEP
spec:
  module: $MODULE
  $POLICY_SERVER
  mutating: false
  backgroundAudit: true
  failurePolicy: Ignore
  # The scanner ignores matchConditions, so this keeps the policy out of admission only.
  matchConditions:
    - name: audit-only
      expression: "false"
  settings:
    # Reports leave warnings out.
    rules:
      $RAISE_AUDITED
    restore:
      enabled: false
  # The scanner skips wildcards, and drops the policy if one of these is not served.
  # Before Cluster API v1.11, use v1beta1.
  rules:
    - apiGroups: [cluster.x-k8s.io]
      apiVersions: [v1beta2]
      resources: [$AUDITED]
      operations: [CREATE]
