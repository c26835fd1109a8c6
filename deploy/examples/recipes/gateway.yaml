apiVersion: gateway.networking.k8s.io/v1
kind: Gateway
metadata: {name: external, namespace: network}
spec:
  gatewayClassName: envoy
  listeners:
    - name: https
      protocol: HTTPS
      port: 443
      tls: {certificateRefs: [{name: wildcard}]}
      allowedRoutes: {namespaces: {from: All}}
---
apiVersion: gateway.networking.k8s.io/v1
kind: HTTPRoute
metadata: {name: photos, namespace: media}
spec:
  parentRefs: [{name: external, namespace: network}]
  hostnames: [photos.example.com]
  rules:
    - backendRefs: [{name: photos, port: 80}]
