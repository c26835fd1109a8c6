package pangolintest

import (
	"cmp"
	"slices"
	"strings"
)

func (s *store) listResources(c *call) reply {
	query := strings.ToLower(c.query.Get("query"))
	var found []*Resource
	for _, r := range s.resources {
		if query == "" || strings.Contains(strings.ToLower(r.Name+"\n"+r.NiceID+"\n"+r.FullDomain), query) {
			found = append(found, r)
		}
	}
	// Pangolin sorts by name alone, so its rows can move between pages. See ShiftedPage.
	slices.SortFunc(found, func(a, b *Resource) int { return cmp.Or(cmp.Compare(a.Name, b.Name), a.ID-b.ID) })
	return byPage(s, c, "resources", found, s.resourceRow)
}

func (s *store) getResource(c *call) reply { return ok(s.resourceView(c.resource)) }

// resourceBasics are the fields that a list row and a single resource share.
func (s *store) resourceBasics(r *Resource) object {
	view := object{
		"resourceId": r.ID, "niceId": r.NiceID, "name": r.Name, "enabled": r.Enabled, "ssl": r.SSL, "sso": r.SSO,
		"fullDomain": orNull(r.FullDomain), "domainId": orNull(r.DomainID), "proxyPort": orNull(r.ProxyPort),
		"wildcard": strings.HasPrefix(r.FullDomain, "*."), "health": r.health(s.Manner),
	}
	switch {
	case s.Manner != Manner118:
		return view.with(object{"mode": r.Mode})
	case r.raw():
		return view.with(object{"http": false, "protocol": r.Mode})
	default:
		return view.with(object{"http": true, "protocol": "tcp"})
	}
}

func (s *store) resourceRow(r *Resource) object {
	row := s.resourceBasics(r).with(object{
		"whitelist":  r.WhitelistEnabled,
		"passwordId": orNull(r.PasswordID), "pincodeId": orNull(r.PincodeID), "headerAuthId": orNull(r.BasicAuthID),
		"targets": rows(r.Targets, func(t Target) object {
			id, site := s.site(t.Site)
			return object{
				"targetId": t.ID, "resourceId": r.ID, "ip": t.IP, "port": t.Port, "enabled": t.Enabled,
				"hcEnabled": t.HealthCheck.Enabled, "healthStatus": t.Health,
				"siteId": id, "siteName": t.Site, "siteNiceId": t.Site, "siteOnline": !site.Offline, "siteType": site.Type,
			}
		}),
	})
	if s.Manner == Manner118 {
		return row
	}
	if s.Manner == Manner127 {
		row["mtls"] = r.MTLS
	}
	return row.with(object{
		"sso": bit(r.SSO), "whitelist": bit(r.WhitelistEnabled),
		"labels": rows(r.Labels, func(name string) object {
			id, stored := s.label(name)
			return object{"labelId": id, "name": stored, "color": "#b4b4b4", "resourceId": r.ID}
		}),
	})
}

func (s *store) resourceView(r *Resource) object {
	view := s.resourceBasics(r).with(object{
		"orgId": orgID, "subdomain": orNull(r.Subdomain),
		"blockAccess": r.BlockAccess, "emailWhitelistEnabled": r.WhitelistEnabled, "applyRules": r.ApplyRules,
		"skipToIdpId": orNull(r.SkipToIdpID), "postAuthPath": orNull(r.PostAuthPath),
		"stickySession": r.StickySession, "headers": slices.Clone(r.Headers),
		"tlsServerName": orNull(r.TLSServerName), "setHostHeader": orNull(r.SetHostHeader),
		"proxyProtocol": r.ProxyProtocol, "proxyProtocolVersion": r.ProxyProtocolVersion,
		"maintenanceModeEnabled": r.Maintenance, "maintenanceModeType": cmp.Or(r.MaintenanceType, "forced"),
		"maintenanceTitle": orNull(r.MaintenanceTitle), "maintenanceMessage": orNull(r.MaintenanceMessage),
	})
	if s.Manner == Manner118 {
		return view
	}
	if s.Manner == Manner127 {
		delete(view, "headers")
		view.with(object{
			"requestHeaders": slices.Clone(r.Headers), "responseHeaders": slices.Clone(r.ResponseHeaders),
			"loadBalancingStrategy": cmp.Or(r.LoadBalancing, "wrr"), "mtlsEnabled": r.MTLS,
			"forwardIdentityHeaders": true, "matchBaseDomain": false,
		})
	}
	return view.with(object{"resourcePolicyId": orNull(r.SharedPolicyID), "defaultResourcePolicyId": r.policyID()})
}

func (r *Resource) health(manner Manner) string {
	seen := map[string]bool{}
	for _, t := range r.Targets {
		seen[t.Health] = true
	}
	switch {
	case seen["unhealthy"] && (seen["healthy"] || seen["unknown"] && manner == Manner118):
		return "degraded"
	case seen["unhealthy"]:
		return "unhealthy"
	case seen["healthy"]:
		return "healthy"
	}
	return "unknown"
}

func bit(b bool) int {
	if b {
		return 1
	}
	return 0
}
