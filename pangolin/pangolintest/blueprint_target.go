package pangolintest

import (
	"cmp"
	"slices"
)

// writeTargets matches by position, so a field that the entry leaves out keeps
// the value of the old target in that position.
func (s *store) writeTargets(r *Resource, e entry) error {
	wanted := e.list("targets")
	existing := len(r.Targets)
	for i, item := range wanted {
		given := asObject(item)
		if given == nil {
			continue
		}
		if s.Manner == Manner127 && !isSafePath(given.text("path")) {
			return failure("Validation error: Invalid path")
		}
		site := given.text("site")
		if site == "" {
			return failure("Target site is required")
		}
		id, _ := s.site(site)
		if id == 0 {
			return failure("Site not found: %s in org %s", site, orgID)
		}
		s.write(r, func() {
			if i >= existing {
				r.Targets = append(r.Targets, s.newBlueprintTarget())
				i = len(r.Targets) - 1
			}
			r.Targets[i].applyBlueprint(given, s.Manner)
			if i < existing && e.targetsOnly() {
				r.Targets[i].Method = "" // the server keeps it only if the entry has the protocol http
			}
		})
	}
	for ; existing > len(wanted); existing-- {
		s.write(r, func() { r.Targets = slices.Delete(r.Targets, len(wanted), len(wanted)+1) })
	}
	return nil
}

// newBlueprintTarget has the database's defaults, where a field call leaves nulls.
func (s *store) newBlueprintTarget() Target {
	return Target{ID: s.last.target.next(), Health: "unknown", HealthCheck: HealthCheck{
		Mode: "http", Method: "GET", FollowRedirects: new(true),
		Interval: 30, UnhealthyInterval: 30, Timeout: 5, HealthyThreshold: 1, UnhealthyThreshold: 1,
	}}
}

func (t *Target) applyBlueprint(given object, manner Manner) {
	t.Site, t.IP, t.Port, t.Method = given.text("site"), given.text("hostname"), given.number("port"), given.text("method")
	t.Enabled, t.Priority = given.notOff("enabled"), cmp.Or(given.number("priority"), defaultPriority)
	given.patch(map[string]any{"path": &t.Path, "path-match": &t.PathMatchType, "rewrite-match": &t.RewritePathType})
	// An empty rewrite-path counts as none given, so a rewrite cannot be cleared.
	rewrite := given.text("rewrite-path")
	if rewrite != "" || given.text("rewrite-match") == "stripPrefix" {
		t.RewritePath, t.EmptyRewrite = cmp.Or(rewrite, "/"), false
	}

	probe, check := given.child("healthcheck"), &t.HealthCheck
	check.Enabled, check.Headers = probe != nil && probe.notOff("enabled"), probe.headers("headers")
	if probe == nil {
		return
	}
	if manner != Manner118 {
		check.Path = "/"
	}
	check.Mode, check.FollowRedirects = "http", new(true)
	check.Interval, check.UnhealthyInterval, check.Timeout = 30, 30, 5
	check.HealthyThreshold, check.UnhealthyThreshold = 1, 1
	probe.patch(map[string]any{
		"hostname": &check.Hostname, "port": &check.Port, "path": &check.Path, "scheme": &check.Scheme,
		"mode": &check.Mode, "method": &check.Method, "status": &check.Status, "follow-redirects": &check.FollowRedirects,
		"interval": &check.Interval, "unhealthy-interval": &check.UnhealthyInterval, "timeout": &check.Timeout,
		"healthy-threshold": &check.HealthyThreshold, "unhealthy-threshold": &check.UnhealthyThreshold,
	})
}
