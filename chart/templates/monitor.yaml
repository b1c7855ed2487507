{{- if .Values.monitor.enabled }}
{{- $read := include "capi-guard.read" . | fromJson }}
{{- $probed := .Values.monitor.probeNamespace | default .Release.Namespace }}
{{- if eq $probed $read.accountNamespace }}
  {{- fail "Kubewarden exempts its own namespace from every policy, so the monitor's dry runs need another: set monitor.probeNamespace" }}
{{- end }}
{{ include "capi-guard.account" (dict "root" . "name" "capi-guard-monitor" "roles" (list "capi-guard-read" "capi-guard-doctor")) }}
---
# RBAC cannot tell a dry run from a real create, so this is granted in one namespace only.
apiVersion: rbac.authorization.k8s.io/v1
kind: Role
metadata:
  name: capi-guard-monitor
  namespace: {{ quote $probed }}
rules:
  {{- list . "capi-guard-probe" | include "capi-guard.rules" | nindent 2 }}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: RoleBinding
metadata:
  name: capi-guard-monitor
  namespace: {{ quote $probed }}
roleRef:
  apiGroup: rbac.authorization.k8s.io
  kind: Role
  name: capi-guard-monitor
subjects:
  - kind: ServiceAccount
    name: capi-guard-monitor
    namespace: {{ quote .Release.Namespace }}
---
apiVersion: apps/v1
kind: Deployment
metadata:
  name: capi-guard-monitor
  namespace: {{ quote .Release.Namespace }}
spec:
  replicas: 1
  selector:
    matchLabels:
      app.kubernetes.io/name: capi-guard-monitor
  template:
    metadata:
      labels:
        app.kubernetes.io/name: capi-guard-monitor
    spec:
      serviceAccountName: capi-guard-monitor
      {{- include "capi-guard.pod" . | nindent 6 }}
      containers:
        - name: monitor
          {{- include "capi-guard.container" . | nindent 10 }}
          args:
            - monitor
            - --listen=0.0.0.0:9464
            - --interval={{ int .Values.monitor.intervalSeconds }}s
            - --all-namespaces
            - --namespace={{ $probed }}
            - --restore-label={{ $read.label }}
            {{- /* A long hold has an alert of its own. */}}
            - --accept={{ prepend .Values.monitor.accept "long-hold" | join "," }}
          ports:
            - name: metrics
              containerPort: 9464
          readinessProbe:
            tcpSocket:
              port: metrics
          resources:
            {{- toYaml .Values.monitor.resources | nindent 12 }}
---
apiVersion: v1
kind: Service
metadata:
  name: capi-guard-monitor
  namespace: {{ quote .Release.Namespace }}
  labels:
    app.kubernetes.io/name: capi-guard-monitor
spec:
  selector:
    app.kubernetes.io/name: capi-guard-monitor
  ports:
    - name: metrics
      port: 9464
      targetPort: metrics
{{- end }}
