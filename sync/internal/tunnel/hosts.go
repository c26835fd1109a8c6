package tunnel

import (
	"slices"
	"strings"

	"github.com/pangolinsync/pangolin-sync/internal/reason"
	"github.com/pangolinsync/pangolin-sync/pangolin"
	"github.com/pangolinsync/pangolin-sync/plan"
)

// applyHosts makes the changes of hosts, apart from those that need a site or a
// domain that could not be made. Such a host is still closed, if that is asked for.
func (e *Executor) applyHosts(p *plan.Plan, hosts, prepared []*plan.Change) error {
	waiting := e.waitingFor(hosts, prepared)
	part := *p
	part.Changes = nil
	var origins []*plan.Change
	for _, change := range hosts {
		next, possible := *change, true
		if missing := waiting[change]; missing != "" {
			part.Report(notAttempted(change, missing)...)
			next, possible = closingPart(change)
		}
		if possible {
			part.Changes, origins = append(part.Changes, next), append(origins, change)
		}
	}

	before := slices.Clone(p.Hosts)
	err := e.ApplyHosts(&part, e.Setup.Live.Sites, e.Setup.Live.Domains)
	for i, origin := range origins {
		if waiting[origin] == "" {
			*origin = part.Changes[i]
		} else {
			keepPending(part.Hosts, before, origin)
		}
	}
	part.Changes = p.Changes
	*p = part
	return err
}

// waitingFor returns the changes that cannot be made, each with the key of what it lacks.
func (e *Executor) waitingFor(hosts, prepared []*plan.Change) map[*plan.Change]string {
	waiting := map[*plan.Change]string{}
	notCreatedIn := map[string]string{}
	for _, needed := range prepared {
		// An update leaves the site as usable as it was.
		if needed.Status == plan.Done || needed.Action == plan.Update {
			continue
		}
		for _, change := range hosts {
			if change.CloseOnly || change.After == nil || !e.needs(change.After, needed) {
				continue
			}
			waiting[change] = needed.Key
			if change.Action != plan.Update {
				notCreatedIn[change.Namespace] = needed.Key
			}
		}
	}
	// A host that was not created may be meant to take the place of one that is deleted.
	for _, change := range hosts {
		if change.Action == plan.Delete && notCreatedIn[change.Namespace] != "" {
			waiting[change] = notCreatedIn[change.Namespace]
		}
	}
	return waiting
}

func (e *Executor) needs(resource *plan.Resource, needed *plan.Change) bool {
	if needed.Kind == plan.KindSite {
		return usesSite(resource, needed.After.Identifier)
	}
	domain, _, _ := pangolin.DomainFor(e.Setup.Live.Domains, strings.TrimPrefix(resource.Key, "private:"))
	return domain.Name == needed.After.Identifier
}

// closingPart returns the part of an update that blocks or disables its resource.
func closingPart(c *plan.Change) (closing plan.Change, found bool) {
	if c.Action != plan.Update {
		return plan.Change{}, false
	}
	after := *c.Before
	after.Enabled = after.Enabled && c.After.Enabled
	after.Access.Blocked = after.Access.Blocked || c.After.Access.Blocked
	if after.Private != nil && !c.After.Enabled && len(after.Private.Sites) > 0 {
		after.ClosePrivate()
	}
	closing = *c
	closing.After, closing.CloseOnly = &after, true
	return closing, !plan.Equal(after, *c.Before)
}

// keepPending undoes what a closing part has recorded: its host is not in sync.
func keepPending(hosts, before []plan.Host, c *plan.Change) {
	isIt := func(host plan.Host) bool { return host.Key == c.Key && host.Namespace == c.Namespace }
	now, was := slices.IndexFunc(hosts, isIt), slices.IndexFunc(before, isIt)
	if now >= 0 && was >= 0 {
		hosts[now].State = before[was].State
	}
}

func notAttempted(c *plan.Change, missing string) (problems []plan.Problem) {
	sources := c.Sources
	if len(sources) == 0 {
		sources = []string{""}
	}
	for _, source := range sources {
		problems = append(problems, plan.Problem{
			Severity: plan.Error, Reason: reason.WriteFailed, Source: source, Key: c.Key, Namespace: c.Namespace,
			Message: string(c.Action) + " not attempted: it waits for " + missing + ", which was not created",
		})
	}
	return problems
}
