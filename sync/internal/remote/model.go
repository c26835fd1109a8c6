package remote

import (
	"cmp"
	"slices"
	"strconv"
	"strings"

	"github.com/pangolinsync/pangolin-sync/pangolin"
	"github.com/pangolinsync/pangolin-sync/plan"
)

func (r *Remote) liveOf(row *pangolin.Row) *plan.Live {
	kind := row.Kind()
	live := &plan.Live{
		ID: row.ID, Health: row.Health, Unsupported: kind != "http" && kind != "tcp" && kind != "udp",
		Resource: plan.ResourceAt(keyOf(row)),
	}
	live.Identifier, live.Name, live.Enabled = row.NiceID, row.Name, bool(row.Enabled)
	for _, label := range row.Labels {
		live.Labels = append(live.Labels, label.Name)
	}
	if kind == "http" {
		live.SSL, live.Access.SSO, live.Access.WhitelistEnabled = bool(row.SSL), bool(row.SSO), bool(row.Whitelist)
		for i, id := range SecretIDs(row) {
			if id != 0 {
				*live.Access.Secrets()[i] = &plan.Secret{}
			}
		}
	}
	live.Targets = make([]plan.Target, len(row.Targets))
	for i, t := range row.Targets {
		live.Targets[i] = plan.Target{Site: r.siteName(t.SiteID), Host: t.IP, Port: t.Port, Disabled: !bool(t.Enabled)}
	}
	plan.SortTargets(live.Targets)
	return live
}

// SecretIDs returns a row's secrets in the order of [plan.Access.Secrets].
func SecretIDs(row *pangolin.Row) [3]int {
	return [3]int{row.PasswordID, row.PincodeID, row.HeaderAuthID}
}

func (r *Remote) siteName(id int) string {
	if name, ok := r.siteNames[id]; ok {
		return name
	}
	return "#" + strconv.Itoa(id)
}

// shownInRow returns the part of a resource that a list row shows.
func shownInRow(full *plan.Resource) plan.Resource {
	shown := plan.ResourceAt(full.Key)
	shown.Identifier, shown.Name, shown.Enabled, shown.SSL = full.Identifier, full.Name, full.Enabled, full.SSL
	shown.Access.SSO, shown.Access.WhitelistEnabled = full.Access.SSO, full.Access.WhitelistEnabled
	for i, secret := range full.Access.Secrets() {
		if *secret != nil {
			*shown.Access.Secrets()[i] = &plan.Secret{}
		}
	}
	for _, t := range full.Targets {
		shown.Targets = append(shown.Targets, plan.Target{Site: t.Site, Host: t.Host, Port: t.Port, Disabled: t.Disabled})
	}
	plan.SortTargets(shown.Targets)
	return shown
}

// complete fills in what a list row lacks. Lists behind a switch that is off
// stay out of the model.
func complete(resource *plan.Resource, settings *pangolin.Resource, d *details) {
	resource.Identifier, resource.Name = settings.NiceID, settings.Name
	resource.Enabled, resource.StickySession = bool(settings.Enabled), bool(settings.StickySession)
	resource.Targets = make([]plan.Target, len(d.targets))
	for i, t := range d.targets {
		resource.Targets[i] = t.value
	}
	plan.SortTargets(resource.Targets)
	if !isHost(resource.Key) {
		if settings.ProxyProtocol {
			resource.ProxyProtocol = max(settings.ProxyProtocolVersion, 1)
		}
		return
	}
	resource.SSL, resource.HostHeader, resource.TLSServerName = bool(settings.SSL), settings.SetHostHeader, settings.TLSServerName
	resource.Headers = headersOf(settings.Headers)

	access := &resource.Access
	access.Blocked, access.SkipToIdP, access.PostAuthPath = bool(settings.BlockAccess), settings.SkipToIdPID, settings.PostAuthPath
	if access.SSO = bool(settings.SSO); access.SSO {
		access.Roles, access.Users = d.roles, d.users
	}
	if access.WhitelistEnabled = bool(settings.WhitelistEnabled); access.WhitelistEnabled {
		access.Whitelist = d.whitelist
	}
	if access.ApplyRules = bool(settings.ApplyRules); access.ApplyRules {
		for _, rule := range d.rules {
			access.Rules = append(access.Rules, rule.value)
		}
	}
}

func (d *details) setPolicy(policy *pangolin.Policy) {
	for _, role := range policy.Roles {
		if !role.Admin {
			d.roles = append(d.roles, role.Name)
		}
	}
	for _, user := range policy.Users {
		d.users = append(d.users, plan.User{ID: user.ID, Name: user.Username})
	}
	for _, email := range policy.Whitelist {
		d.whitelist = append(d.whitelist, email.Address)
	}
	for _, rule := range policy.Rules {
		d.rules = append(d.rules, stored[plan.Rule]{rule.ID, ruleOf(rule)})
	}
	slices.Sort(d.roles)
	slices.Sort(d.whitelist)
	slices.SortFunc(d.users, func(a, b plan.User) int { return cmp.Compare(a.ID, b.ID) })
	slices.SortFunc(d.rules, func(a, b stored[plan.Rule]) int { return cmp.Or(a.value.Priority-b.value.Priority, a.id-b.id) })
}

func ruleOf(rule pangolin.Rule) plan.Rule {
	action := plan.Pass
	switch rule.Action {
	case "ACCEPT":
		action = plan.Allow
	case "DROP":
		action = plan.Deny
	}
	return plan.Rule{Action: action, Match: strings.ToLower(rule.Match), Value: rule.Value, Priority: rule.Priority, Disabled: !bool(rule.Enabled)}
}

func apiRule(rule plan.Rule) pangolin.Rule {
	action := map[string]string{plan.Allow: "ACCEPT", plan.Pass: "PASS", plan.Deny: "DROP"}[rule.Action]
	return pangolin.Rule{Action: action, Match: strings.ToUpper(rule.Match), Value: rule.Value, Priority: rule.Priority, Enabled: true}
}

func headersOf(headers pangolin.Headers) (result []plan.Header) {
	for _, h := range headers {
		result = append(result, plan.Header(h))
	}
	slices.SortStableFunc(result, func(a, b plan.Header) int { return cmp.Compare(a.Name, b.Name) })
	return result
}

func apiHeaders(headers []plan.Header) (result pangolin.Headers) {
	for _, h := range headers {
		result = append(result, pangolin.Header(h))
	}
	return result
}

func (r *Remote) targetOf(t *pangolin.Target, host bool) plan.Target {
	target := plan.Target{Site: r.siteName(t.SiteID), Host: t.IP, Port: t.Port, Disabled: !bool(t.Enabled)}
	if host {
		target.Scheme = t.Method
		target.Route = plan.Route{Path: t.Path, Match: t.PathMatchType, Rewrite: t.RewritePath, RewriteType: t.RewritePathType, Priority: t.Priority}
	}
	if h := t.HealthCheck; h.Checked {
		target.Health = &plan.HealthCheck{
			Mode: h.Mode, Scheme: h.Scheme, Host: h.Hostname, Port: h.Port, Path: h.Path, Method: h.Method,
			Interval: h.Interval, UnhealthyInterval: h.UnhealthyInterval, Timeout: h.Timeout, Status: h.Status,
			FollowRedirects: bool(h.FollowRedirects), TLSServerName: h.TLSServerName, Headers: headersOf(h.Headers),
		}
	}
	return target
}

func (r *Remote) apiTarget(id int, t plan.Target) pangolin.Target {
	target := pangolin.Target{
		ID: id, SiteID: r.siteID(t.Site), IP: t.Host, Port: t.Port, Method: t.Scheme, Enabled: true,
		Path: t.Path, PathMatchType: t.Match, RewritePath: t.Rewrite, RewritePathType: t.RewriteType, Priority: t.Priority,
	}
	if h := t.Health; h != nil {
		target.HealthCheck = pangolin.HealthCheck{
			Checked: true, Mode: h.Mode, Scheme: h.Scheme, Hostname: h.Host, Port: h.Port, Path: h.Path, Method: h.Method,
			Interval: h.Interval, UnhealthyInterval: h.UnhealthyInterval, Timeout: h.Timeout, Status: h.Status,
			FollowRedirects: pangolin.Flag(h.FollowRedirects), TLSServerName: h.TLSServerName, Headers: apiHeaders(h.Headers),
		}
	}
	return target
}
