# Written by `make policies` from the rules and policies/settings.yaml.
# For a first roll-out: nothing is refused or changed, even while policy-server is down.
apiVersion: kustomize.config.k8s.io/v1beta1
kind: Kustomization
resources:
  - ../../base
components:
  - ../../module
patches:
  - patch: |-
      apiVersion: policies.kubewarden.io/v1
      kind: ClusterAdmissionPolicy
      metadata:
        name: capi-guard
      spec:
        failurePolicy: Ignore
        settings:
          maxSeverity: warn
          restore:
            enabled: false
  - patch: |-
      apiVersion: policies.kubewarden.io/v1
      kind: ClusterAdmissionPolicy
      metadata:
        name: capi-guard-protect
      spec:
        failurePolicy: Ignore
        settings:
          maxSeverity: warn
  - target:
      kind: ClusterAdmissionPolicy
      name: capi-guard-lookups
    patch: |-
      apiVersion: policies.kubewarden.io/v1
      kind: ClusterAdmissionPolicy
      metadata:
        name: capi-guard-lookups
      spec:
        failurePolicy: Ignore
        settings:
          maxSeverity: warn
  - patch: |-
      $patch: delete
      apiVersion: policies.kubewarden.io/v1
      kind: ClusterAdmissionPolicy
      metadata:
        name: capi-guard-namespaces
