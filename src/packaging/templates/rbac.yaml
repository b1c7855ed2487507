# The least that the CLI needs. Bind capi-guard-read for `status`, and both for `hold` and `resume`.
# A provider in an API group of its own must be added to both.
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: capi-guard-read
rules:
  $READ_ACCESS
  - apiGroups: [""]
    resources: [namespaces]
    verbs: [list]
  # Only metadata is listed, but RBAC cannot tell. `get` is for the kubeconfig, to compare Nodes.
  - apiGroups: [""]
    resources: [secrets]
    verbs: [get, list]
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: capi-guard-write
rules:
  # `get` is for trying again after a conflict.
  $WRITE_ACCESS
  # To take the restore-mode label off a Namespace, and stale ownerReferences off a Secret.
  - apiGroups: [""]
    resources: [namespaces, secrets]
    verbs: [get, patch]
