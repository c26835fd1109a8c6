apiVersion: v1
kind: Service
metadata:
  name: factorio
  annotations:
    pangolin.ingress.k8s.io/public: "true"
spec:
  type: LoadBalancer
  loadBalancerClass: pangolin.ingress.k8s.io/pangolin
  allocateLoadBalancerNodePorts: false
  selector: {app: factorio}
  ports:
    - {port: 34197, protocol: UDP}
