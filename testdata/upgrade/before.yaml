# What the released program applied.
apiVersion: networking.k8s.io/v1
kind: Ingress
metadata:
  namespace: shop
  name: changed
  annotations:
    pangolin.ingress.k8s.io/password-secret-ref: login
    pangolin.ingress.k8s.io/headers: '[{"name": "X-Token", "value": "swordfish"}]'
spec:
  ingressClassName: pangolin
  rules:
    - host: changed.example.com
      http:
        paths:
          - {path: /, pathType: Prefix, backend: {service: {name: web, port: {number: 80}}}}
---
apiVersion: networking.k8s.io/v1
kind: Ingress
metadata:
  namespace: shop
  name: gone
spec:
  ingressClassName: pangolin
  rules:
    - host: gone.example.com
      http:
        paths:
          - {path: /, pathType: Prefix, backend: {service: {name: web, port: {number: 80}}}}
