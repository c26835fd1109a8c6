owner: prod
pangolin-base-url: https://api.example.com
org: acme
site: edge

# The base's roles allow no more than this.
gateway-api: false
load-balancer-services: false
state-namespace: pangolin-system

refresh: rolling
