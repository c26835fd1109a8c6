package remote

import (
	"slices"

	"github.com/pangolinsync/pangolin-sync/pangolin"
)

// SetSites replaces the sites and domains that were read with those that the
// plan makes. A site that does not exist yet has no id.
func (r *Remote) SetSites(sites []pangolin.Site, domains []pangolin.Domain) {
	r.Sites, r.Domains = slices.Clone(sites), slices.Clone(domains)
	for _, site := range sites {
		if site.ID != 0 {
			r.siteNames[site.ID] = site.NiceID
		}
	}
}

// Rows returns the public resources as last listed, in no order.
func (r *Remote) Rows() []pangolin.Row {
	rows := make([]pangolin.Row, 0, len(r.rows))
	for _, row := range r.rows {
		rows = append(rows, *row)
	}
	return rows
}
