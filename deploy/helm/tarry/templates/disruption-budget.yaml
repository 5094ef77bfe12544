{{- /* A broker on its own gets no budget, because that would stop its host from ever being drained. */ -}}
{{- if gt (int .Values.replicas) 1 -}}
apiVersion: policy/v1
kind: PodDisruptionBudget
metadata:
  name: {{ include "tarry.name" . }}
  labels: {{- include "tarry.labels" . | nindent 4 }}
spec:
  maxUnavailable: 1
  selector:
    matchLabels: {{- include "tarry.selector" . | nindent 6 }}
{{- end }}
