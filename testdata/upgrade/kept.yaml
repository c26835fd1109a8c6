# What does not change around the upgrade.
apiVersion: v1
kind: Namespace
metadata: {name: pangolin-system}
---
apiVersion: networking.k8s.io/v1
kind: IngressClass
metadata: {name: pangolin}
spec: {controller: pangolin.ingress.k8s.io/pangolin-sync}
---
apiVersion: v1
kind: Service
metadata: {namespace: shop, name: web}
spec: {ports: [{port: 80}]}
---
apiVersion: v1
kind: Secret
metadata: {namespace: shop, name: login}
stringData: {username: alice, password: hunter22, pincode: "123456"}
---
apiVersion: networking.k8s.io/v1
kind: Ingress
metadata:
  namespace: shop
  name: locked
  annotations:
    pangolin.ingress.k8s.io/profile: office
    pangolin.ingress.k8s.io/password-secret-ref: login
    pangolin.ingress.k8s.io/pincode-secret-ref: login
    pangolin.ingress.k8s.io/basic-auth-secret-ref: login
    pangolin.ingress.k8s.io/headers: '[{"name": "X-Token", "value": "swordfish"}]'
spec:
  ingressClassName: pangolin
  rules:
    - host: locked.example.com
      http:
        paths:
          - {path: /, pathType: Prefix, backend: {service: {name: web, port: {number: 80}}}}
---
apiVersion: networking.k8s.io/v1
kind: Ingress
metadata:
  namespace: shop
  name: plain
spec:
  ingressClassName: pangolin
  rules:
    - host: plain.example.com
      http:
        paths:
          - {path: /, pathType: Prefix, backend: {service: {name: web, port: {number: 80}}}}
---
apiVersion: networking.k8s.io/v1
kind: Ingress
metadata:
  namespace: blog
  name: broken
  annotations:
    pangolin.ingress.k8s.io/rolez: Member
spec:
  ingressClassName: pangolin
  rules:
    - host: broken.example.com
      http:
        paths:
          - {path: /, pathType: Prefix, backend: {service: {name: web, port: {number: 80}}}}
