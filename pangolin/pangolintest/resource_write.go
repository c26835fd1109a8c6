package pangolintest

import (
	"encoding/json"
	"net/http"
	"strings"
)

const (
	dashboardHost = "pangolin.example.com"
	lastIDP       = 999 // the identity providers 1 to 999 exist

	// A client can tell these refusals from others only by their words.
	wildcardsArePaid = "Wildcard subdomains are not supported on your current plan."
	policiesArePaid  = "Resource policies are not supported on your current plan."
)

func (s *store) resourceSchema(r *Resource) schema {
	f := fields{"name": text(1, 255), "niceId": text(1, 255), "enabled": boolean(), "stickySession": boolean()}
	if s.Manner != Manner118 {
		f["resourcePolicyId"] = anyInteger().orNull()
	}
	if r.raw() {
		f["proxyPort"] = where(port(), func(float64) string { return unless(!s.NoRawResources, "Cannot update proxyPort") })
		f["proxyProtocol"] = boolean()
		f["proxyProtocolVersion"] = positive()
		return notEmpty(strict(f))
	}
	for _, key := range []string{"ssl", "sso", "blockAccess", "emailWhitelistEnabled", "applyRules"} {
		f[key] = boolean()
	}
	f["niceId"] = where(text(1, 255), func(id string) string { return unless(isNiceID(id), "Invalid niceId") })
	f["domainId"] = anyText()
	f["subdomain"] = textThat(isSubdomain, "Invalid subdomain").orNull()
	f["tlsServerName"] = textThat(isHostNameOrEmpty, "Invalid TLS Server Name").orNull()
	f["setHostHeader"] = textThat(isHostNameOrEmpty, "Invalid custom Host Header value").orNull()
	f["skipToIdpId"] = positive().orNull()
	f["postAuthPath"] = anyText().orNull()
	f["headers"] = listOf(strict(fields{
		"name!":  textThat(isHeaderName, "Invalid header name"),
		"value!": textThat(isHeaderValue, "Invalid header value"),
	})).orNull()
	f["maintenanceModeEnabled"], f["maintenanceModeType"] = boolean(), oneOf("forced", "automatic")
	f["maintenanceTitle"], f["maintenanceMessage"] = text(0, 255).orNull(), text(0, 2000).orNull()
	if s.Manner == Manner127 {
		f["requestHeaders"], f["responseHeaders"] = f["headers"], f["headers"]
		f["loadBalancingStrategy"] = oneOf("wrr", "p2c", "hrw", "leasttime")
	}
	return notEmpty(strict(f))
}

func onlyMaintenance(body object) bool {
	for key := range body {
		if !strings.HasPrefix(key, "maintenance") {
			return false
		}
	}
	return true
}

func (s *store) updateResource(c *call) reply {
	r, body := c.resource, c.body
	err := s.resourceSchema(r).check(body)
	if err != nil {
		return badRequest("%v", err)
	}
	policy := body.number("resourcePolicyId")
	if policy != 0 && !s.Paid {
		return refuse(http.StatusForbidden, policiesArePaid)
	}
	if r.MTLS && !body.notOff("ssl") {
		return badRequest("SSL cannot be disabled while mTLS is enabled")
	}
	if s.Manner == Manner127 && !body.has("resourcePolicyId") {
		policy = r.SharedPolicyID
	}
	if policy != r.SharedPolicyID && r.SharedPolicyID != 0 {
		// Up to 1.22, leaving the key out counts as a change of policy, although the policy stays.
		s.write(r, r.eraseOverrides)
	}
	other := s.byNiceID[body.text("niceId")]
	if other != nil && other != r {
		return refuse(http.StatusConflict, "A resource with niceId %q already exists", other.NiceID)
	}
	host, answer := s.requestedHost(r, body)
	if answer.refused() {
		return answer
	}

	if s.Manner == Manner118 && !s.Paid && onlyMaintenance(body) {
		return internalError() // its query has nothing left to set
	}

	// On 1.22 the login's switches are another table's row, and are written first.
	login := map[string]any{
		"sso": &r.SSO, "emailWhitelistEnabled": &r.WhitelistEnabled, "applyRules": &r.ApplyRules, "skipToIdpId": &r.SkipToIdpID,
	}
	if host != r.FullDomain {
		s.write(r, func() { r.FullDomain = host })
	}
	if body.number("skipToIdpId") > lastIDP {
		return internalError() // only the database's foreign key checks it
	}
	if s.Manner != Manner118 && body.hasAny(login) {
		s.write(r, func() { body.patch(login) })
	}
	s.write(r, func() {
		body.patch(login)
		body.patch(map[string]any{
			"name": &r.Name, "niceId": &r.NiceID, "enabled": &r.Enabled, "ssl": &r.SSL, "blockAccess": &r.BlockAccess,
			"domainId": &r.DomainID, "subdomain": &r.Subdomain, "resourcePolicyId": &r.SharedPolicyID,
			"stickySession": &r.StickySession, "tlsServerName": &r.TLSServerName, "setHostHeader": &r.SetHostHeader,
			"headers": &r.Headers, "postAuthPath": &r.PostAuthPath,
			"proxyPort": &r.ProxyPort, "proxyProtocol": &r.ProxyProtocol, "proxyProtocolVersion": &r.ProxyProtocolVersion,
		})
		body.patch(map[string]any{"responseHeaders": &r.ResponseHeaders, "loadBalancingStrategy": &r.LoadBalancing})
		if body.has("requestHeaders") {
			r.Headers = append(body.headers("headers"), body.headers("requestHeaders")...)
		}
		if s.Paid { // other servers drop these without an error
			body.patch(map[string]any{
				"maintenanceModeEnabled": &r.Maintenance, "maintenanceModeType": &r.MaintenanceType,
				"maintenanceTitle": &r.MaintenanceTitle, "maintenanceMessage": &r.MaintenanceMessage,
			})
		}
		d, moved := s.domain(body.text("domainId"))
		if moved && host == d.Name {
			r.Subdomain = ""
		}
	})
	view := s.resourceView(r)
	for key, value := range view {
		headers, isHeaders := value.([]Header)
		if isHeaders {
			view[key] = headersAsText(headers)
		}
	}
	return ok(view)
}

// requestedHost is the host that an update gives r. A subdomain without a
// domainId moves nothing, and a domainId without a subdomain means the apex.
func (s *store) requestedHost(r *Resource, body object) (string, reply) {
	id, subdomain := body.text("domainId"), body.text("subdomain")
	if strings.Contains(subdomain, "*") && !s.Paid {
		return "", refuse(http.StatusForbidden, wildcardsArePaid)
	}
	if id == "" {
		return r.FullDomain, reply{}
	}
	d, found := s.domain(id)
	switch {
	case !found:
		return "", badRequest("Domain with ID %s not found", id)
	case d.Unverified:
		return "", badRequest("Domain with ID %s is not verified", id)
	case d.Type == "wildcard" && body["subdomain"] == "":
		return "", badRequest("Validation error: Invalid subdomain format")
	case d.Type == "cname":
		subdomain = ""
	}
	host := strings.ToLower(joinHost(subdomain, d.Name))
	_, parent, _ := strings.Cut(host, ".")
	switch {
	case s.Manner != Manner122 && s.hostTaken(host, r):
		return "", refuse(http.StatusConflict, "Resource with that domain already exists")
	case host != "*."+parent && s.hostTaken("*."+parent, r):
		return "", refuse(http.StatusConflict, "Domain %s conflicts with a wildcard resource", host)
	case host == dashboardHost:
		return "", refuse(http.StatusConflict, "Domain %s is the dashboard domain", host)
	}
	return host, reply{}
}

func (r *Resource) eraseOverrides() {
	for _, sec := range r.secrets() {
		sec.clear()
	}
	r.Roles, r.Users, r.Whitelist, r.Rules = nil, nil, nil, nil
}

func (s *store) deleteResource(c *call) reply {
	s.remove(c.resource)
	return ok(nil)
}

// headersAsText is how the reply to a write has them: JSON inside a string.
func headersAsText(headers []Header) any {
	if headers == nil {
		return nil
	}
	encoded, _ := json.Marshal(headers) // strings always encode
	return string(encoded)
}
