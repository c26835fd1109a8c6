package plan

import (
	"fmt"
	"slices"

	"github.com/pangolinsync/pangolin-sync/internal/reason"
)

// mayJoin reports whether another owner shares the resource with this one.
func (m *Matching) mayJoin(l *Live) bool {
	return m.marks[l].hash != "" && !m.owns(l) && !l.Unsupported && slices.Contains(l.SharedWith(), m.policy.Owner)
}

// pairToJoin pairs the claims on a key with a resource that is shared with the
// owner. It returns false if there is none, or if it is to be adopted.
func (m *Matching) pairToJoin(c *contest) bool {
	if len(c.own) > 0 || len(c.others) != 1 || !m.mayJoin(c.others[0]) {
		return false
	}
	if m.marks[c.others[0]].owner == m.policy.AdoptFromOwner && !c.claims[0].Held {
		return false
	}
	m.Pairs = append(m.Pairs, &Pair{Wanted: c.claims[0], Live: c.others[0], Joins: true})
	return true
}

// whyNotJoined explains a claim that asks to join, when there is nothing to join.
// It is empty if the claim goes on as the holder's.
func (m *Matching) whyNotJoined(c *contest, w *Wanted) string {
	switch {
	case w.Join == "", len(c.others) > 1:
		return ""
	case len(c.own) > 0, len(c.others) == 1 && m.marks[c.others[0]].owner == w.Join && m.policy.AdoptFromOwner == w.Join:
		m.report(w, Warning, reason.NoEffect, "join has no effect, because this owner holds the host; remove the annotation")
		return ""
	case len(c.others) == 0:
		return fmt.Sprintf("owner %s has not published this host; publish it there first, with share-with: %s", w.Join, m.policy.Owner)
	case m.marks[c.others[0]].owner != w.Join:
		return wrongHolder(w)
	}
	return fmt.Sprintf("owner %s does not share this host with %s; add share-with: %[2]s to its source there", w.Join, m.policy.Owner)
}

func wrongHolder(w *Wanted) string {
	return fmt.Sprintf("owner %s does not hold this host; name its holder in join", w.Join)
}

// diffJoined plans for a resource that another owner shares with this one.
func (m *Matching) diffJoined(pair *Pair) {
	l := pair.Live
	holder := markOf(l, m.policy.Owner).owner
	own, others := splitTargets(l.Targets, m.policy.Owner)
	var claims []*Wanted
	if !pair.Unwanted {
		claims = m.contests[l.Key].claims
	}
	// The namespace that has targets keeps its place.
	winner, namespace := slices.IndexFunc(claims, func(w *Wanted) bool { return w.Join != "" }), ""
	if len(own) > 0 {
		m.owned++
		namespace = own[0].joinerNamespace()
		winner = slices.IndexFunc(claims, func(w *Wanted) bool { return w.Namespace == namespace })
	} else if len(claims) > 0 {
		winner = max(winner, 0)
		namespace = claims[winner].Namespace
	}
	for i, w := range claims {
		if i != winner {
			m.hold(w, nil, reason.HostTaken, fmt.Sprintf("namespace %s has joined this host; use another, or remove it there first", namespace))
		}
	}
	switch {
	case winner >= 0:
		host := m.join(claims[winner], l, holder, own, others)
		if host.Holder = holder; len(own) > 0 || host.State != Held {
			host.Live = l
		}
		m.hosts = append(m.hosts, host)
	case len(own) > 0 && m.policy.covers(namespace):
		m.hosts = append(m.hosts, Host{Key: l.Key, Namespace: namespace, State: Unwanted, Live: l, Holder: holder})
		if !m.policy.Prune {
			m.unpruned++
			return
		}
		w := &Wanted{Resource: l.Resource, Namespace: namespace, Sources: []string{}}
		m.changeTargets(w, l, m.targetsBeside(w, nil, own, others), fmt.Sprintf("no longer in namespace %s; leaves the host of owner %s", namespace, holder))
	}
}

// join plans the targets of the claim that joins a resource.
func (m *Matching) join(w *Wanted, l *Live, holder string, own, others []Target) Host {
	code, message := m.joinRefusal(w, l, holder, others)
	if code != "" {
		m.report(w, Error, code, message)
	}
	held := w.Held || code != ""
	// A closed host admits nobody, and its holder may be halfway through a change.
	tooOpen := !w.Held && w.Join != "" && l.Locked == "" && !l.Closed() && isMoreOpen(l, w)
	state, why := InSync, "joins the host of owner "+holder
	switch {
	case tooOpen || w.closing() != (Closing{}):
		if change := m.changeTargets(w, l, others, "leaves the host of owner "+holder+", which is more open than the source asks"); change != nil {
			change.CloseOnly, state = true, Pending
		}
	case !held:
		m.warnOfHolderSettings(w, l)
		if m.changeTargets(w, l, m.targetsBeside(w, m.joinerTargets(w, holder, own, others), own, others), why) != nil {
			state = Pending
		}
	}
	if held {
		return hostOf(w, Held, nil)
	}
	host := hostOf(w, state, nil)
	if host.Wanted = &l.Resource; state == Pending {
		host.Wanted = m.changes[len(m.changes)-1].After
	}
	return host
}

// joinRefusal returns the error that holds a claim on a shared resource, if any.
func (m *Matching) joinRefusal(w *Wanted, l *Live, holder string, others []Target) (code, message string) {
	switch conflict := siteConflict(w.Targets, others); {
	case w.Held:
		return "", ""
	case w.Join == "":
		return reason.HostInUse, fmt.Sprintf(
			"owner %s holds this host and shares it; serve it too with join: %[1]s, or take it over with --adopt-from-owner %[1]s", holder)
	case w.Join != holder:
		return reason.NotShared, wrongHolder(w)
	case conflict != "":
		return reason.SiteShared, conflict
	case l.Locked != "" && !w.Access.Dashboard:
		return reason.AccessLocked, l.Locked
	case isMoreOpen(l, w):
		return reason.JoinMismatch, fmt.Sprintf(
			"owner %s admits visitors whom this source does not, so this cluster must not serve the host; give both sources the same access and policy", holder)
	case !w.Access.Dashboard && !Equal(visibleAccess(&w.Resource).Access, visibleAccess(&l.Resource).Access):
		return reason.JoinMismatch, fmt.Sprintf("this source's access is not the one that owner %s has set; give both sources the same access and policy", holder)
	}
	return "", ""
}

func isMoreOpen(l *Live, w *Wanted) bool {
	return !w.Access.Dashboard && Widens(visibleAccess(&w.Resource), visibleAccess(&l.Resource))
}

// visibleAccess returns the access that two clusters can compare. It has no
// block, no priority numbers, and of each secret only whether it is set.
func visibleAccess(r *Resource) *Resource {
	visible := &Resource{Kind: r.Kind, Enabled: true, Access: r.Access}
	visible.Access.Blocked, visible.Access.Rules = false, unranked(r.Access.ActiveRules())
	for _, secret := range visible.Access.Secrets() {
		if *secret != nil {
			*secret = &Secret{}
		}
	}
	return visible
}

// joinerTargets returns the claim's targets with its mark. Only the holder can
// add a route, but a route that the joiner serves already is kept.
func (m *Matching) joinerTargets(w *Wanted, holder string, own, others []Target) (targets []Target) {
	holders, _ := splitTargets(others, "")
	var onlyHere, onlyThere []Target
	for _, t := range w.Targets {
		holderServes, served := len(inPool(holders, t.Route)) > 0, len(inPool(own, t.Route)) > 0
		if holderServes || served {
			t.Joiner = m.policy.Owner + "/" + w.Namespace
			targets = append(targets, t)
		}
		if !holderServes && (len(holders) > 0 || !served) {
			onlyHere = append(onlyHere, t)
		}
	}
	for _, t := range holders {
		if len(inPool(w.Targets, t.Route)) == 0 {
			onlyThere = append(onlyThere, t)
		}
	}
	const fix = "; give both sources the same paths and rewrites"
	if len(onlyHere) > 0 {
		m.report(w, Error, reason.JoinMismatch, fmt.Sprintf("owner %s does not serve %s"+fix, holder, routeNames(w, onlyHere)))
	}
	if len(onlyThere) > 0 {
		m.report(w, Error, reason.JoinMismatch, fmt.Sprintf("only owner %s serves %s"+fix, holder, routeNames(w, onlyThere)))
	}
	if len(holders) == 0 {
		m.report(w, Warning, reason.HolderGone, fmt.Sprintf(
			"owner %s no longer serves this host, so nobody manages its access; take it over with --adopt-from-owner %[1]s", holder))
	}
	return targets
}

// warnOfHolderSettings warns when a joiner's source differs in what only the holder sets.
func (m *Matching) warnOfHolderSettings(w *Wanted, l *Live) {
	asked := w.Resource
	asked.Identifier, asked.Name, asked.Enabled, asked.Access, asked.Targets = l.Identifier, l.Name, l.Enabled, l.Access, l.Targets
	keepDashboardSettings(&l.Resource, &asked)
	if !Equal(asked, l.Resource) {
		m.report(w, Warning, reason.NoEffect,
			"settings such as ssl, headers and sticky-session differ from the holder's, and only the holder's apply; make both sources the same")
	}
}
