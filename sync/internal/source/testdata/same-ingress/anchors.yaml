x-web: &web {service: {name: web, port: {number: 80}}}
apiVersion: networking.k8s.io/v1
kind: Ingress
metadata:
  name: web
  annotations: {pangolin.ingress.k8s.io/sso: false, pangolin.ingress.k8s.io/healthcheck-port: 8080}
spec:
  ingressClassName: pangolin
  tls: [{hosts: [&host shop.example.com]}]
  defaultBackend: *web
  rules:
    - host: *host
      http:
        paths:
          - {path: /, pathType: ImplementationSpecific, backend: {<<: *web}}
          - {path: /api, pathType: Prefix, backend: {<<: *web, service: {name: api, port: {name: http}}}}
