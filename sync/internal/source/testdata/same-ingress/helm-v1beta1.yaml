---
# Source: shop/templates/hpa.yaml
---
# Source: shop/templates/deployment.yaml
apiVersion: apps/v1
kind: Deployment
metadata:
  name: web
  labels:
    app: web
    app: web
---
# Source: shop/templates/ingress.yaml
apiVersion: extensions/v1beta1
kind: Ingress
metadata:
  name: web
  labels:
  annotations:
    
    pangolin.ingress.k8s.io/sso: false
    pangolin.ingress.k8s.io/healthcheck-port: 8080
spec:
  ingressClassName: pangolin
  tls:
    - hosts:
        - "shop.example.com"
      secretName: 
  backend:
    serviceName: web
    servicePort: 80
  rules:
    - host: "shop.example.com"
      http:
        paths:
          - path: /
            backend:
              serviceName: web
              servicePort: 80
          - path: /api
            pathType: Prefix
            backend:
              serviceName: api
              servicePort: http
