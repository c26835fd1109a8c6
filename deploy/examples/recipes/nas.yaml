apiVersion: v1
kind: Service
metadata:
  name: nas
  annotations:
    pangolin.ingress.k8s.io/expose: "true"
    pangolin.ingress.k8s.io/host: nas.example.com
spec:
  ports:
    - {name: ui, port: 5001, appProtocol: https}
---
apiVersion: discovery.k8s.io/v1
kind: EndpointSlice
metadata:
  name: nas
  labels: {kubernetes.io/service-name: nas}
addressType: IPv4
ports:
  - {name: ui, port: 5001}
endpoints:
  - addresses: [192.168.1.20]
