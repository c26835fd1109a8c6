apiVersion: networking.k8s.io/v1
kind: Ingress
metadata:
  name: git
  annotations:
    pangolin.ingress.k8s.io/roles: Member
    pangolin.ingress.k8s.io/rules: |
      - {action: allow, match: path, value: /hooks/*}
spec:
  ingressClassName: pangolin
  rules:
    - host: git.example.com
      http:
        paths:
          - {path: /, pathType: Prefix, backend: {service: {name: git, port: {number: 80}}}}
---
apiVersion: v1
kind: Service
metadata: {name: git}
spec:
  selector: {app: git}
  ports: [{port: 80}]
