{{- if eq .Values.mode "cronjob" -}}
apiVersion: batch/v1
kind: CronJob
metadata:
  name: {{ include "pangolin-sync.name" . | quote }}
  namespace: {{ quote .Release.Namespace }}
  labels:
    {{- include "pangolin-sync.labels" . | nindent 4 }}
spec:
  schedule: {{ quote .Values.schedule }}
  {{- /* Written when false too, so that a rollback resumes what a failed uninstall stopped. */}}
  suspend: {{ default false .Values.suspend }}
  concurrencyPolicy: Forbid
  startingDeadlineSeconds: 120
  successfulJobsHistoryLimit: 1
  failedJobsHistoryLimit: 1
  jobTemplate:
    metadata:
      labels:
        {{- include "pangolin-sync.selector" . | nindent 8 }}
    spec:
      {{- /* The next run is the retry. */}}
      backoffLimit: 0
      activeDeadlineSeconds: {{ include "pangolin-sync.deadline" . }}
      {{- /* Or a failed Job would stay, and be alerted on, long after the cure. */}}
      ttlSecondsAfterFinished: 3600
      template:
        {{- include "pangolin-sync.pod" (dict "root" . "component" "apply" "args" (list "apply" "--auto-approve")) | nindent 8 }}
{{- end }}
