package plan

import (
	"fmt"
	"slices"
	"strings"

	"github.com/pangolinsync/pangolin-sync/internal/reason"
)

// contest is everything that has to do with one wanted key.
type contest struct {
	key    string
	claims []*Wanted // oldest first
	own    []*Live   // the owner's resources for the key, wherever they are now
	strays []*Live   // the owner's resources for other keys, edited onto this one
	others []*Live   // what is on the key and not the owner's
}

// settle decides which claim gets a key, and which resource serves it.
func (m *Matching) settle(c *contest) {
	if m.pairToJoin(c) {
		return
	}
	if i := slices.IndexFunc(c.own, func(l *Live) bool { return !m.policy.covers(m.marks[l].namespace) }); i >= 0 {
		for _, w := range c.claims {
			m.hold(w, m.keeper(c, w), reason.HostTaken, fmt.Sprintf(
				"namespace %s has this host, and --namespace does not name it; use another host, or remove the host there and run without --namespace",
				m.marks[c.own[i]].namespace))
		}
		return
	}
	w := m.winner(c)
	for _, loser := range c.claims {
		if loser != w {
			m.hold(loser, nil, reason.HostTaken, fmt.Sprintf(
				"namespace %s has this host (%s); use another, or remove it there first", w.Namespace, strings.Join(w.Sources, ", ")))
		}
	}
	keeper := m.keeper(c, w)
	if w.Held {
		m.hold(w, keeper, "", "")
	} else if why := m.whyNotJoined(c, w); why != "" {
		m.hold(w, nil, reason.NotShared, why)
	} else if overlap := m.overlap(c, w, keeper); overlap != "" {
		m.hold(w, keeper, reason.HostTaken, overlap)
	} else if len(c.others) > 0 {
		m.adopt(c, w, keeper)
	} else {
		m.serve(c, w, keeper)
	}
}

// winner returns the claim of the current holder, else the oldest.
func (m *Matching) winner(c *contest) *Wanted {
	for _, holds := range []func(*Live, *Wanted) bool{
		func(l *Live, w *Wanted) bool { return l.Identifier == w.Identifier },
		func(l *Live, w *Wanted) bool { return m.marks[l].namespace == w.Namespace },
	} {
		for _, l := range c.own {
			if i := slices.IndexFunc(c.claims, func(w *Wanted) bool { return holds(l, w) }); i >= 0 {
				return c.claims[i]
			}
		}
	}
	return c.claims[0]
}

// keeper returns the resource that w may keep: the one with the right
// identifier, else the oldest that is not another namespace's.
func (m *Matching) keeper(c *contest, w *Wanted) *Live {
	i := slices.IndexFunc(c.own, func(l *Live) bool { return l.Identifier == w.Identifier })
	if i < 0 {
		i = slices.IndexFunc(c.own, func(l *Live) bool { return m.marks[l].namespace == w.Namespace || m.marks[l].namespace == "" })
	}
	if i < 0 {
		return nil
	}
	return c.own[i]
}

// serve plans for a host that nobody else is on.
func (m *Matching) serve(c *contest, w *Wanted, keeper *Live) {
	if len(c.own) == 0 {
		m.changes = append(m.changes, Change{Action: Create, Kind: w.Kind, Key: w.Key, Sources: w.Sources, After: &w.Resource, Namespace: w.Namespace})
		m.holderTargets(w, nil, nil) // reports a drain, for which there is no other side yet
		m.hosts = append(m.hosts, hostOf(w, Pending, nil))
		return
	}
	old, why := keeper, ""
	switch {
	case keeper == nil:
		old = c.own[0]
		why = fmt.Sprintf("moves from namespace %s to %s", m.marks[old].namespace, w.Namespace)
	case keeper.Protocol != w.Protocol:
		why = "its resource is of another protocol"
	case keeper.Key != w.Key && len(c.strays) > 0:
		// Pangolin refuses to move a resource onto a host that is in use.
		why = "its resource has changed places with another"
	}
	switch {
	case why == "":
		m.Pairs = append(m.Pairs, &Pair{Wanted: w, Live: keeper})
	case slices.ContainsFunc(c.own, m.keepsBlocked):
		m.hold(w, keeper, reason.BlockedByHand, "this host must be replaced ("+why+"), and its block by hand would be lost; unblock it first")
		return
	case keeper == nil && len(old.SharedWith()) > 0:
		// A replace would delete the targets of the joiners.
		m.orphan(old)
		m.hold(w, nil, reason.HostTaken, fmt.Sprintf(
			"the shared resource of namespace %s is still on this host; a later run can create this one, once no joiner serves that", m.marks[old].namespace))
		return
	case !m.policy.Prune:
		m.hold(w, keeper, reason.HostTaken, "this host must be replaced ("+why+"), which deletes a resource and so needs --prune")
		return
	default:
		m.changes = append(m.changes, Change{Action: Replace, Kind: w.Kind, Key: w.Key, Sources: w.Sources, Before: &old.Resource,
			After: &w.Resource, Namespace: w.Namespace, ResourceID: old.ID, Why: why})
		m.hosts = append(m.hosts, hostOf(w, Pending, keeper))
	}
	if len(c.own) > 1 && !m.policy.KeepDuplicates {
		m.duplicates[w.Key] = slices.DeleteFunc(slices.Clone(c.own), func(l *Live) bool { return l == old || m.keepsBlocked(l) })
	}
}
