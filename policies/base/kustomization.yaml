# Written by `make policies` from the rules and policies/settings.yaml.
apiVersion: kustomize.config.k8s.io/v1beta1
kind: Kustomization
resources:
  - guard.yaml
  - protect.yaml
  - namespaces.yaml
  - lookups.yaml
