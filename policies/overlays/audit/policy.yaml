# Written by `make policies` from the rules and policies/settings.yaml.
apiVersion: policies.kubewarden.io/v1
kind: ClusterAdmissionPolicy
metadata:
  name: capi-guard-audit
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
  backgroundAudit: true
  failurePolicy: Ignore
  # The scanner ignores matchConditions, so this keeps the policy out of admission only.
  matchConditions:
    - name: audit-only
      expression: "false"
  settings:
    # Reports leave warnings out.
    rules:
      machine-selector: deny
      ineffective-pause: deny
      runaway: deny
      template-ref: deny
      cluster-network: deny
      ignored-annotation: deny
    restore:
      enabled: false
  # The scanner skips wildcards, and drops the policy if one of these is not served.
  # Before Cluster API v1.11, use v1beta1.
  rules:
    - apiGroups: [cluster.x-k8s.io]
      apiVersions: [v1beta2]
      resources: [clusters, clusterclasses, machinedeployments, machinesets, machines, machinepools]
      operations: [CREATE]
