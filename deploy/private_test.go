package deploy_test

import "testing"

func TestNetworksInTheChart(t *testing.T) {
	t.Parallel()
	const (
		enabled  = "privateResources: {enabled: true}"
		networks = "config: {networks: [{name: office, cidr: 10.0.0.0/24, tcp-ports: 22}]}"
		endpoint = "https://pangolin.example.com"
	)
	template(t, "pangolin-sync", newtValues(endpoint, "", enabled+", "+networks)).want(t, 0, "cidr: 10.0.0.0/24")
	template(t, "pangolin-sync", newtValues(endpoint, "", networks)).want(t, 1, "set privateResources.enabled")
	template(t, "pangolin-sync", "{namespaces: [shop], "+enabled+"}").want(t, 0, "networks: []")
}
