# The scanner reads through the `view` role, which Cluster API does not extend.
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: capi-guard-audit
  $KEEP
rules:
  - apiGroups: [cluster.x-k8s.io]
    resources: [$AUDITED]
    verbs: [get, list]
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRoleBinding
metadata:
  name: capi-guard-audit
  $KEEP
roleRef:
  apiGroup: rbac.authorization.k8s.io
  kind: ClusterRole
  name: capi-guard-audit
subjects:
  - kind: ServiceAccount
    name: audit-scanner
    namespace: kubewarden
