# Protects every Cluster and its parts, unless they are labelled capi-guard/protect: "false".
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
        settings:
          protect:
            all: true
        rules:
          $RULES_TO_PROTECT_ALL
        matchConditions:
          $TO_PROTECT_ALL
  - target:
      kind: ClusterAdmissionPolicy
      name: capi-guard-lookups
    patch: |-
      apiVersion: policies.kubewarden.io/v1
      kind: ClusterAdmissionPolicy
      metadata:
        name: capi-guard-lookups
      spec:
        settings:
          protect:
            all: true
        matchConditions:
          $LOOKUPS_TO_PROTECT_ALL
