apiVersion: v1
kind: ConfigMap
metadata:
  name: {{ include "pangolin-sync.configName" . | quote }}
  namespace: {{ quote .Release.Namespace }}
  labels:
    {{- include "pangolin-sync.labels" . | nindent 4 }}
data:
  {{- $files := dict "config.yaml" (printf "%s\n" (include "pangolin-sync.config" .)) }}
  {{- with .Values.pangolin.caBundle }}{{ $_ := set $files "ca.crt" . }}{{ end }}
  {{- toYaml $files | nindent 2 }}
