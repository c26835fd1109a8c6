package pangolintest

import (
	"cmp"
	"encoding/json"
	"slices"
	"strings"
)

func parsePrivateEntries(document []byte) ([]entry, error) {
	var sections map[string]json.RawMessage
	err := json.Unmarshal(document, &sections)
	if err != nil {
		return nil, err
	}
	entries, err := entriesInOrder(sections["private-resources"])
	if err != nil {
		return nil, err
	}
	names := listOf(anyText())
	one := where(loose(fields{
		"name!": text(1, 255), "mode!": privateMode(), "destination!": text(1, unbounded), "alias": alias(), "enabled": boolean(),
		"tcp-ports": portList(), "udp-ports": portList(), "disable-icmp": boolean(),
		"full-domain": anyText(), "scheme": oneOf("http", "https").orNull(), "destination-port": positive(), "ssl": boolean(),
		"sites": names, "users": names, "machines": names, "labels": names,
		"roles": listOf(textThat(func(role string) bool { return role != adminRole }, "Admin role cannot be included in roles")),
	}), func(o map[string]any) string {
		e := object(o)
		return destinationComplaint(e.text("mode"), e.text("destination"), isHostName(e.text("alias")))
	})
	for _, e := range entries {
		err := one.check(e.object)
		if err != nil {
			return nil, err
		}
	}
	return entries, nil
}

func (s *store) applyPrivateEntries(entries []entry, fault Fault) error {
	for i, e := range entries {
		p, err := s.writePrivateRow(e, fault)
		if err != nil {
			return err
		}
		if fault == HalfBatch && i == len(entries)/2 {
			return failure("database is locked")
		}
		err = s.writePrivateGrants(p, e)
		if err != nil {
			return err
		}
		if s.Manner != Manner118 {
			p.Labels = s.storedLabels(e.texts("labels"))
			s.wrote()
		}
	}
	return nil
}

// writePrivateRow resets what the entry leaves out. For ports that means all of them.
func (s *store) writePrivateRow(e entry, fault Fault) (*PrivateResource, error) {
	p := PrivateResource{NiceID: e.niceID}
	existing := s.findPrivate(func(p PrivateResource) bool { return p.NiceID == e.niceID })
	if existing != nil {
		p = *existing
	}
	p.TCPPorts, p.UDPPorts = "*", "*"
	e.patch(map[string]any{
		"name": &p.Name, "mode": &p.Mode, "destination": &p.Destination, "tcp-ports": &p.TCPPorts, "udp-ports": &p.UDPPorts,
		"scheme": &p.Scheme, "destination-port": &p.DestinationPort,
	})
	p.Alias, p.FullDomain, p.DisableICMP = e.text("alias"), e.text("full-domain"), e.flag("disable-icmp")
	p.Enabled = s.Manner == Manner118 || e.notOff("enabled")
	p.SSL = e.flag("ssl") || s.Manner != Manner118 && p.Mode == "http" && e.notOff("ssl")
	p.forceHTTPPorts()
	p.Sites = slices.DeleteFunc(e.texts("sites"), func(niceID string) bool {
		id, _ := s.site(niceID)
		return id == 0
	})
	domainID, _ := s.domainOf(p.FullDomain)
	switch {
	case len(p.Sites) == 0:
		return nil, failure("No valid sites found for private resource %s in org %s", e.niceID, orgID)
	case existing == nil && fault == QuotaRefusal:
		return nil, failure("Private resource limit exceeded. Please upgrade your plan.")
	case p.Mode == "http" && p.FullDomain != "" && domainID == "":
		return nil, failure("Domain not found for full-domain: %s in org %s", p.FullDomain, orgID)
	case s.Manner != Manner118 && s.aliasTaken(p.Alias, p.ID):
		return nil, failure("Alias %s already in use by another site resource in org %s", p.Alias, orgID)
	}
	if existing == nil {
		p.ID = s.last.private.next()
		s.private = append(s.private, p)
		existing = &s.private[len(s.private)-1]
	}
	*existing = p
	s.wrote()
	return existing, nil
}

// writePrivateGrants skips an unknown name, and fails only if a list has no known one.
func (s *store) writePrivateGrants(p *PrivateResource, e entry) error {
	if s.Manner != Manner118 {
		s.Roles = union(s.Roles, e.texts("roles")) // an unknown role is created
	}
	var unknown string
	keepKnown := func(key string, known []string) []string {
		found := slices.DeleteFunc(e.texts(key), func(name string) bool { return !slices.Contains(known, name) })
		if len(found) == 0 {
			unknown = cmp.Or(unknown, strings.Join(e.texts(key), ", "))
		}
		return found
	}
	p.Roles, p.Users, p.Machines = keepKnown("roles", s.Roles), keepKnown("users", s.Users), keepKnown("machines", s.Machines)
	s.wrote()
	if unknown != "" {
		return failure("values() must be called with at least one value")
	}
	return nil
}
