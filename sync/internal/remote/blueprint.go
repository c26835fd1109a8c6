package remote

import (
	"encoding/json"
	"strings"

	"github.com/pangolinsync/pangolin-sync/pangolin"
	"github.com/pangolinsync/pangolin-sync/plan"
)

// batchSize trades speed for the server's attention: while it applies a
// blueprint it answers nothing else, not even live traffic's access checks.
const batchSize = 25

// creation is a change that makes a resource.
type creation struct {
	*plan.Change
	entry pangolin.Entry
	size  int
	// staged is set when the blueprint cannot say it all. The resource then
	// starts disabled, and is opened once field calls have finished it.
	staged bool
}

func newCreation(change *plan.Change, owner string) *creation {
	r := change.After
	protocol, port := plan.SplitKey(r.Key)
	c := &creation{Change: change, entry: pangolin.Entry{
		Name: r.Name, Protocol: protocol, ProxyPort: port, Enabled: r.Enabled, Labels: plan.Labels(owner),
	}}
	basic := plan.Access{Dashboard: r.Access.Dashboard, SSO: r.Access.SSO, Roles: r.Access.Roles}
	// A port is always staged: only a field call says if raw resources are on.
	c.staged = port != 0 || r.StickySession || len(r.Headers) > 0 || !plan.Equal(r.Access, basic)
	if port == 0 {
		c.entry.FullDomain, c.entry.SSL, c.entry.HostHeader, c.entry.TLSServerName = r.Key, &r.SSL, r.HostHeader, r.TLSServerName
		c.entry.Auth = &pangolin.EntryAuth{SSO: r.Access.SSO, Roles: r.Access.Roles}
	}
	c.size = len(r.Identifier) + jsonSize(c.entry) + 16
	for _, t := range r.Targets {
		target, whole := entryTarget(t)
		size := jsonSize(target) + 1
		if c.size+size > pangolin.MaxBlueprintSize {
			c.staged = true
			break
		}
		c.size += size
		c.staged = c.staged || !whole
		c.entry.Targets = append(c.entry.Targets, target)
	}
	if c.staged {
		c.entry.Enabled = false
		if c.entry.Auth != nil {
			c.entry.Auth.SSO = true
		}
	}
	return c
}

func jsonSize(v any) int {
	data, _ := json.Marshal(v) // entries are plain data
	return len(data)
}

// entryTarget also reports whether the entry has all of the target.
func entryTarget(t plan.Target) (target pangolin.EntryTarget, whole bool) {
	target = pangolin.EntryTarget{
		Site: t.Site, Method: t.Scheme, Hostname: t.Host, Port: t.Port,
		Path: t.Path, PathMatch: t.Match, RewritePath: t.Rewrite, RewriteMatch: t.RewriteType, Priority: t.Priority,
	}
	h := t.Health
	if h == nil || len(h.Headers) > 0 || h.TLSServerName != "" {
		return target, h == nil
	}
	target.HealthCheck = &pangolin.EntryHealth{
		Mode: h.Mode, Scheme: h.Scheme, Hostname: h.Host, Port: h.Port, Path: h.Path, Method: h.Method,
		Interval: h.Interval, UnhealthyInterval: h.UnhealthyInterval, Timeout: h.Timeout, Status: h.Status, FollowRedirects: h.FollowRedirects,
	}
	return target, true
}

// batches packs creations into blueprints. A wildcard goes alone, as most
// servers refuse it and would spoil its batch.
func batches(creations []*creation) (all [][]*creation) {
	var batch []*creation
	size := 0
	for _, c := range creations {
		if strings.HasPrefix(c.Key, "*") {
			all = append(all, []*creation{c})
			continue
		}
		if len(batch) == batchSize || len(batch) > 0 && size+c.size > pangolin.MaxBlueprintSize {
			all, batch, size = append(all, batch), nil, 0
		}
		batch, size = append(batch, c), size+c.size
	}
	if len(batch) > 0 {
		all = append(all, batch)
	}
	return all
}
