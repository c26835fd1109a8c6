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
- apiGroups: [discovery.k8s.io]
  resources: [endpointslices]
  verbs: [list]
- apiGroups: [""]
  resources: [events]
  verbs: [create, list]
{{- if .Values.loadBalancerServices.enabled }}
- apiGroups: [""]
  resources: [services/status{{ if .Values.writeResourceID }}, services{{ end }}]
  verbs: [patch]
{{- end }}
{{- if include "pangolin-sync.readsGatewayAPI" . }}
- apiGroups: [gateway.networking.k8s.io]
  resources: [gateways, httproutes, grpcroutes, tcproutes, udproutes, referencegrants, backendtlspolicies]
  verbs: {{ $read }}
- apiGroups: [gateway.envoyproxy.io]
  resources: [securitypolicies, backendtrafficpolicies, clienttrafficpolicies, envoyextensionpolicies]
  verbs: {{ $read }}
- apiGroups: [security.istio.io]
  resources: [authorizationpolicies]
  verbs: {{ $read }}
- apiGroups: [gateway.kgateway.dev]
  resources: [trafficpolicies]
  verbs: {{ $read }}
- apiGroups: [kuadrant.io]
  resources: [authpolicies]
  verbs: {{ $read }}
{{- if .Values.gatewayAPI.enabled }}
- apiGroups: [gateway.networking.k8s.io]
  resources: [gateways/status, httproutes/status, grpcroutes/status, tcproutes/status, udproutes/status]
  verbs: [patch]
{{- end }}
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
{{- if include "pangolin-sync.readsGatewayAPI" . }}
- apiGroups: [gateway.networking.k8s.io]
  resources: [gatewayclasses]
  verbs: {{ $read }}
{{- if .Values.gatewayAPI.enabled }}
- apiGroups: [gateway.networking.k8s.io]
  resources: [gatewayclasses/status]
  verbs: [patch]
{{- end }}
- apiGroups: [""]
  resources: [namespaces]
  verbs: {{ $read }}
{{- end }}
{{- end -}}

{{- define "pangolin-sync.gatewayRules" -}}
- apiGroups: [gateway.networking.k8s.io]
  resources: [gateways]
  verbs: {{ include "pangolin-sync.readVerbs" . }}
{{- end -}}

{{- $rules := include "pangolin-sync.namespacedRules" . }}
{{- range .Values.namespaces }}
{{- include "pangolin-sync.grant" (dict "root" $ "suffix" "" "namespace" . "rules" $rules) }}
{{- else }}
{{- include "pangolin-sync.grant" (dict "root" . "suffix" "" "rules" (print $rules (include "pangolin-sync.clusterRules" .))) }}
{{- end }}
{{- /* An upstream's Gateway is read even if nothing is published from its namespace. */}}
{{- range include "pangolin-sync.gatewayNamespaces" . | splitList " " | compact }}
{{- if and $.Values.namespaces (not (has . $.Values.namespaces)) }}
{{- include "pangolin-sync.grant" (dict "root" $ "suffix" "-gateways" "namespace" . "rules" (include "pangolin-sync.gatewayRules" $)) }}
{{- end }}
{{- end }}
