{{- if eq .Values.mode "watch" -}}
apiVersion: apps/v1
kind: Deployment
metadata:
  name: {{ include "pangolin-sync.name" . | quote }}
  namespace: {{ quote .Release.Namespace }}
  labels:
    {{- include "pangolin-sync.labels" . | nindent 4 }}
spec:
  replicas: {{ if .Values.suspend }}0{{ else }}1{{ end }}
  {{- /* No traffic passes through the Pod, so a gap costs less than old settings that live on. */}}
  strategy:
    type: Recreate
  selector:
    matchLabels:
      {{- include "pangolin-sync.selector" . | nindent 6 }}
      app.kubernetes.io/component: watch
  template:
    {{- $args := list "watch" "--leader-elect" "--metrics-bind-address=:8080" "--health-probe-bind-address=:8081" }}
    {{- $checksum := print (include "pangolin-sync.config" .) .Values.pangolin.caBundle | sha256sum }}
    {{- include "pangolin-sync.pod" (dict "root" . "component" "watch" "args" $args "annotations" (dict "checksum/config" $checksum)) | nindent 4 }}
{{- end }}
