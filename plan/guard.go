package plan

import (
	"cmp"
	"fmt"
	"slices"
)

// guard withholds the deletes that look like accidents. A replace deletes too.
func (m *Matching) guard() {
	deletes := 0
	for _, change := range m.changes {
		if change.Action == Delete || change.Action == Replace {
			deletes++
		}
	}
	if deletes == 0 {
		return
	}
	var all string
	if limit := m.policy.MaxDeletes.of(m.owned); m.policy.NoSign && !m.policy.MaxDeletes.given {
		all = fmt.Sprintf("the cluster shows no source and no IngressClass of ours; check the context, or confirm with --max-deletes %d", deletes)
	} else if deletes > limit {
		all = fmt.Sprintf("deleting %d of this owner's %d resources exceeds the limit of %d; if that is meant, pass --max-deletes %d",
			deletes, m.owned, limit, deletes)
	}
	unsure := m.unsureNamespaces()
	losing := map[int]string{}
	for l, mark := range m.marks {
		losing[l.ID] = mark.namespace
	}

	withheld := map[[2]string]bool{}
	m.changes = slices.DeleteFunc(m.changes, func(change Change) bool {
		why := cmp.Or(all, unsure[losing[change.ResourceID]])
		if why == "" || change.Action != Delete && change.Action != Replace {
			return false
		}
		host := Host{Key: change.Key, Namespace: change.Namespace, Sources: change.Sources}
		if change.Action == Delete {
			host.Sources = []string{""}
		} else {
			withheld[[2]string{change.Key, change.Namespace}] = true
		}
		m.problems = append(m.problems, errorsOn(host, "DeleteWithheld", fmt.Sprintf("not %sd: %s", change.Action, why))...)
		return true
	})
	for i, host := range m.hosts {
		if host.State == Pending && withheld[[2]string{host.Key, host.Namespace}] {
			m.hosts[i].State, m.hosts[i].Wanted = Held, nil
		}
	}
}

// unsureNamespaces finds those with an error on a host that has no resource.
// That host may be a mistyping of the one that is about to be deleted.
func (m *Matching) unsureNamespaces() map[string]string {
	served := map[[2]string]bool{}
	for _, host := range m.hosts {
		if host.Live != nil && host.State != Unwanted {
			served[[2]string{host.Key, host.Namespace}] = true
		}
	}
	unsure := map[string]string{}
	for _, p := range m.problems {
		if p.Severity != Error || p.Namespace == "" || served[[2]string{p.Key, p.Namespace}] {
			continue
		}
		why := fmt.Sprintf("%s has an error and no resource, so it may be meant for this one; fix or remove it first", p.Source)
		if old, ok := unsure[p.Namespace]; !ok || why < old {
			unsure[p.Namespace] = why
		}
	}
	return unsure
}
