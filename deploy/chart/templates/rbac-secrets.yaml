{{- /* The Secrets that annotations name. The API key is mounted, and needs no role. */ -}}

{{- define "pangolin-sync.secretRules" -}}
- apiGroups: [""]
  resources: [secrets]
  {{- with .Values.secrets.names }}
  resourceNames: {{ toJson . }}
  {{- end }}
  verbs: [get]
{{- end -}}

{{- $namespaces := .Values.secrets.namespaces }}
{{- if has "*" $namespaces }}
{{- $namespaces = default (list "") .Values.namespaces }}
{{- else if and .Values.secrets.names (not $namespaces) }}
{{- fail "secrets.names grants nothing alone; set secrets.namespaces too" }}
{{- end }}
{{- range $namespaces }}
{{- if and $.Values.namespaces (not (has . $.Values.namespaces)) }}
{{- fail (printf "secrets.namespaces has %s, which is not in namespaces; add it there, or remove it" .) }}
{{- end }}
{{- include "pangolin-sync.grant" (dict "root" $ "suffix" ":secrets" "namespace" . "rules" (include "pangolin-sync.secretRules" $)) }}
{{- end }}
