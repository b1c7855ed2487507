# For a first roll-out: nothing is refused or changed, even while policy-server is down.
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
        path: /spec/failurePolicy
        value: Ignore
      - op: add
        path: /spec/settings/rules
        value: {duplicate-refs: warn, provider-id: warn, held-deletion: warn}
      - op: add
        path: /spec/settings/restore/enabled
        value: false
  - patch: |-
      $patch: delete
      apiVersion: policies.kubewarden.io/v1
      kind: ClusterAdmissionPolicy
      metadata:
        name: capi-guard-namespaces
