apiVersion: networking.k8s.io/v1
kind: Ingress
metadata:
  name: wiki
  namespace: docs
  annotations:
    pangolin.ingress.k8s.io/sso: "true"
spec:
  ingressClassName: pangolin
  rules:
    - host: wiki.example.com
      http:
        paths:
          - path: /
            pathType: Prefix
            backend: {service: {name: wiki, port: {number: 3000}}}
---
apiVersion: v1
kind: Service
metadata: {name: wiki, namespace: docs}
spec:
  ports: [{port: 3000}]
