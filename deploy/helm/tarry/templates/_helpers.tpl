{{/* A StatefulSet's name may have 52 characters. */}}
{{- define "tarry.name" -}}
{{- contains "tarry" .Release.Name | ternary .Release.Name (printf "%s-tarry" .Release.Name) | trunc 52 | trimSuffix "-" -}}
{{- end -}}

{{- define "tarry.selector" -}}
app.kubernetes.io/name: tarry
app.kubernetes.io/instance: {{ .Release.Name | quote }}
{{- end -}}

{{- define "tarry.labels" -}}
{{ include "tarry.selector" . }}
app.kubernetes.io/version: {{ .Chart.AppVersion | quote }}
app.kubernetes.io/managed-by: {{ .Release.Service }}
{{- end -}}

{{/* A pod's host name is its own name, a dot and this. */}}
{{- define "tarry.domain" -}}
{{ include "tarry.name" . }}-nodes.{{ .Release.Namespace }}.svc.{{ .Values.clusterDomain }}
{{- end -}}

{{- define "tarry.protocol" -}}
{{ if .Values.login.secret }}SASL_{{ end }}{{ if .Values.tls.secret }}SSL{{ else }}PLAINTEXT{{ end }}
{{- end -}}

{{- define "tarry.variable" -}}
TARRY_{{ . | upper | replace "." "_" }}
{{- end -}}
