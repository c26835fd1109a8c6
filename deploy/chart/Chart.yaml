apiVersion: v2
name: pangolin-sync
description: Publishes Kubernetes Ingresses through Pangolin
type: application
version: 0.1.0
appVersion: 0.1.0
keywords: [ingress, gateway-api, pangolin]
