# Adds reports on objects that are already stored, from Kubewarden's audit scanner.
apiVersion: kustomize.config.k8s.io/v1beta1
kind: Kustomization
resources:
  - ../../base
  - policy.yaml
  - rbac.yaml
components:
  - ../../module
