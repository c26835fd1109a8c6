apiVersion: v1
kind: ServiceAccount
metadata:
  name: {{ include "pangolin-sync.name" . | quote }}
  namespace: {{ quote .Release.Namespace }}
  labels:
    {{- include "pangolin-sync.labels" . | nindent 4 }}
automountServiceAccountToken: false
