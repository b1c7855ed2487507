# The least that the CLI needs. docs/cli.md says which command needs which roles.
# A provider in an API group of its own must be added wherever the groups of Cluster API are.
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
  # Only metadata is listed, but RBAC cannot tell. `get` is for the kubeconfig, certificates and credentials.
  - apiGroups: [""]
    resources: [secrets]
    verbs: [get, list]
  # To know of protect.all, and for doctor to read what it cannot try.
  - apiGroups: [policies.kubewarden.io]
    resources: [clusteradmissionpolicies]
    resourceNames: [capi-guard, capi-guard-lookups, capi-guard-protect]
    verbs: [get]
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: capi-guard-write
rules:
  # `get` is for trying again after a conflict.
  $WRITE_ACCESS
  # To label a Namespace, and to take stale ownerReferences off a Secret.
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
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: capi-guard-adopt
rules:
  # `delete` is for the records of Nodes that have gone.
  $ADOPT_ACCESS
  - apiGroups: [""]
    resources: [secrets]
    verbs: [get, list, create, patch]
  # A Namespace is labelled while a topology renders.
  - apiGroups: [""]
    resources: [namespaces]
    verbs: [get, list, patch]
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: capi-guard-crds
rules:
  - apiGroups: [apiextensions.k8s.io]
    resources: [customresourcedefinitions]
    verbs: [get, list, patch]
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: capi-guard-doctor
rules:
  - apiGroups: [admissionregistration.k8s.io]
    resources: [mutatingwebhookconfigurations, validatingwebhookconfigurations]
    verbs: [list]
  - apiGroups: [apiextensions.k8s.io]
    resources: [customresourcedefinitions]
    verbs: [list]
  - apiGroups: [apps]
    resources: [deployments]
    verbs: [list]
---
# RBAC cannot tell a dry run from a real create. Bind this with a RoleBinding, in a namespace that has no Cluster.
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: capi-guard-probe
rules:
  - apiGroups: [cluster.x-k8s.io]
    resources: [machines]
    verbs: [create]
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: capi-guard-export
rules:
  # Add-ons keep their manifests in these.
  - apiGroups: [""]
    resources: [configmaps]
    verbs: [get, list]
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: capi-guard-import
rules:
  $IMPORT_ACCESS
  - apiGroups: [metal3.io]
    resources: [baremetalhosts/status]
    verbs: [patch]
  - apiGroups: [""]
    resources: [configmaps, namespaces, secrets]
    verbs: [get, list, create, patch]
