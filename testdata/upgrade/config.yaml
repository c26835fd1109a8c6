owner: prod
site: [edge]
refresh: rolling
default:
  roles: [Member]
profiles:
  office:
    allow-source-range: [203.0.113.0/24]
    rules:
      - {action: deny, match: path, value: /admin/*}
upstreams:
  nginx: {namespace: ingress-nginx, service: controller, port: 80}
