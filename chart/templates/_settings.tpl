{{/* All that the policies take from the values, as JSON. It mirrors src/packaging/values.rs. */}}
{{- define "capi-guard.read" }}
  {{- $written := .Files.Get "files/settings.yaml" | fromYaml }}
  {{- if kindIs "map" .Values.settings }}
    {{- $written = .Values.settings }}
  {{- end }}
  {{- $defaults := .Files.Get "files/defaults.yaml" | fromYaml }}
  {{- $restore := $written.restore | default dict }}
  {{- $protect := $written.protect | default dict }}
  {{- $label := $restore.label | default $defaults.label }}

  {{- /* No policy but one may make lookups, and that one must not hold. */}}
  {{- $forOtherPolicies := omit $written "protect" }}
  {{- with omit $protect "lookups" }}
    {{- $_ := set $forOtherPolicies "protect" . }}
  {{- end }}
  {{- $forLookups := deepCopy $written }}
  {{- $_ := set $forLookups "restore" (set (deepCopy $restore) "enabled" false) }}

  {{- $users := list }}
  {{- range $restore.users }}
    {{- $users = append $users (include "capi-guard.cel" .) }}
  {{- end }}
  {{- $controllers := list }}
  {{- $accounts := list }}
  {{- range ternary $protect.controllers $defaults.controllers (kindIs "slice" $protect.controllers) }}
    {{- if hasPrefix "system:serviceaccount:*:" . }}
      {{- $accounts = append $accounts (trimPrefix "system:serviceaccount:*" . | include "capi-guard.cel") }}
    {{- else }}
      {{- $controllers = append $controllers (include "capi-guard.cel" .) }}
    {{- end }}
  {{- end }}

  {{- $account := splitList ":" .Values.policyServerAccount }}
  {{- dict
    "module" (required "set module to where policy-server gets the module, or install the chart that `make push` publishes" .Values.module)
    "accountNamespace" (first $account)
    "accountName" (last $account)
    "forOtherPolicies" $forOtherPolicies
    "forLookups" $forLookups
    "label" $label
    "holds" (ne (toString $restore.enabled) "false")
    "looksUp" $protect.lookups
    "protectsAll" $protect.all
    "cel" (dict "label" (include "capi-guard.cel" $label) "users" $users "controllers" $controllers "accounts" $accounts)
    | toJson }}
{{- end }}

{{/* A text as a CEL string. A user's name may have any character. */}}
{{- define "capi-guard.cel" -}}
  '
  {{- range splitList "" . }}
    {{- if has . (list "'" "\\") }}
      {{- print "\\" . }}
    {{- else if regexMatch "^[ -~]$" . }}
      {{- . }}
    {{- else if eq (len .) 1 }}
      {{- printf "\\U000000%x" . }}
    {{- else }}
      {{- printf "%+q" . | trimAll "\"" | replace "\\u" "\\U0000" }}
    {{- end }}
  {{- end -}}
  '
{{- end }}
