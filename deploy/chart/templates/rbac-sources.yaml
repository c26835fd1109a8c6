{{- /* Reading the sources, and reporting back on them. */ -}}

{{- define "pangolin-sync.namespacedRules" -}}
{{- $read := include "pangolin-sync.readVerbs" . }}
- apiGroups: [networking.k8s.io]
  resources: [ingresses]
  verbs: {{ $read }}
- apiGroups: [networking.k8s.io]
  resources: [ingresses/status{{ if .Values.writeResourceID }}, ingresses{{ end }}]
  verbs: [patch]
- apiGroups: [""]
  resources: [services]
  verbs: {{ $read }}
- apiGroups: [""]
  resources: [events]
  verbs: [create, list]
{{- if .Values.loadBalancerServices.enabled }}
- apiGroups: [""]
  resources: [services/status{{ if .Values.writeResourceID }}, services{{ end }}]
  verbs: [patch]
{{- end }}
{{- if .Values.gatewayAPI.enabled }}
- apiGroups: [gateway.networking.k8s.io]
  resources: [gateways, httproutes, grpcroutes, tcproutes, udproutes, referencegrants]
  verbs: {{ $read }}
- apiGroups: [gateway.networking.k8s.io]
  resources: [gateways/status, httproutes/status, grpcroutes/status, tcproutes/status, udproutes/status]
  verbs: [patch]
{{- if .Values.writeResourceID }}
- apiGroups: [gateway.networking.k8s.io]
  resources: [httproutes, grpcroutes, tcproutes, udproutes]
  verbs: [patch]
{{- end }}
{{- end }}
{{- end -}}

{{- define "pangolin-sync.clusterRules" -}}
{{- $read := include "pangolin-sync.readVerbs" . }}
- apiGroups: [networking.k8s.io]
  resources: [ingressclasses]
  verbs: {{ $read }}
{{- if .Values.gatewayAPI.enabled }}
- apiGroups: [gateway.networking.k8s.io]
  resources: [gatewayclasses]
  verbs: {{ $read }}
- apiGroups: [gateway.networking.k8s.io]
  resources: [gatewayclasses/status]
  verbs: [patch]
- apiGroups: [""]
  resources: [namespaces]
  verbs: {{ $read }}
{{- end }}
{{- end -}}

{{- $rules := include "pangolin-sync.namespacedRules" . }}
{{- range .Values.namespaces }}
{{- include "pangolin-sync.grant" (dict "root" $ "suffix" "" "namespace" . "rules" $rules) }}
{{- else }}
{{- include "pangolin-sync.grant" (dict "root" . "suffix" "" "rules" (print $rules (include "pangolin-sync.clusterRules" .))) }}
{{- end }}
