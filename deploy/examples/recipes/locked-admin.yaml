apiVersion: networking.k8s.io/v1
kind: Ingress
metadata:
  name: blog
  annotations:
    pangolin.ingress.k8s.io/rules: |
      - {action: pass, match: path, value: /admin/*}
      - {action: allow, match: path, value: "*"}
spec:
  ingressClassName: pangolin
  rules:
    - host: blog.example.com
      http:
        paths:
          - {path: /, pathType: Prefix, backend: {service: {name: blog, port: {number: 80}}}}
---
apiVersion: v1
kind: Service
metadata: {name: blog}
spec:
  selector: {app: blog}
  ports: [{port: 80}]
