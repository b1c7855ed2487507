# Written by `make policies` from the rules and policies/settings.yaml.
# The scanner reads through the `view` role, which Cluster API does not extend.
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: capi-guard-audit
  labels:
    app.kubernetes.io/part-of: capi-guard
  # The prune that takes clusters out of Git must not take their guard too.
  annotations:
    argocd.argoproj.io/sync-options: Prune=false,Delete=false
    helm.sh/resource-policy: keep
    kustomize.toolkit.fluxcd.io/prune: disabled
rules:
  - apiGroups: [cluster.x-k8s.io]
    resources: [clusters, clusterclasses, machinedeployments, machinesets, machines, machinepools]
    verbs: [get, list]
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRoleBinding
metadata:
  name: capi-guard-audit
  labels:
    app.kubernetes.io/part-of: capi-guard
  # The prune that takes clusters out of Git must not take their guard too.
  annotations:
    argocd.argoproj.io/sync-options: Prune=false,Delete=false
    helm.sh/resource-policy: keep
    kustomize.toolkit.fluxcd.io/prune: disabled
roleRef:
  apiGroup: rbac.authorization.k8s.io
  kind: ClusterRole
  name: capi-guard-audit
subjects:
  - kind: ServiceAccount
    name: audit-scanner
    namespace: kubewarden
