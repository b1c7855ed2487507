# For Hetzner bare metal under Hetzner's own cloud controller, which writes hrobot://N.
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
        path: /spec/settings/providerID
        value: {hetznerBareMetal: hrobot}
