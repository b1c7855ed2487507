# Where every policy gets its module. `make push` writes the pushed reference here.
apiVersion: kustomize.config.k8s.io/v1alpha1
kind: Component
patches:
  - target:
      kind: ClusterAdmissionPolicy
    patch: |-
      - op: replace
        path: /spec/module
        value: registry://registry.example/capi-guard:v0.1.0
