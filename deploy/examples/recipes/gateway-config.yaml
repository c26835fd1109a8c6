upstreams:
  envoy: {namespace: network, service: envoy-external, port: 443, protocol: https, gateways: [network/external]}
