# The rules alone, as a validating webhook: no holds and no rewrite.
apiVersion: kustomize.config.k8s.io/v1beta1
kind: Kustomization
resources:
  - ../../base
components:
  - ../../module
patches:
  - target:
      name: capi-guard
    patch: |-
      - op: replace
        path: /spec/mutating
        value: false
      - op: add
        path: /spec/settings/restore/enabled
        value: false
  - patch: |-
      $patch: delete
      apiVersion: policies.kubewarden.io/v1
      kind: ClusterAdmissionPolicy
      metadata:
        name: capi-guard-namespaces
