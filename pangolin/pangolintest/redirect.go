package pangolintest

// Redirect belongs to a resource, or else to a host. Only Edit makes one.
// Admits and Route do not look at redirects.
type Redirect struct {
	ID          int
	Name        string
	ResourceID  int
	Host        string
	Destination string // such as https://example.org
	Enabled     bool
}

func (s *store) listRedirects(c *call) reply {
	return byPage(s, c, "redirects", s.redirects, func(r Redirect) object {
		id, subdomain := s.domainOf(r.Host)
		domain, _ := s.domain(id)
		row := object{
			"redirectId": r.ID, "name": r.Name, "enabled": r.Enabled, "destinationHost": r.Destination,
			"resourceId": orNull(r.ResourceID), "resourceFullDomain": nil,
			"domainId": orNull(id), "subdomain": orNull(subdomain), "baseDomain": orNull(domain.Name),
		}
		if s.resources[r.ResourceID] != nil {
			row["resourceFullDomain"] = s.resources[r.ResourceID].FullDomain
		}
		return row
	})
}
