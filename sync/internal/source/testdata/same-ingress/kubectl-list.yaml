apiVersion: v1
items:
- apiVersion: networking.k8s.io/v1
  kind: Ingress
  metadata:
    annotations:
      kubectl.kubernetes.io/last-applied-configuration: |
        {"apiVersion":"networking.k8s.io/v1","kind":"Ingress"}
      pangolin.ingress.k8s.io/healthcheck-port: "8080"
      pangolin.ingress.k8s.io/sso: "false"
    creationTimestamp: null
    managedFields:
    - fieldsType: FieldsV1
      fieldsV1:
        f:spec:
          .: {}
      manager: kubectl
    name: web
    namespace: shop
  spec:
    defaultBackend:
      service:
        name: web
        port:
          number: 80
    ingressClassName: pangolin
    rules:
    - host: shop.example.com
      http:
        paths:
        - backend:
            service:
              name: web
              port:
                number: 80
          path: /
          pathType: ImplementationSpecific
        - backend:
            service:
              name: api
              port:
                name: http
          path: /api
          pathType: Prefix
    tls:
    - hosts:
      - shop.example.com
  status:
    loadBalancer:
      ingress:
      - hostname: pangolin.example.com
kind: List
metadata:
  resourceVersion: ""
