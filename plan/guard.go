package plan

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/pangolinsync/pangolin-sync/internal/precedence"
	"github.com/pangolinsync/pangolin-sync/internal/reason"
)

// guard withholds the deletes that look like accidents, and then the changes
// that depend on them. A replace counts as a delete.
func (m *Matching) guard() {
	namespaceOf := make(map[Ref]string, len(m.marks))
	for l, mark := range m.marks {
		namespaceOf[l.Ref()] = mark.namespace
	}
	for i := range m.changes {
		if c := &m.changes[i]; c.leavesSharedHost() {
			namespaceOf[c.Ref()] = c.Namespace
		}
	}
	all := m.reasonToKeepAll()
	// Repeat, because each newly held host can make more changes unsafe.
	for left := -1; left != len(m.changes); {
		left = len(m.changes)
		suspect := m.namespacesWithLikelyTypos()
		m.withhold(reason.DeleteWithheld, func(c *Change) string {
			if why := cmp.Or(all, suspect[namespaceOf[c.Ref()]]); why != "" && c.deletes() {
				return fmt.Sprintf("not %sd: %s", c.Action, why)
			}
			return ""
		})
		m.withholdBlocked()
	}
	m.reportShared()
}

func (c *Change) deletes() bool {
	return c.Action == Delete || c.Action == Replace || c.leavesSharedHost()
}

// leavesSharedHost reports whether a change removes the targets of a source that is gone.
func (c *Change) leavesSharedHost() bool { return c.Action == Update && len(c.Sources) == 0 }

// reasonToKeepAll says why the run must delete nothing. It is empty if deletes may go on.
func (m *Matching) reasonToKeepAll() string {
	deletes := 0
	for i := range m.changes {
		if m.changes[i].deletes() {
			deletes++
		}
	}
	wrongCluster := m.policy.WrongCluster
	if m.policy.NoSign {
		wrongCluster = "the cluster shows no source and no IngressClass for pangolin-sync"
	}
	if wrongCluster != "" && !m.policy.MaxDeletes.given {
		return fmt.Sprintf("%s; check the context, or confirm with --max-deletes %d", wrongCluster, deletes)
	}
	if limit := m.policy.MaxDeletes.of(m.owned); deletes > limit {
		return fmt.Sprintf("deleting %d of this owner's %d resources exceeds the limit of %d; if that is meant, pass --max-deletes %d",
			deletes, m.owned, limit, deletes)
	}
	return ""
}

// leaving returns the resources that the plan changes or deletes.
func (m *Matching) leaving() map[Ref]bool {
	refs := map[Ref]bool{}
	for _, changes := range [][]Change{m.changes, m.duplicateDeletions()} {
		for i := range changes {
			refs[changes[i].Ref()] = true
		}
	}
	return refs
}

func describeStray(l *Live) string {
	return fmt.Sprintf("resource %d (%q) was moved here from a host whose source has an error; fix that source, or move the resource back in the dashboard", l.ID, l.Name)
}

// reportShared warns of hosts that also have the resource of another host. That
// resource takes requests, and may decide who is admitted.
func (m *Matching) reportShared() {
	leaving := m.leaving()
	for _, host := range m.hosts {
		if host.Wanted == nil {
			continue
		}
		for _, l := range m.contests[host.Key].strays {
			if leaving[l.Ref()] {
				continue
			}
			for _, problem := range errorsOn(host, reason.HostShared, describeStray(l)) {
				problem.Severity = Warning
				m.problems = append(m.problems, problem)
			}
		}
	}
}

// withholdBlocked holds each host that must wait for a resource which is not going to leave.
func (m *Matching) withholdBlocked() {
	leaving := m.leaving()
	m.withhold(reason.HostInUse, func(c *Change) string {
		if c.Action == Delete || c.leavesSharedHost() {
			return ""
		}
		for _, l := range m.contests[c.Key].strays {
			if !leaving[l.Ref()] && c.waitsFor(l) {
				return describeStray(l)
			}
		}
		return ""
	})
}

// waitsFor reports whether another resource must leave a change's key first.
func (c *Change) waitsFor(other *Live) bool {
	if c.Action != Update {
		return c.Action != Adopt
	}
	return precedence.Update{ID: c.ResourceID, WasEnabled: c.Before.Enabled, IsEnabled: c.After.Enabled}.WaitsFor(other.ID, other.Enabled)
}

// withhold turns a change into an error if objection returns a message for it.
func (m *Matching) withhold(code string, objection func(*Change) string) {
	held := map[claimID]bool{}
	m.changes = slices.DeleteFunc(m.changes, func(c Change) bool {
		message := objection(&c)
		if message == "" {
			return false
		}
		host := Host{Key: c.Key, Namespace: c.Namespace, Sources: c.Sources}
		if len(c.Sources) == 0 {
			host.Sources = []string{""}
		} else {
			held[claimID{c.Key, c.Namespace}] = true
		}
		m.problems = append(m.problems, errorsOn(host, code, message)...)
		return true
	})
	for i, host := range m.hosts {
		if host.State == Pending && held[claimID{host.Key, host.Namespace}] {
			m.hosts[i].State, m.hosts[i].Wanted = Held, nil
		}
	}
}

// namespacesWithLikelyTypos finds the namespaces with an error on a host that has
// no resource. That host may be a typo for one that is about to be deleted. The
// same is true of a port or an alias, which an annotation sets, and of a host with several sources.
func (m *Matching) namespacesWithLikelyTypos() map[string]string {
	served, certain := map[claimID]bool{}, map[claimID]bool{}
	for _, host := range m.hosts {
		if host.Live != nil && host.State != Unwanted {
			at := claimID{host.Key, host.Namespace}
			served[at], certain[at] = true, len(host.Sources) == 1 && host.Live.Kind == KindHost
		}
	}
	suspect := map[string]string{}
	for _, p := range m.problems {
		at := claimID{p.Key, p.Namespace}
		if p.Severity != Error || p.Namespace == "" || p.Source == "" || certain[at] {
			continue
		}
		why := fmt.Sprintf("%s has an error and no resource, so it may be meant for this one; fix or remove it first", p.Source)
		if served[at] {
			why = fmt.Sprintf("%s has an error on %s, and may be meant for this one instead; fix or remove it first", p.Source, p.Key)
		}
		if old, ok := suspect[p.Namespace]; !ok || why < old {
			suspect[p.Namespace] = why
		}
	}
	return suspect
}
