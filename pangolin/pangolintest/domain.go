package pangolintest

import (
	"net/http"
	"slices"
	"strings"
)

func (s *store) listDomains(c *call) reply {
	return byOffset(s, c, "domains", s.Domains, func(d Domain) object {
		return object{
			"domainId": domainID(slices.Index(s.Domains, d)), "baseDomain": d.Name,
			"type": d.Type, "verified": !d.Unverified, "failed": false,
		}
	})
}

func (s *store) createDomain(c *call) reply {
	err := strict(fields{
		"type!": oneOf("ns", "cname", "wildcard"), "baseDomain!": textThat(isHostName, "Invalid subdomain format"),
	}).check(c.body)
	name := strings.ToLower(c.body.text("baseDomain"))
	wildcard := c.body.text("type") == "wildcard"
	switch {
	case err != nil:
		return badRequest("%v", err)
	case s.Cloud && wildcard:
		return badRequest("Invalid domain type. Only NS, CNAME are allowed.")
	case !s.Cloud && !wildcard:
		return refuse(http.StatusNotImplemented, "Creating NS or CNAME records is not supported")
	case !strings.Contains(name, "."):
		return badRequest("Invalid domain format")
	case slices.ContainsFunc(s.Domains, func(d Domain) bool { return d.Name == name }):
		return badRequest("Domain is already added to this org")
	}
	s.Domains = append(s.Domains, Domain{Name: name, Type: c.body.text("type"), Unverified: !wildcard})
	s.wrote()
	return created(object{"domainId": domainID(len(s.Domains) - 1)})
}

// getDNSRecords answers like a server that does not know its public address.
func (s *store) getDNSRecords(c *call) reply {
	domain, found := s.domain(c.name)
	if !found {
		return notFound("Domain", c.name)
	}
	return ok(rows([]string{"*." + domain.Name, domain.Name}, func(name string) object {
		return object{"domainId": c.name, "recordType": "A", "baseDomain": name, "value": "Server IP Address", "verified": true}
	}))
}
