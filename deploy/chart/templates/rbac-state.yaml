{{- /* The Leases, the ledger and Newt's credentials. RBAC cannot limit a plain create to a name. */ -}}

{{- define "pangolin-sync.stateRules" -}}
- apiGroups: [coordination.k8s.io]
  resources: [leases]
  verbs: [create]
- apiGroups: [coordination.k8s.io]
  resources: [leases]
  resourceNames: [pangolin-sync-{{ .Values.owner }}{{ if eq .Values.mode "watch" }}, pangolin-sync-{{ .Values.owner }}.watch{{ end }}]
  verbs: [get, update]
- apiGroups: [""]
  resources: [configmaps]
  verbs: [create]
- apiGroups: [""]
  resources: [configmaps]
  resourceNames: [pangolin-sync-{{ .Values.owner }}]
  verbs: [get, update]
{{- if include "pangolin-sync.newtEnabled" . }}
{{- /* Runs create this one by server-side apply, where the name does count. */}}
- apiGroups: [""]
  resources: [secrets]
  resourceNames: [{{ include "pangolin-sync.newtName" . }}]
  verbs: [get, create, patch]
{{- end }}
{{- end -}}

{{- include "pangolin-sync.grant" (dict "root" . "suffix" ":state" "namespace" .Release.Namespace "rules" (include "pangolin-sync.stateRules" .)) }}
