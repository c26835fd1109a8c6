package pangolin

import (
	"context"
	"net/http"
	"net/url"
)

// DNSRecord is a record that a domain needs.
type DNSRecord struct {
	// Type is "A", "CNAME", "NS" or "TXT".
	Type string `json:"recordType"`
	Name string `json:"baseDomain"`
	// Value is empty if the server does not know its own address.
	// [Site.Endpoint] may then tell it.
	Value string `json:"value"`
}

// CreateDomain adds a domain of type "wildcard", and returns its id. It is
// verified at once, with no DNS check. The server refuses a name that any
// organisation has, and Cloud refuses this type.
func (c *Client) CreateDomain(ctx context.Context, name string) (string, error) {
	body := map[string]string{"type": "wildcard", "baseDomain": name}
	return send[string](ctx, c, call{action: "createOrgDomain", method: http.MethodPut, path: c.orgPath("/domain"), body: body}, "domainId")
}

// DNSRecords lists the records that a domain needs. It is empty for a domain
// for which the server has stored none.
func (c *Client) DNSRecords(ctx context.Context, domainID string) ([]DNSRecord, error) {
	records, err := get[[]DNSRecord](ctx, c, "getDNSRecords", c.dnsRecordsPath(domainID), "")
	if NotFound(err) && messageHas(err, "No DNS records") {
		return nil, nil
	}
	for i := range records {
		if records[i].Value == "Server IP Address" {
			records[i].Value = ""
		}
	}
	return records, err
}

func (c *Client) dnsRecordsPath(domainID string) string {
	return c.orgPath("/domain/" + url.PathEscape(domainID) + "/dns-records")
}
