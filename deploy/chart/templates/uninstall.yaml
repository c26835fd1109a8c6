{{- /* The hook that deletes the owner's resources. Its Role exists only while it runs. */ -}}

{{- define "pangolin-sync.stopRules" -}}
{{- $name := include "pangolin-sync.name" . | quote }}
{{- if eq .Values.mode "watch" }}
- apiGroups: [apps]
  resources: [deployments]
  resourceNames: [{{ $name }}]
  verbs: [get]
- apiGroups: [apps]
  resources: [deployments/scale]
  resourceNames: [{{ $name }}]
  verbs: [patch]
{{- else }}
- apiGroups: [batch]
  resources: [cronjobs]
  resourceNames: [{{ $name }}]
  verbs: [patch]
- apiGroups: [batch]
  resources: [jobs]
  verbs: [list, delete]
{{- end }}
- apiGroups: [""]
  resources: [pods]
  verbs: [list]
{{- end -}}

{{- if eq .Values.uninstallPolicy "Delete" }}
{{- $name := include "pangolin-sync.name" . }}
{{- $hook := dict "helm.sh/hook" "pre-delete" "helm.sh/hook-delete-policy" "before-hook-creation,hook-succeeded" }}
{{- include "pangolin-sync.grant" (dict "root" . "suffix" ":uninstall" "namespace" .Release.Namespace "annotations" $hook "rules" (include "pangolin-sync.stopRules" .)) }}
---
apiVersion: batch/v1
kind: Job
metadata:
  name: {{ print $name "-uninstall" | quote }}
  namespace: {{ quote .Release.Namespace }}
  labels:
    {{- include "pangolin-sync.labels" . | nindent 4 }}
  annotations:
    {{- toYaml $hook | nindent 4 }}
    helm.sh/hook-weight: "1"
spec:
  {{- /* Only an install or an upgrade can look anything up. What `helm template` prints may be applied by a tool that knows no hooks. */}}
  {{- if not (lookup "v1" "ServiceAccount" .Release.Namespace "") }}
  # Suspended, since it was rendered without a cluster. Resuming it deletes the owner's resources.
  suspend: true
  {{- end }}
  backoffLimit: 0
  activeDeadlineSeconds: {{ include "pangolin-sync.deadline" . }}
  template:
    {{- $stop := printf "--stop=%s/%s" (eq .Values.mode "watch" | ternary "deployment" "cronjob") $name }}
    {{- /* The config's limits and its fail-on must not let an uninstall go on with resources left, or stop it for a warning. */}}
    {{- include "pangolin-sync.pod" (dict "root" . "component" "uninstall" "args" (list "destroy" "--all" "--auto-approve" "--fail-on=error" $stop)) | nindent 4 }}
{{- end }}
