{{- if and .Values.gatewayAPI.enabled .Values.gatewayAPI.createClass -}}
apiVersion: gateway.networking.k8s.io/v1
kind: GatewayClass
metadata:
  name: {{ quote .Values.ingressClass.name }}
  labels:
    {{- include "pangolin-sync.labels" . | nindent 4 }}
    {{- /* Without this, every release would publish its Gateways. */}}
    pangolin.ingress.k8s.io/owner: {{ quote .Values.owner }}
spec:
  controllerName: pangolin.ingress.k8s.io/pangolin-sync
{{- end }}
