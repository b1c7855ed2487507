apiVersion: policies.kubewarden.io/v1
kind: ClusterAdmissionPolicy
metadata:
  name: capi-guard
  $KEEP
spec:
  module: $MODULE
  $POLICY_SERVER
  mutating: true
  # One unheld MachineSet in a restore builds a second fleet, so no write may slip past an outage.
  failurePolicy: Fail
  # The audit scanner skips rules with wildcards; overlays/audit has rules that it runs.
  backgroundAudit: false
  settings:
    $SETTINGS
  rules:
    $WEBHOOK_RULES
  # Requests that can bring no finding and touch no hold stay in the API server.
  matchConditions:
    $CONDITIONS
