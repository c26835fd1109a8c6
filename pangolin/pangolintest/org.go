package pangolintest

import "slices"

func (s *store) listDomains(c *call) reply {
	return byOffset(s, c, "domains", s.Domains, func(d Domain) object {
		return object{
			"domainId": domainID(slices.Index(s.Domains, d)), "baseDomain": d.Name,
			"type": d.Type, "verified": !d.Unverified, "failed": false,
		}
	})
}

func (s *store) listSites(c *call) reply {
	return byPage(s, c, "sites", s.Sites, func(site Site) object {
		id, _ := s.site(site.NiceID)
		row := object{
			"siteId": id, "niceId": site.NiceID, "name": site.NiceID, "type": site.Type,
			"exitNodeEndpoint": orNull(site.Endpoint), "status": "approved",
		}
		if s.Manner != Manner118 {
			row["labels"] = []object{}
		}
		if s.Manner == Manner127 {
			row["agent"] = nil
		}
		if site.Type != "local" { // a local site has no such key at all
			row["online"] = !site.Offline
		}
		return row
	})
}

func (s *store) listRoles(c *call) reply { return byPage(s, c, "roles", s.Roles, s.roleView) }

func (s *store) listUsers(c *call) reply {
	return byPage(s, c, "users", s.Users, func(email string) object {
		// Only here is the key id, and not userId.
		return object{"id": s.userID(email), "email": email, "username": email, "name": nil, "type": "internal", "idpName": nil}
	})
}

func (s *store) roleView(name string) object {
	return object{"roleId": s.roleID(name), "name": name, "isAdmin": orNull(name == adminRole)}
}

func (s *store) userView(email string) object {
	return object{"userId": s.userID(email), "email": email, "username": email, "type": "internal", "idpName": nil}
}

// rolesByID also fails for an id given twice, since Pangolin compares counts.
func (s *store) rolesByID(ids []any) (names []string, known bool) {
	for _, name := range s.Roles {
		if slices.Contains(ids, any(float64(s.roleID(name)))) {
			names = append(names, name)
		}
	}
	return names, len(names) == len(ids)
}

func (s *store) usersByID(ids []any) (emails []string, known bool) {
	for _, email := range s.Users {
		if slices.Contains(ids, any(s.userID(email))) {
			emails = append(emails, email)
		}
	}
	return emails, len(emails) == len(ids)
}
