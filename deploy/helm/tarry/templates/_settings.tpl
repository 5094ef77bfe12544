{{/* The settings that the chart makes, as YAML. Kubernetes replaces $(POD_NAME) and $(POD_INDEX) in each pod. */}}
{{- define "tarry.settings" -}}
{{- $name := include "tarry.name" . -}}
{{- $domain := include "tarry.domain" . -}}
{{- $service := printf "%s.%s" $name .Release.Namespace -}}
node.id: $(POD_INDEX)
log.dirs: /var/lib/tarry
listeners: {{ include "tarry.protocol" . }}://0.0.0.0:9092
advertised.listeners: {{ include "tarry.protocol" . }}://$(POD_NAME).{{ $domain }}:9092
http.host: 0.0.0.0
http.port: "9192"
http.allowed.hosts: {{ $name }},{{ $service }},{{ $service }}.svc,{{ $service }}.svc.{{ .Values.clusterDomain }},$(POD_NAME).{{ $domain }}
{{- if gt (int .Values.replicas) 1 }}
cluster.listen.address: 0.0.0.0:9292
controller.quorum.voters: {{ range $index := until (int .Values.replicas) }}{{ if $index }},{{ end }}{{ $index }}@{{ $name }}-{{ $index }}.{{ $domain }}:9292{{ end }}
{{- end }}
{{- if .Values.login.secret }}
sasl.enabled.mechanisms: SCRAM-SHA-256,SCRAM-SHA-512
sasl.first.user: {{ .Values.login.user | quote }}
super.users: {{ printf "User:%s" .Values.login.user | quote }}
authorizer.class.name: org.apache.kafka.metadata.authorizer.StandardAuthorizer
{{- end }}
{{- with .Values.tls }}{{ if .secret }}
ssl.keystore.type: PEM
ssl.keystore.location: /etc/tarry/secrets/{{ .secret }}/{{ .key }}
{{- end }}{{ end }}
{{- with .Values.clusterTls }}{{ if .secret }}
cluster.ssl.keystore.location: /etc/tarry/secrets/{{ .secret }}/{{ .key }}
cluster.ssl.truststore.location: /etc/tarry/secrets/{{ .secret }}/{{ .authorityKey }}
{{- end }}{{ end }}
{{- with .Values.relay }}{{ if .bootstrapServers }}
relay.bootstrap.servers: {{ .bootstrapServers | quote }}
relay.topics: {{ required "Set relay.topics to a pattern of the topics that the relay may write to." .topics | quote }}
{{- end }}{{ end }}
{{- end -}}

{{/* The container's environment, which has all of the broker's settings. */}}
{{- define "tarry.environment" -}}
- name: POD_NAME
  valueFrom:
    fieldRef:
      fieldPath: metadata.name
- name: POD_INDEX
  valueFrom:
    fieldRef:
      fieldPath: metadata.labels['apps.kubernetes.io/pod-index']
- name: TARRY_OPTS
  value: {{ .Values.jvmOptions | quote }}
{{- $secrets := deepCopy .Values.secretSettings }}
{{- if .Values.login.secret }}
{{- $_ := set $secrets "sasl.first.password" .Values.login }}
{{- end }}
{{- range $setting, $value := mergeOverwrite (include "tarry.settings" . | fromYaml) .Values.settings }}
{{- if not (hasKey $secrets $setting) }}
- name: {{ include "tarry.variable" $setting }}
  {{- /* Helm reads each number as a float, and would print 604800000 as 6.048e+08. */}}
  value: {{ kindIs "string" $value | ternary $value (toJson $value) | quote }}
{{- end }}
{{- end }}
{{- range $setting, $source := $secrets }}
- name: {{ include "tarry.variable" $setting }}
  valueFrom:
    secretKeyRef:
      name: {{ $source.secret | quote }}
      key: {{ $source.key | quote }}
{{- end }}
{{- end -}}
