package pangolintest

import (
	"cmp"
	"encoding/base64"
	"fmt"
	"slices"
	"strconv"
	"strings"
)

// failure is an error in Pangolin's words, which the reply has unchanged.
func failure(format string, args ...any) error { return fmt.Errorf(format, args...) }

// applyBlueprint has no transaction: what was written before an error stays.
func (s *store) applyBlueprint(c *call) reply {
	err := strict(fields{"blueprint!": anyText()}).check(c.body)
	if err != nil {
		return badRequest("%v", err)
	}
	err = s.applyDocument(c.body.text("blueprint"), c.fault)
	if err != nil {
		return badRequest("Failed to update database from config: Error: %v", err)
	}
	return created(nil)
}

func (s *store) applyDocument(encoded string, fault Fault) error {
	document, err := base64.StdEncoding.DecodeString(encoded)
	if err != nil {
		return err
	}
	s.blueprints = append(s.blueprints, string(document))
	entries, err := s.parseBlueprint(document)
	if err != nil {
		return err
	}
	count := len(s.resources)
	for i, e := range entries {
		if !s.Cloud {
			count = len(s.resources)
		}
		existing := s.byNiceID[e.niceID]
		if existing == nil && (fault == QuotaRefusal || s.Quota > 0 && count >= s.Quota) {
			return failure("Public resource limit exceeded. Please upgrade your plan.")
		}
		r, err := s.writeRow(existing, e)
		if err != nil {
			return err
		}
		steps := []func(*Resource, entry) error{s.writeLogin, s.writeTargets, s.writeRules, s.writeLabels}
		if existing == nil && s.Manner != Manner118 {
			steps[1], steps[2] = steps[2], steps[1] // after 1.18, rules are written before targets
		}
		if fault == HalfBatch && i == len(entries)/2 {
			steps[1] = func(*Resource, entry) error { return failure("database is locked") }
		}
		for _, step := range steps {
			err := step(r, e)
			if err != nil {
				return err
			}
		}
	}
	return nil
}

// writeRow creates the resource if r is nil. Whatever the entry leaves out is reset.
func (s *store) writeRow(r *Resource, e entry) (*Resource, error) {
	if r != nil && e.targetsOnly() {
		return r, nil
	}
	host := e.text("full-domain")
	if e.raw() {
		host = ""
	}
	err := s.checkEntry(r, e, host)
	if err != nil {
		return nil, err
	}
	fill := func(r *Resource) {
		r.Name, r.Mode = cmp.Or(e.text("name"), "Unnamed Resource"), cmp.Or(e.mode(), "http")
		r.FullDomain, r.ProxyPort = host, 0
		r.DomainID, r.Subdomain = s.domainOf(host)
		if e.raw() {
			r.ProxyPort = e.number("proxy-port")
		}
		r.Enabled, r.SSL = e.notOff("enabled"), e.notOff("ssl")
		r.SetHostHeader, r.TLSServerName, r.Headers = e.text("host-header"), e.text("tls-server-name"), e.headers("headers")
		r.SharedPolicyID = 0
		if s.Manner == Manner118 {
			kept := r.ApplyRules && !e.has("rules") // the one switch that 1.18 does not reset
			e.setSwitches(r)
			r.ApplyRules = r.ApplyRules || kept
		} else {
			r.ProxyProtocol, r.ProxyProtocolVersion = e.flag("proxy-protocol"), cmp.Or(e.number("proxy-protocol-version"), 1)
		}
	}
	if r != nil {
		s.write(r, func() { fill(r) })
		return r, nil
	}
	r = &Resource{NiceID: e.niceID, SSO: true, ProxyProtocolVersion: 1}
	fill(r)
	r.WhitelistEnabled = false // 1.18 forgets it on a create, so a whitelist alone leaves the host public
	s.insert(r)
	return r, nil
}

func (s *store) checkEntry(r *Resource, e entry, host string) error {
	policy := e.text("policy")
	if policy != "" {
		if !s.Paid {
			return failure(policiesArePaid)
		}
		return failure("Shared policy not found: %s in org %s", policy, orgID)
	}
	if host == "" {
		return nil
	}
	if s.Manner == Manner127 && !isHostName(strings.TrimPrefix(host, "*.")) {
		return failure("Validation error: Invalid full-domain: %s", host)
	}
	if s.Manner != Manner122 && s.hostTaken(host, r) {
		return failure("Resource already exists: %s in org %s", host, orgID)
	}
	if s.Manner != Manner118 && strings.HasPrefix(host, "*.") && !s.Paid {
		return failure(wildcardsArePaid)
	}
	id, _ := s.domainOf(host)
	if id == "" {
		return failure("Domain not found for full-domain: %s in org %s", host, orgID)
	}
	return nil
}

// setSwitches makes an entry with no auth block public.
func (e entry) setSwitches(r *Resource) {
	auth := e.child("auth")
	r.SSO, r.SkipToIdpID = auth.flag("sso-enabled"), auth.number("auto-login-idp")
	r.WhitelistEnabled, r.ApplyRules = len(auth.list("whitelist-users")) > 0, len(e.list("rules")) > 0
}

func (s *store) writeLogin(r *Resource, e entry) error {
	if e.targetsOnly() {
		return nil
	}
	if s.Manner != Manner118 {
		s.write(r, func() { e.setSwitches(r) })
	}
	auth := e.child("auth")
	var pincode, basicAuth string
	if auth.has("pincode") {
		pincode = strconv.Itoa(auth.number("pincode"))
	}
	basic := auth.child("basic-auth")
	if basic != nil {
		basicAuth = basic.text("user") + ":" + basic.text("password")
	}
	s.setSecret(r, r.password(), auth.text("password"))
	s.setSecret(r, r.pincode(), pincode)
	r.ExtendedCompatibility = basic != nil && basic.notOff("extendedCompatibility")
	s.setSecret(r, r.basicAuth(), basicAuth)
	if auth == nil {
		return nil // the lists stay, though switched off
	}

	err := s.writeNames(r, &r.Roles, "Role", auth.texts("sso-roles"), s.Roles)
	if err != nil {
		return err
	}
	err = s.writeNames(r, &r.Users, "User", auth.texts("sso-users"), s.Users)
	if err != nil {
		return err
	}
	emails := auth.texts("whitelist-users")
	if s.Manner == Manner118 { // there a blueprint can whitelist only the organisation's users
		return s.writeNames(r, &r.Whitelist, "User", emails, s.Users)
	}
	return s.writeNames(r, &r.Whitelist, "", emails, emails)
}

// writeNames adds the wanted names one by one, and only then removes the others.
func (s *store) writeNames(r *Resource, list *[]string, kind string, wanted, known []string) error {
	for _, name := range wanted {
		if !slices.Contains(known, name) {
			return failure("%s not found: %s in org %s", kind, name, orgID)
		}
		s.write(r, func() { *list = union(*list, []string{name}) })
	}
	unwanted := func(name string) bool { return !slices.Contains(wanted, name) }
	if slices.ContainsFunc(*list, unwanted) {
		s.write(r, func() { *list = slices.DeleteFunc(*list, unwanted) })
	}
	return nil
}

// writeRules matches by position, and so does a targets-only entry, which has none.
func (s *store) writeRules(r *Resource, e entry) error {
	actions := map[string]string{"allow": "ACCEPT", "deny": "DROP", "pass": "PASS"}
	wanted := e.list("rules")
	r.Rules = byPriority(r.Rules)
	for i, item := range wanted {
		given := asObject(item)
		rule := Rule{
			Action: actions[given.text("action")], Match: strings.ToUpper(given.text("match")), Value: given.text("value"),
			Priority: rulePriority(given, i), Enabled: true,
		}
		complaint := s.ruleComplaint(rule.Match, rule.Value)
		if complaint != "" {
			return failure("%s: %s", complaint, rule.Value)
		}
		s.write(r, func() {
			if i == len(r.Rules) {
				r.Rules = append(r.Rules, Rule{ID: s.last.rule.next(), Enabled: true})
			}
			rule.ID, rule.Enabled = r.Rules[i].ID, r.Rules[i].Enabled
			r.Rules[i] = rule
		})
	}
	for len(r.Rules) > len(wanted) {
		s.write(r, func() { r.Rules = slices.Delete(r.Rules, len(wanted), len(wanted)+1) })
	}
	return nil
}

func (s *store) writeLabels(r *Resource, e entry) error {
	if s.Manner == Manner118 || e.targetsOnly() {
		return nil
	}
	s.write(r, func() { r.Labels = s.storedLabels(e.texts("labels")) })
	return nil
}

// storedLabels returns the names in the letter case in which each was first stored.
func (s *store) storedLabels(names []string) []string {
	var labels []string
	for _, name := range names {
		_, stored := s.label(name)
		labels = union(labels, []string{stored})
	}
	return labels
}
