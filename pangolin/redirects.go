package pangolin

import (
	"context"
	"strings"
)

// Redirect sends a host's visitors elsewhere. It comes before the host's block,
// rules, login and targets, and no reply about the resource mentions it.
type Redirect struct {
	ID      int    `json:"redirectId"`
	Name    string `json:"name"`
	Enabled Flag   `json:"enabled"`
	// A redirect belongs either to a resource, or to a subdomain of a domain.
	ResourceID int    `json:"resourceId"`
	Subdomain  string `json:"subdomain"`
	BaseDomain string `json:"baseDomain"`
}

func (r Redirect) id() any { return r.ID }

// AppliesTo reports whether the redirect is for the resource's host.
func (r Redirect) AppliesTo(resource *Row) bool {
	if r.ResourceID != 0 {
		return r.ResourceID == resource.ID
	}
	host := strings.TrimPrefix(r.Subdomain+"."+r.BaseDomain, ".")
	return host != "" && strings.EqualFold(host, resource.FullDomain)
}

// Redirects lists the organisation's redirects. They exist from 1.25 on, which
// is when [Row.MTLS] is supported too.
func (c *Client) Redirects(ctx context.Context) ([]Redirect, error) {
	return list[Redirect](ctx, c, listing{"listRedirects", c.orgPath("/redirects"), "redirects", false})
}
