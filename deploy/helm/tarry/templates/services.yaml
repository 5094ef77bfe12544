# Clients bootstrap from this service, and call the HTTP API through it.
apiVersion: v1
kind: Service
metadata:
  name: {{ include "tarry.name" . }}
  labels: {{- include "tarry.labels" . | nindent 4 }}
spec:
  selector: {{- include "tarry.selector" . | nindent 4 }}
  ports:
    - { name: kafka, port: 9092, targetPort: kafka }
    - { name: http, port: 9192, targetPort: http }
---
# This service gives each node a host name. The nodes need those before any of them is ready.
apiVersion: v1
kind: Service
metadata:
  name: {{ include "tarry.name" . }}-nodes
  labels: {{- include "tarry.labels" . | nindent 4 }}
spec:
  clusterIP: None
  publishNotReadyAddresses: true
  selector: {{- include "tarry.selector" . | nindent 4 }}
  ports:
    - { name: kafka, port: 9092, targetPort: kafka }
    - { name: cluster, port: 9292, targetPort: cluster }
