{{/* Takes a list of the root context and the names of roles in files/roles.yaml, and gives their rules. */}}
{{- define "capi-guard.rules" }}
  {{- $wanted := rest . }}
  {{- $rules := list }}
  {{- range (first .).Files.Get "files/roles.yaml" | splitList "\n---" }}
    {{- $role := fromYaml . }}
    {{- if has $role.metadata.name $wanted }}
      {{- $rules = concat $rules $role.rules }}
    {{- end }}
  {{- end }}
  {{- toYaml $rules }}
{{- end }}

{{/* A service account with a ClusterRole of its own. Takes `root`, `name` and `roles`. */}}
{{- define "capi-guard.account" -}}
apiVersion: v1
kind: ServiceAccount
metadata:
  name: {{ .name }}
  namespace: {{ quote .root.Release.Namespace }}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: {{ .name }}
rules:
  {{- prepend .roles .root | include "capi-guard.rules" | nindent 2 }}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRoleBinding
metadata:
  name: {{ .name }}
roleRef:
  apiGroup: rbac.authorization.k8s.io
  kind: ClusterRole
  name: {{ .name }}
subjects:
  - kind: ServiceAccount
    name: {{ .name }}
    namespace: {{ quote .root.Release.Namespace }}
{{- end }}

{{/* The fields that both pods share, with the user's on top. */}}
{{- define "capi-guard.pod" }}
  {{- /* With Always, the kubelet would give the group every old export at each mount. */}}
  {{- $security := dict
    "runAsNonRoot" true
    "fsGroup" 65532
    "fsGroupChangePolicy" "OnRootMismatch"
    "seccompProfile" (dict "type" "RuntimeDefault") }}
  {{- $pod := dict "securityContext" $security "nodeSelector" (dict "kubernetes.io/os" "linux") }}
  {{- mergeOverwrite $pod .Values.pod | toYaml }}
{{- end }}

{{/* The fields that both containers share. */}}
{{- define "capi-guard.container" -}}
image: {{ required "set image to the CLI's image, or install the chart that `make push` publishes" .Values.image | quote }}
securityContext:
  allowPrivilegeEscalation: false
  readOnlyRootFilesystem: true
  capabilities:
    drop: [ALL]
{{- end }}
