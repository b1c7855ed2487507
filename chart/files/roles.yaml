# Written by `make policies` from the rules and policies/settings.yaml.
# The least that the CLI needs. docs/cli.md says which command needs which roles.
# A provider in an API group of its own must be added wherever the groups of Cluster API are.
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: capi-guard-read
rules:
  - apiGroups:
      - cluster.x-k8s.io
      - addons.cluster.x-k8s.io
      - bootstrap.cluster.x-k8s.io
      - controlplane.cluster.x-k8s.io
      - infrastructure.cluster.x-k8s.io
      - ipam.cluster.x-k8s.io
      - rke.cattle.io
      - rke-machine.cattle.io
      - vmware.infrastructure.cluster.x-k8s.io
      - runtime.cluster.x-k8s.io
    resources: ["*"]
    verbs: [get, list]
  - apiGroups: [metal3.io]
    resources: [baremetalhosts]
    verbs: [get, list]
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
  - apiGroups:
      - cluster.x-k8s.io
      - addons.cluster.x-k8s.io
      - bootstrap.cluster.x-k8s.io
      - controlplane.cluster.x-k8s.io
      - infrastructure.cluster.x-k8s.io
      - ipam.cluster.x-k8s.io
      - rke.cattle.io
      - rke-machine.cattle.io
      - vmware.infrastructure.cluster.x-k8s.io
      - runtime.cluster.x-k8s.io
    resources: ["*"]
    verbs: [get, patch]
  - apiGroups: [metal3.io]
    resources: [baremetalhosts]
    verbs: [get, patch]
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
  - apiGroups:
      - cluster.x-k8s.io
      - addons.cluster.x-k8s.io
      - bootstrap.cluster.x-k8s.io
      - controlplane.cluster.x-k8s.io
      - infrastructure.cluster.x-k8s.io
      - ipam.cluster.x-k8s.io
      - rke.cattle.io
      - rke-machine.cattle.io
      - vmware.infrastructure.cluster.x-k8s.io
      - runtime.cluster.x-k8s.io
    resources: ["*"]
    verbs: [delete]
  - apiGroups: [metal3.io]
    resources: [baremetalhosts]
    verbs: [delete]
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: capi-guard-adopt
rules:
  # `delete` is for the records of Nodes that have gone.
  - apiGroups:
      - cluster.x-k8s.io
      - addons.cluster.x-k8s.io
      - bootstrap.cluster.x-k8s.io
      - controlplane.cluster.x-k8s.io
      - infrastructure.cluster.x-k8s.io
      - ipam.cluster.x-k8s.io
      - rke.cattle.io
      - rke-machine.cattle.io
      - vmware.infrastructure.cluster.x-k8s.io
      - runtime.cluster.x-k8s.io
    resources: ["*"]
    verbs: [get, list, create, patch, delete]
  - apiGroups: [metal3.io]
    resources: [baremetalhosts]
    verbs: [get, list, create, patch, delete]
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
  - apiGroups:
      - cluster.x-k8s.io
      - addons.cluster.x-k8s.io
      - bootstrap.cluster.x-k8s.io
      - controlplane.cluster.x-k8s.io
      - infrastructure.cluster.x-k8s.io
      - ipam.cluster.x-k8s.io
      - rke.cattle.io
      - rke-machine.cattle.io
      - vmware.infrastructure.cluster.x-k8s.io
      - runtime.cluster.x-k8s.io
    resources: ["*"]
    verbs: [get, list, create, patch]
  - apiGroups: [metal3.io]
    resources: [baremetalhosts]
    verbs: [get, list, create, patch]
  - apiGroups: [metal3.io]
    resources: [baremetalhosts/status]
    verbs: [patch]
  - apiGroups: [""]
    resources: [configmaps, namespaces, secrets]
    verbs: [get, list, create, patch]
