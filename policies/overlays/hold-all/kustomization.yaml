# While a management cluster is rebuilt: every create is held, in any namespace or none.
# Go back to policies/ before you resume, or each new Machine is held too.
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
      - op: add
        path: /spec/settings/restore/holdAll
        value: true
