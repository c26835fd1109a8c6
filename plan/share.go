package plan

import (
	"fmt"
	"slices"

	"github.com/pangolinsync/pangolin-sync/internal/reason"
	"github.com/pangolinsync/pangolin-sync/internal/text"
)

// This file has the holder's side of a shared host, and join.go the joiner's.

// holderTargets returns the targets that the owner's resource should have. They
// include those of each joiner that the source still names. It returns false
// after holding the host.
func (m *Matching) holderTargets(w *Wanted, own *Live, live []Target) ([]Target, bool) {
	joiners := w.SharedWith()
	if len(joiners) == 0 && !w.Drain {
		return w.Targets, true
	}
	ownTargets, others := splitTargets(live, "")
	others = slices.DeleteFunc(others, func(t Target) bool { return !slices.Contains(joiners, t.JoinerOwner()) })
	if message := siteConflict(w.Targets, others); message != "" {
		m.hold(w, own, reason.SiteShared, message)
		return nil, false
	}
	return m.targetsBeside(w, w.Targets, ownTargets, others), true
}

// siteConflict says why two sides cannot use their sites, if they have one in common.
func siteConflict(wanted, others []Target) string {
	theirs := sitesOf(others)
	for _, site := range sitesOf(wanted) {
		if slices.Contains(theirs, site) {
			return fmt.Sprintf("another cluster serves this host through the site %s too; give each cluster a site of its own", site)
		}
	}
	return ""
}

// pairWithNoSource has the details of a shared resource read, because only its
// targets show who serves it.
func (m *Matching) pairWithNoSource(l *Live, namespace string) {
	w := &Wanted{Resource: l.Resource, Namespace: namespace, Sources: []string{}}
	m.Pairs = append(m.Pairs, &Pair{Wanted: w, Live: l, Joins: !m.owns(l), Unwanted: true})
}

// leaveAsHolder deletes a shared resource that has no source. While a joiner has
// targets on it, only the holder's targets go.
func (m *Matching) leaveAsHolder(w *Wanted, l *Live) {
	own, others := splitTargets(l.Targets, "")
	others = slices.DeleteFunc(others, func(t Target) bool { return !slices.Contains(l.SharedWith(), t.JoinerOwner()) })
	why := "no longer in namespace " + w.Namespace
	if len(others) == 0 {
		m.changes = append(m.changes, Change{Action: Delete, Kind: l.Kind, Key: l.Key, Sources: w.Sources, Before: &l.Resource,
			Namespace: w.Namespace, ResourceID: l.ID, Why: why})
		return
	}
	m.changeTargets(w, l, m.targetsBeside(w, nil, own, others), why+"; only this owner's targets go")
	joiners := make([]string, len(others))
	for i, t := range others {
		joiners[i] = t.JoinerOwner()
	}
	slices.Sort(joiners)
	m.report(w, Warning, reason.HolderGone, fmt.Sprintf(
		"no source asks for it, but it stays while %s serves it; hand it over by running there with --adopt-from-owner %s",
		text.Some(slices.Compact(joiners)), m.policy.Owner))
}

// changeTargets plans an update of only the targets. It returns nil if they are right.
func (m *Matching) changeTargets(w *Wanted, l *Live, targets []Target, why string) *Change {
	if Equal(l.Targets, targets) {
		return nil
	}
	before, after := l.Resource, l.Resource
	after.Targets = targets
	change := Change{Action: Update, Kind: l.Kind, Key: l.Key, Sources: w.Sources, Before: &before, After: &after,
		Namespace: w.Namespace, ResourceID: l.ID, Why: why}
	if markOf(l, m.policy.Owner).owner != m.policy.Owner {
		change.Joiner = m.policy.Owner
	}
	m.changes = append(m.changes, change)
	return &m.changes[len(m.changes)-1]
}
