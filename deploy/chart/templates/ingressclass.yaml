{{- if .Values.ingressClass.create -}}
apiVersion: networking.k8s.io/v1
kind: IngressClass
metadata:
  name: {{ quote .Values.ingressClass.name }}
  labels:
    {{- include "pangolin-sync.labels" . | nindent 4 }}
spec:
  controller: pangolin.ingress.k8s.io/pangolin-sync
{{- end }}
