{{- $secrets := concat (list .Values.tls.secret .Values.clusterTls.secret) .Values.secretFiles | compact | uniq -}}
{{- $scheme := empty .Values.tls.secret | ternary "HTTP" "HTTPS" -}}
apiVersion: apps/v1
kind: StatefulSet
metadata:
  name: {{ include "tarry.name" . }}
  labels: {{- include "tarry.labels" . | nindent 4 }}
spec:
  replicas: {{ .Values.replicas }}
  serviceName: {{ include "tarry.name" . }}-nodes
  # A new cluster forms only once all its nodes are up, so no pod may wait for another to be ready.
  podManagementPolicy: Parallel
  selector:
    matchLabels: {{- include "tarry.selector" . | nindent 6 }}
  template:
    metadata:
      labels: {{- include "tarry.labels" . | nindent 8 }}
      {{- with .Values.podAnnotations }}
      annotations: {{- toYaml . | nindent 8 }}
      {{- end }}
    spec:
      automountServiceAccountToken: false
      enableServiceLinks: false
      # A leader hands over and writes a checkpoint before it exits.
      terminationGracePeriodSeconds: 120
      securityContext:
        runAsNonRoot: true
        runAsUser: 10001
        fsGroup: 10001
        fsGroupChangePolicy: OnRootMismatch
        seccompProfile:
          type: RuntimeDefault
      containers:
        - name: tarry
          image: {{ printf "%s:%s" .Values.image.repository (.Values.image.tag | default .Chart.AppVersion) | quote }}
          imagePullPolicy: {{ .Values.image.pullPolicy }}
          args: [serve]
          env: {{- include "tarry.environment" . | nindent 12 }}
          ports:
            - { name: kafka, containerPort: 9092 }
            - { name: http, containerPort: 9192 }
            - { name: cluster, containerPort: 9292 }
          # /health answers while a node recovers or copies the log, so neither of those gets it killed.
          startupProbe:
            httpGet: { path: /health, port: http, scheme: {{ $scheme }} }
            periodSeconds: 2
            timeoutSeconds: 5
            failureThreshold: 60
          livenessProbe:
            httpGet: { path: /health, port: http, scheme: {{ $scheme }} }
            periodSeconds: 10
            timeoutSeconds: 10
            failureThreshold: 6
          readinessProbe:
            httpGet: { path: /ready, port: http, scheme: {{ $scheme }} }
            periodSeconds: 5
            timeoutSeconds: 6
          resources: {{- toYaml .Values.resources | nindent 12 }}
          securityContext:
            allowPrivilegeEscalation: false
            readOnlyRootFilesystem: true
            capabilities:
              drop: [ALL]
          volumeMounts:
            - { name: data, mountPath: /var/lib/tarry }
            - { name: tmp, mountPath: /tmp }
            {{- range $index, $secret := $secrets }}
            - { name: secret-{{ $index }}, mountPath: /etc/tarry/secrets/{{ $secret }}, readOnly: true }
            {{- end }}
      volumes:
        - { name: tmp, emptyDir: {} }
        {{- range $index, $secret := $secrets }}
        - { name: secret-{{ $index }}, secret: { secretName: {{ $secret | quote }} } }
        {{- end }}
      affinity:
        {{- if .Values.affinity }}
        {{- toYaml .Values.affinity | nindent 8 }}
        {{- else }}
        podAntiAffinity:
          preferredDuringSchedulingIgnoredDuringExecution:
            {{- range $key, $weight := dict "kubernetes.io/hostname" 100 "topology.kubernetes.io/zone" 50 }}
            - weight: {{ $weight }}
              podAffinityTerm:
                topologyKey: {{ $key }}
                labelSelector:
                  matchLabels: {{- include "tarry.selector" $ | nindent 20 }}
            {{- end }}
        {{- end }}
      {{- range $field := list "imagePullSecrets" "nodeSelector" "tolerations" }}
      {{- with get $.Values $field }}
      {{ $field }}: {{- toYaml . | nindent 8 }}
      {{- end }}
      {{- end }}
  volumeClaimTemplates:
    - metadata:
        name: data
      spec:
        accessModes: [ReadWriteOnce]
        {{- with .Values.storage.className }}
        storageClassName: {{ . | quote }}
        {{- end }}
        resources:
          requests:
            storage: {{ .Values.storage.size }}
