# Has the Prometheus Operator scrape every release in this namespace that has `mode: watch`.
apiVersion: monitoring.coreos.com/v1
kind: PodMonitor
metadata:
  name: pangolin-sync
  namespace: pangolin-system
spec:
  selector:
    matchLabels:
      app.kubernetes.io/name: pangolin-sync
      app.kubernetes.io/component: watch
  podMetricsEndpoints:
    - port: metrics
