{{- if .Values.export.enabled }}
{{- $read := include "capi-guard.read" . | fromJson }}
{{- if not .Values.export.recipients }}
  {{- fail "an export has every key of the clusters, so set export.recipients to at least one age public key" }}
{{- end }}
{{- if not .Values.export.volume }}
  {{- fail "set export.volume, such as {persistentVolumeClaim: {claimName: exports}}" }}
{{- end }}
{{ include "capi-guard.account" (dict "root" . "name" "capi-guard-export-job" "roles" (list "capi-guard-read" "capi-guard-export")) }}
---
apiVersion: batch/v1
kind: CronJob
metadata:
  name: capi-guard-export
  namespace: {{ quote .Release.Namespace }}
spec:
  schedule: {{ quote .Values.export.schedule }}
  concurrencyPolicy: Forbid
  jobTemplate:
    spec:
      backoffLimit: 2
      # A pod that never starts must not keep every later job from running.
      activeDeadlineSeconds: 3600
      template:
        spec:
          serviceAccountName: capi-guard-export-job
          restartPolicy: Never
          {{- include "capi-guard.pod" . | nindent 10 }}
          containers:
            - name: export
              {{- include "capi-guard.container" . | nindent 14 }}
              args:
                - export
                - --all
                - --all-namespaces
                - --restore-label={{ $read.label }}
                - --to=/exports
                - --keep={{ int .Values.export.keep }}
                {{- range .Values.export.recipients }}
                - --recipient={{ . }}
                {{- end }}
                {{- range .Values.export.accept }}
                - --accept={{ . }}
                {{- end }}
              volumeMounts:
                - name: exports
                  mountPath: /exports
              resources:
                {{- toYaml .Values.export.resources | nindent 16 }}
          volumes:
            - {{ merge (dict "name" "exports") .Values.export.volume | toJson }}
{{- end }}
