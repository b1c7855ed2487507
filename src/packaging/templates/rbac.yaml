# The least that the CLI needs. Bind capi-guard-read for `status`, capi-guard-write as well for `hold` and
# `resume`, and all three for `discard`. A provider in an API group of its own must be added to each.
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: capi-guard-read
rules:
  $READ_ACCESS
  # Through a RoleBinding, only `get` works for its own Namespace.
  - apiGroups: [""]
    resources: [namespaces]
    verbs: [get, list]
  # Only metadata is listed, but RBAC cannot tell. `get` is for the kubeconfig and the certificates.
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
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: capi-guard-discard
rules:
  $DISCARD_ACCESS
