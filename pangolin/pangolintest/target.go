package pangolintest

import (
	"cmp"
	"slices"
	"strings"
)

const defaultPriority = 100

func pathMatchType() schema   { return oneOf("exact", "prefix", "regex").orNull() }
func rewritePathType() schema { return oneOf("exact", "prefix", "regex", "stripPrefix").orNull() }

// targetFields are those that a create and an update share.
func targetFields() fields {
	f := fields{
		"siteId!": positive(), "ip!": textThat(isTargetAddress, "Invalid input"), "enabled": boolean(),
		"pathMatchType": pathMatchType(), "rewritePathType": rewritePathType(),
		"hcPath": text(1, unbounded).orNull(), "hcMethod": text(1, unbounded).orNull(),
		"hcFollowRedirects": boolean().orNull(), "hcStatus": anyInteger().orNull(),
		"hcHeaders": listOf(strict(fields{"name!": anyText(), "value!": anyText()})).orNull(),
	}
	for _, key := range []string{"path", "rewritePath", "hcScheme", "hcMode", "hcHostname", "hcTlsServerName"} {
		f[key] = anyText().orNull()
	}
	for _, key := range []string{"hcPort", "hcInterval", "hcUnhealthyInterval", "hcTimeout", "hcHealthyThreshold", "hcUnhealthyThreshold"} {
		f[key] = positive().orNull()
	}
	return f
}

func (s *store) listTargets(c *call) reply {
	return byOffset(s, c, "targets", c.resource.Targets, func(t Target) object { return s.targetView(c.resource, t) })
}

func (s *store) createTarget(c *call) reply {
	f := targetFields()
	f["port!"], f["method"], f["hcEnabled"], f["priority"] = port(), anyText().orNull(), boolean(), integer(1, 1000).orNull()
	err := strict(f).check(c.body)
	if err != nil {
		return badRequest("%v", err)
	}
	t := Target{Enabled: true, Health: "unknown"}
	answer := s.patchTarget(&t, c.body)
	if answer.refused() {
		return answer
	}
	_, site := s.site(t.Site)
	if site.Type == "wireguard" && !isIP(t.IP) {
		return badRequest("Target IP is not within the site subnet")
	}
	if t.HealthCheck.Enabled {
		t.Health = "unhealthy" // until Newt reports, which on another site is never
	}
	t.ID = s.last.target.next()
	s.write(c.resource, func() { c.resource.Targets = append(c.resource.Targets, t) })
	return created(s.writtenTarget(c.resource, t))
}

func (s *store) updateTarget(c *call) reply {
	f := targetFields()
	f["port"], f["method"], f["hcEnabled"], f["priority"] = port(), text(1, 10).orNull(), boolean().orNull(), integer(1, 1000)
	err := strict(f).check(c.body)
	if err != nil {
		return badRequest("%v", err)
	}
	stored := &c.resource.Targets[slices.IndexFunc(c.resource.Targets, func(t Target) bool { return t.ID == c.id })]
	t := *stored
	answer := s.patchTarget(&t, c.body)
	if answer.refused() {
		return answer
	}
	if c.body.null("pathMatchType") {
		t.RewritePath, t.RewritePathType, t.EmptyRewrite = "", "", false
	}
	// Unlike all other fields, these two are lost unless they are sent again.
	t.HealthCheck.Enabled, t.HealthCheck.Headers = c.body.flag("hcEnabled"), c.body.headers("hcHeaders")

	_, site := s.site(t.Site)
	switch {
	case site.Type != "newt", c.body.has("hcEnabled") && !t.HealthCheck.Enabled:
		t.Health = "unknown"
	case t.HealthCheck.Enabled && !stored.HealthCheck.Enabled:
		t.Health = "unhealthy"
	}
	s.write(c.resource, func() { *stored = t })
	return ok(s.writtenTarget(c.resource, t))
}

func (s *store) deleteTarget(c *call) reply {
	r := c.resource
	s.write(r, func() { r.Targets = slices.DeleteFunc(r.Targets, func(t Target) bool { return t.ID == c.id }) })
	return ok(nil)
}

func (s *store) patchTarget(t *Target, body object) reply {
	siteID := body.number("siteId")
	site, found := s.siteByID(siteID)
	if !found {
		return notFound("Site", siteID)
	}
	t.Site = site.NiceID
	check := &t.HealthCheck
	body.patch(map[string]any{
		"ip": &t.IP, "port": &t.Port, "method": &t.Method, "enabled": &t.Enabled, "priority": &t.Priority,
		"path": &t.Path, "pathMatchType": &t.PathMatchType, "rewritePath": &t.RewritePath, "rewritePathType": &t.RewritePathType,
		"hcEnabled": &check.Enabled, "hcMode": &check.Mode, "hcScheme": &check.Scheme, "hcHostname": &check.Hostname,
		"hcPort": &check.Port, "hcPath": &check.Path, "hcMethod": &check.Method, "hcHeaders": &check.Headers,
		"hcTlsServerName": &check.TLSServerName, "hcFollowRedirects": &check.FollowRedirects, "hcStatus": &check.Status,
		"hcInterval": &check.Interval, "hcUnhealthyInterval": &check.UnhealthyInterval, "hcTimeout": &check.Timeout,
		"hcHealthyThreshold": &check.HealthyThreshold, "hcUnhealthyThreshold": &check.UnhealthyThreshold,
	})
	t.Priority = cmp.Or(t.Priority, defaultPriority)
	if body.has("rewritePath") {
		t.EmptyRewrite = body["rewritePath"] == ""
	}
	if s.Manner == Manner127 && !isSafePath(t.Path) {
		return badRequest("Validation error: Invalid path")
	}
	if s.Manner != Manner118 && check.Enabled && strings.TrimSpace(check.Hostname) == "" {
		return badRequest("hcHostname is required when hcEnabled is true")
	}
	return reply{}
}

func (s *store) targetView(r *Resource, t Target) object {
	siteID, site := s.site(t.Site)
	check := t.HealthCheck
	view := object{
		"targetId": t.ID, "resourceId": r.ID, "siteId": siteID, "siteName": t.Site, "siteType": site.Type,
		"ip": t.IP, "port": t.Port, "method": orNull(t.Method), "enabled": t.Enabled, "priority": t.Priority,
		"path": orNull(t.Path), "pathMatchType": orNull(t.PathMatchType),
		"rewritePath": orNull(t.RewritePath), "rewritePathType": orNull(t.RewritePathType),
		"hcEnabled": check.Enabled, "hcHealth": t.Health, "hcMode": orNull(check.Mode), "hcScheme": orNull(check.Scheme),
		"hcHostname": orNull(check.Hostname), "hcPort": orNull(check.Port), "hcPath": orNull(check.Path),
		"hcMethod": orNull(check.Method), "hcHeaders": check.Headers, "hcTlsServerName": orNull(check.TLSServerName),
		"hcFollowRedirects": check.FollowRedirects, "hcStatus": orNull(check.Status), "hcTimeout": orNull(check.Timeout),
		"hcInterval": orNull(check.Interval), "hcUnhealthyInterval": orNull(check.UnhealthyInterval),
		"hcHealthyThreshold": orNull(check.HealthyThreshold), "hcUnhealthyThreshold": orNull(check.UnhealthyThreshold),
	}
	if t.EmptyRewrite && t.RewritePath == "" {
		view["rewritePath"] = ""
	}
	return view
}

func (s *store) writtenTarget(r *Resource, t Target) object {
	view := s.targetView(r, t).with(object{"hcHeaders": headersAsText(t.HealthCheck.Headers)})
	delete(view, "siteName")
	delete(view, "siteType")
	return view
}
