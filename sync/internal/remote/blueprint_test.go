package remote

import (
	"testing"

	"github.com/pangolinsync/pangolin-sync/pangolin"
)

func TestCloudIsRecognisedByItsAddressOrItsDomains(t *testing.T) {
	t.Parallel()
	for _, c := range []struct {
		url, domainType string
		batchSize       int
	}{
		{"https://api.example.com", "wildcard", 25},
		{"https://api.example.com", "ns", 1},
		{"https://api.example.com", "cname", 1},
		{"https://API.pangolin.net", "wildcard", 1},
	} {
		// This client sends no request.
		client, err := pangolin.New(pangolin.Config{BaseURL: c.url, Org: "acme", Key: "id.secret"})
		if err != nil {
			t.Fatal(err)
		}
		t.Cleanup(client.Close)
		r := &Remote{client: client, Domains: []pangolin.Domain{{Type: c.domainType}}}
		if got := r.batchSize(); got != c.batchSize {
			t.Errorf("%s with a %s domain: the batch size is %d, want %d", c.url, c.domainType, got, c.batchSize)
		}
	}
}
