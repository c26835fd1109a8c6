apiVersion: v1
kind: Service
metadata:
  name: orders
  annotations:
    pangolin.ingress.k8s.io/expose: "true"
    pangolin.ingress.k8s.io/host: orders.example.com
    pangolin.ingress.k8s.io/sso: "false"
    pangolin.ingress.k8s.io/allow-source-range: 192.0.2.0/24
spec:
  selector: {app: orders}
  ports:
    - {port: 9000, appProtocol: kubernetes.io/h2c}
