{{- if and .Values.monitor.enabled .Values.monitor.prometheusOperator }}
{{- $read := include "capi-guard.read" . | fromJson }}
{{- $alerts := .Values.monitor.alerts }}
{{- $manual := printf "%s/monitor.md" (trimSuffix "/" $alerts.manual) }}
apiVersion: monitoring.coreos.com/v1
kind: ServiceMonitor
metadata:
  name: capi-guard-monitor
  namespace: {{ quote .Release.Namespace }}
  labels:
    {{- toYaml .Values.monitor.labels | nindent 4 }}
spec:
  selector:
    matchLabels:
      app.kubernetes.io/name: capi-guard-monitor
  endpoints:
    - port: metrics
      # Otherwise the monitor's own namespace would take the place of a cluster's.
      honorLabels: true
---
apiVersion: monitoring.coreos.com/v1
kind: PrometheusRule
metadata:
  name: capi-guard
  namespace: {{ quote .Release.Namespace }}
  {{- /* The rules outlast a prune as the policies do, to say that the monitor has gone. */}}
  {{- merge (.Files.Get "files/keep.yaml" | fromYaml) (dict "labels" .Values.monitor.labels) | toYaml | nindent 2 }}
spec:
  groups:
    - name: capi-guard
      rules:
        - alert: CapiGuardNotGuarded
          {{- if $read.looksUp }}
          expr: min(capi_guard_guarded) == 0 or sum(capi_guard_problems{check="no-lookups"}) > 0
          {{- else }}
          expr: min(capi_guard_guarded) == 0
          {{- end }}
          for: {{ $alerts.for }}
          labels:
            severity: critical
          annotations:
            summary: The management cluster is not guarded. Run kubectl capi-guard doctor.
            runbook_url: {{ print $manual "#capiguardnotguarded" | quote }}
        - alert: CapiGuardClusterUnprotected
          expr: min by (namespace, cluster) (capi_guard_cluster_protected) == 0
          for: 1h
          labels:
            severity: warning
          annotations:
            summary: {{ "Cluster {{ $labels.namespace }}/{{ $labels.cluster }} is not fully protected." }}
            runbook_url: {{ print $manual "#capiguardclusterunprotected" | quote }}
        - alert: CapiGuardClusterHeldTooLong
          expr: max by (namespace, cluster) (capi_guard_cluster_held_seconds) > {{ mul $alerts.maxHoldHours 3600 }}
          labels:
            severity: warning
          annotations:
            summary: {{ "Cluster {{ $labels.namespace }}/{{ $labels.cluster }} is still held, so nothing heals or scales it." }}
            runbook_url: {{ print $manual "#capiguardclusterheldtoolong" | quote }}
        - alert: CapiGuardCertificatesExpiring
          expr: sum(capi_guard_problems{check="certificate-expiry"}) > 0
          labels:
            severity: warning
          annotations:
            summary: Certificates that nothing renews expire within 30 days. Run kubectl capi-guard status -A.
            runbook_url: {{ print $manual "#capiguardcertificatesexpiring" | quote }}
        {{- if .Values.export.enabled }}
        {{- $job := printf "{namespace=%q, cronjob=\"capi-guard-export\"}" .Release.Namespace }}
        - alert: CapiGuardNoRecentExport
          expr: |-
            time() - (max(kube_cronjob_status_last_successful_time{{ $job }}) or max(kube_cronjob_created{{ $job }}) or vector(0))
              > {{ mul $alerts.maxExportAgeHours 3600 }}
          for: 15m
          labels:
            severity: warning
          annotations:
            summary: No recent export is known that would restore.
            runbook_url: {{ print $manual "#capiguardnorecentexport" | quote }}
        {{- end }}
        - alert: CapiGuardMonitorSilent
          expr: time() - (max(capi_guard_last_success_timestamp_seconds) or vector(0)) > {{ add .Values.monitor.intervalSeconds 300 }}
          for: {{ $alerts.for }}
          labels:
            severity: critical
          annotations:
            summary: The monitor has gone, or cannot read the management cluster.
            runbook_url: {{ print $manual "#capiguardmonitorsilent" | quote }}
{{- end }}
