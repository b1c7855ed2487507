# Written by `make policies` from the rules and policies/settings.yaml.
{{- $read := include "capi-guard.read" . | fromJson }}
# Refuses to delete a Namespace or a CRD that carries the protect label. No other ever reaches it.
apiVersion: policies.kubewarden.io/v1
kind: ClusterAdmissionPolicy
metadata:
  name: capi-guard-protect
  labels:
    app.kubernetes.io/part-of: capi-guard
  # The prune that takes clusters out of Git must not take their guard too.
  annotations:
    argocd.argoproj.io/sync-options: Prune=false,Delete=false
    helm.sh/resource-policy: keep
    kustomize.toolkit.fluxcd.io/prune: disabled
spec:
  module: {{ toJson $read.module }}
  {{- if ne .Values.policyServer "default" }}
  policyServer: {{ toJson .Values.policyServer }}
  {{- end }}
  mutating: false
  failurePolicy: Fail
  backgroundAudit: false
  settings:
    {{- toYaml $read.forOtherPolicies | nindent 4 }}
  objectSelector:
    matchExpressions:
      - key: capi-guard/protect
        operator: In
        values: ["true"]
  rules:
    - apiGroups: [""]
      apiVersions: [v1]
      resources: [namespaces]
      operations: [DELETE]
    - apiGroups: [apiextensions.k8s.io]
      apiVersions: [v1]
      resources: [customresourcedefinitions]
      operations: [DELETE]
