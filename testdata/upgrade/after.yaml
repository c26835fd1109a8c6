# What the released program saved a plan for.
apiVersion: networking.k8s.io/v1
kind: Ingress
metadata:
  namespace: shop
  name: changed
  annotations:
    pangolin.ingress.k8s.io/password-secret-ref: login
    pangolin.ingress.k8s.io/headers: '[{"name": "X-Token", "value": "swordfish"}]'
    pangolin.ingress.k8s.io/sticky-session: "true"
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
  name: new
  annotations:
    pangolin.ingress.k8s.io/profile: office
    pangolin.ingress.k8s.io/pincode-secret-ref: login
spec:
  ingressClassName: pangolin
  rules:
    - host: new.example.com
      http:
        paths:
          - {path: /, pathType: Prefix, backend: {service: {name: web, port: {number: 80}}}}
