package plan

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/pangolinsync/pangolin-sync/internal/reason"
)

// guard withholds the deletes that look like accidents, and then whatever
// counted on them. A replace deletes too.
func (m *Matching) guard() {
	losing := make(map[int]string, len(m.marks))
	for l, mark := range m.marks {
		losing[l.ID] = mark.namespace
	}
	all := m.doubtOfAll()
	// Each host that is held may cast doubt on more deletes, or stay in the way.
	for left := -1; left != len(m.changes); {
		left = len(m.changes)
		unsure := m.unsureNamespaces()
		m.withhold(reason.DeleteWithheld, func(c *Change) string {
			if why := cmp.Or(all, unsure[losing[c.ResourceID]]); why != "" && c.deletes() {
				return fmt.Sprintf("not %sd: %s", c.Action, why)
			}
			return ""
		})
		m.withholdBlocked()
	}
	m.reportShared()
}

func (c *Change) deletes() bool { return c.Action == Delete || c.Action == Replace }

// doubtOfAll says why no delete is to be trusted, if so.
func (m *Matching) doubtOfAll() string {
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

// leaving returns the ids of the resources that the plan changes or deletes.
func (m *Matching) leaving() map[int]bool {
	ids := map[int]bool{}
	for _, changes := range [][]Change{m.changes, m.duplicateDeletions()} {
		for i := range changes {
			ids[changes[i].ResourceID] = true
		}
	}
	return ids
}

func describeStray(l *Live) string {
	return fmt.Sprintf("resource %d (%q) was moved onto this host from one that is held; mend that one's source, or move it back in the dashboard", l.ID, l.Name)
}

// reportShared warns of hosts that only look right: another's resource stays on
// them, takes requests, and may decide who is admitted.
func (m *Matching) reportShared() {
	leaving := m.leaving()
	for _, host := range m.hosts {
		if host.Wanted == nil {
			continue
		}
		for _, l := range m.contests[host.Key].strays {
			if leaving[l.ID] {
				continue
			}
			for _, problem := range errorsOn(host, reason.HostShared, describeStray(l)) {
				problem.Severity = Warning
				m.problems = append(m.problems, problem)
			}
		}
	}
}

// withholdBlocked holds the hosts that another's resource is on and will not leave.
func (m *Matching) withholdBlocked() {
	leaving := m.leaving()
	m.withhold(reason.HostInUse, func(c *Change) string {
		if c.Action == Delete {
			return ""
		}
		for _, l := range m.contests[c.Key].strays {
			if !leaving[l.ID] && c.blockedBy(l) {
				return describeStray(l)
			}
		}
		return ""
	})
}

// blockedBy reports whether a change must wait for another resource to leave its
// key. The oldest on a host decides who is admitted, even if it is disabled.
func (c *Change) blockedBy(other *Live) bool {
	switch {
	case c.Action != Update:
		return c.Action != Adopt
	case other.ID < c.ResourceID:
		return !c.Before.Enabled && c.After.Enabled
	default:
		return other.Enabled && (!c.Before.Enabled || !c.After.Enabled)
	}
}

// withhold turns each change that objection finds fault with into an error.
func (m *Matching) withhold(code string, objection func(*Change) string) {
	held := map[[2]string]bool{}
	m.changes = slices.DeleteFunc(m.changes, func(c Change) bool {
		message := objection(&c)
		if message == "" {
			return false
		}
		host := Host{Key: c.Key, Namespace: c.Namespace, Sources: c.Sources}
		if c.Action == Delete {
			host.Sources = []string{""}
		} else {
			held[[2]string{c.Key, c.Namespace}] = true
		}
		m.problems = append(m.problems, errorsOn(host, code, message)...)
		return true
	})
	for i, host := range m.hosts {
		if host.State == Pending && held[[2]string{host.Key, host.Namespace}] {
			m.hosts[i].State, m.hosts[i].Wanted = Held, nil
		}
	}
}

// unsureNamespaces finds those with an error on a host that has no resource.
// That host may be a mistyping of the one that is about to be deleted. So may
// a port, which an annotation can set, and a host that has several sources.
func (m *Matching) unsureNamespaces() map[string]string {
	served, certain := map[[2]string]bool{}, map[[2]string]bool{}
	for _, host := range m.hosts {
		if host.Live != nil && host.State != Unwanted {
			at := [2]string{host.Key, host.Namespace}
			served[at], certain[at] = true, len(host.Sources) == 1 && host.Live.Kind != KindPort
		}
	}
	unsure := map[string]string{}
	for _, p := range m.problems {
		at := [2]string{p.Key, p.Namespace}
		if p.Severity != Error || p.Namespace == "" || p.Source == "" || certain[at] {
			continue
		}
		why := fmt.Sprintf("%s has an error and no resource, so it may be meant for this one; fix or remove it first", p.Source)
		if served[at] {
			why = fmt.Sprintf("%s has an error on %s, and may be meant for this one instead; fix or remove it first", p.Source, p.Key)
		}
		if old, ok := unsure[p.Namespace]; !ok || why < old {
			unsure[p.Namespace] = why
		}
	}
	return unsure
}
