package plan

import "slices"

// Closing is a request to close a resource. It is carried out even when the
// host is held, because an error must never keep a host open.
type Closing struct {
	Block, Disable bool
}

// closing returns how the claim wants its resource closed. It is zero if the
// claim wants it open.
func (w *Wanted) closing() Closing {
	if w.Held {
		return w.Close
	}
	return Closing{Block: w.Access.Blocked && !w.Access.Dashboard, Disable: !w.Enabled}
}

// pairForClosing pairs each claim with the resources of its namespace that may
// need a change from closeOnly, because a later check may still hold the host.
// It skips those that are in pairs already.
func (m *Matching) pairForClosing(c *contest, pairs []*Pair) {
	for _, w := range c.claims {
		for _, l := range c.own {
			if w.closing() == (Closing{}) && !l.blockedByHand() && l.Kind != KindPort {
				continue
			}
			namespace := m.marks[l].namespace
			paired := slices.ContainsFunc(pairs, func(p *Pair) bool { return p.Live == l })
			if !paired && (namespace == w.Namespace || namespace == "" && w == m.winner(c)) {
				m.Pairs = append(m.Pairs, &Pair{Wanted: w, Live: l, CloseOnly: true})
			}
		}
	}
}

// closings returns the changes that close held hosts. They are made after the
// guards have run, so that no guard withholds one.
func (m *Matching) closings(pairs []Pair) (changes []Change) {
	held := map[claimID]bool{}
	for _, host := range m.hosts {
		if host.State == Held {
			held[claimID{host.Key, host.Namespace}] = true
		}
	}
	for _, pair := range pairs {
		if w := pair.Wanted; held[claimID{w.Key, w.Namespace}] && !pair.Adopts && !pair.Joins && !pair.Unwanted {
			changes = append(changes, closeOnly(w, pair.Live)...)
		}
	}
	return changes
}

// closeOnly returns the only change that a held resource may get: it is closed, or
// a port loses a setting that harms other hosts. There may be no such change.
func closeOnly(w *Wanted, live *Live) []Change {
	before, after := live.Resource, *withoutBlockByHand(&live.Resource)
	switch closing := w.closing(); {
	case live.Kind == KindPrivate:
		// One with no site is out of reach already, and Pangolin refuses to update it.
		if closing != (Closing{}) && len(live.Private.Sites) > 0 {
			after.ClosePrivate()
		}
	case live.Kind != KindHost, live.Locked != "":
		// Only a host can be blocked, and only if its access can be managed.
		after.Enabled = after.Enabled && closing == Closing{}
	default:
		after.Enabled = after.Enabled && !closing.Disable
		after.Access.Blocked = after.Access.Blocked || closing.Block
	}
	keepBlockByHand(&before, &after)
	why := ""
	if live.Kind == KindPort && after.Enabled && after.StickySession {
		after.StickySession, why = false, "losing its sticky session, which makes Traefik refuse every route"
	}
	if Equal(before, after) {
		return nil
	}
	return []Change{{
		Action: Update, Kind: live.Kind, Key: live.Key, Sources: w.Sources, Namespace: w.Namespace,
		Before: &before, After: &after, ResourceID: live.ID, CloseOnly: true, Why: why,
	}}
}
