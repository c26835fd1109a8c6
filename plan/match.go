package plan

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/pangolinsync/pangolin-sync/internal/reason"
)

// Wanted is one namespace's claim on a key.
type Wanted struct {
	Resource
	Namespace string
	Sources   []string
	// Since is when the oldest of the sources was made; zero if not yet.
	Since time.Time
	// Held is set when a source has an error. Of the Resource, only the key,
	// the kind and the Identifier count then.
	Held bool
	// Close is how a held claim still wants its live resource closed.
	Close Closing
	// AdoptIDs names unowned resources that this claim may take.
	AdoptIDs []int
	// Join names the owner to whose resource this claim adds targets.
	Join string
	// Drain disables the claim's targets where another owner serves the route.
	Drain bool
	// Replaces has the keys of the namespace's public resources that turn into
	// this private one. They are closed if they cannot be deleted.
	Replaces []string

	// turnedPrivate marks the stand-in claim that closes one of those.
	turnedPrivate bool
}

// claimID identifies one namespace's claim on a key.
type claimID struct{ key, namespace string }

// Live is a resource in Pangolin, whoever owns it. It starts with what the
// list shows; the caller of [Match] fills in the rest for each [Pair].
type Live struct {
	Resource
	ID     int
	Labels []string
	Health string
	// Unsupported marks a kind, such as SSH, that only occupies its host.
	Unsupported bool
	// Locked, if set, says why the access settings cannot be managed.
	Locked string
}

// Pair is a wanted host and the live resource that is to become it.
type Pair struct {
	Wanted *Wanted
	Live   *Live
	// Adopts is set when Live is not the owner's yet.
	Adopts bool
	// CloseOnly is set when Live is only to be closed, and only if its host is held.
	CloseOnly bool
	// Joins is set when Live is another owner's, and shared with this one.
	Joins bool
	// Unwanted is set when no source asks for Live. Wanted is then only a copy of it.
	Unwanted bool
	// Settled is for the caller to set, in place of filling in Live, when it
	// knows that nothing differs.
	Settled bool
}

// Matching is the first half of a plan: who gets which host and resource.
type Matching struct {
	// Pairs are in order of their keys.
	Pairs []*Pair

	policy     Policy
	contests   map[string]*contest
	marks      map[*Live]mark
	owned      int
	changes    []Change // creates, replaces and deletes
	duplicates map[string][]*Live
	hosts      []Host
	problems   []Problem
	unpruned   int
	// withDetails has the shared resources that were read.
	withDetails map[Ref]*Resource

	// onKey has all live resources by the key that they are on.
	onKey            map[string][]*Live
	privateWildcards []*Live
}

// contest is everything that has to do with one wanted key.
type contest struct {
	key    string
	claims []*Wanted // oldest first
	own    []*Live   // the owner's resources for the key, wherever they are now
	strays []*Live   // the owner's resources for other keys, edited onto this one
	others []*Live   // what is on the key and not the owner's
}

// Match settles which namespace gets each host, and which live resource serves
// it. Problems are those that the sources already have.
func Match(wanted []Wanted, live []*Live, problems []Problem, policy Policy) *Matching {
	m := &Matching{
		policy:     policy,
		contests:   map[string]*contest{},
		marks:      make(map[*Live]mark, len(live)),
		duplicates: map[string][]*Live{},
		problems:   slices.Clone(problems),
		onKey:      map[string][]*Live{},
	}
	contests, byHash := m.contests, map[string]*contest{}
	for i := range wanted {
		w := &wanted[i]
		w.fillKind()
		if contests[w.Key] == nil {
			contests[w.Key] = &contest{key: w.Key}
			byHash[keyHash(w.Key)] = contests[w.Key]
		}
		contests[w.Key].claims = append(contests[w.Key].claims, w)
	}
	for _, l := range slices.SortedFunc(slices.Values(live), func(a, b *Live) int { return cmp.Compare(a.ID, b.ID) }) {
		l.fillKind()
		m.marks[l] = markOf(l, policy.Owner)
		m.enter(l, byHash[m.marks[l].hash], contests[l.Key])
		m.indexName(l)
	}
	for _, key := range slices.Sorted(maps.Keys(contests)) {
		slices.SortFunc(contests[key].claims, byAge)
		earlier := len(m.Pairs)
		m.settle(contests[key])
		m.pairForClosing(contests[key], m.Pairs[earlier:])
	}
	m.pairReplaced(wanted)
	return m
}

func byAge(a, b *Wanted) int {
	if a.Since.IsZero() != b.Since.IsZero() {
		return b.Since.Compare(a.Since) // one that is yet to be made is the younger
	}
	return cmp.Or(a.Since.Compare(b.Since), cmp.Compare(a.Namespace, b.Namespace))
}

// enter files a live resource under the key that its identifier names, else
// under the key that it is on.
func (m *Matching) enter(l *Live, named, on *contest) {
	if !m.owns(l) {
		if on != nil {
			on.others = append(on.others, l)
		} else if m.mayJoin(l) {
			m.pairWithNoSource(l, "")
		}
		return
	}
	m.owned++
	home := cmp.Or(named, on)
	if home == nil {
		m.orphan(l)
		return
	}
	home.own = append(home.own, l)
	if on != nil && on != home {
		on.strays = append(on.strays, l)
	}
}

func (m *Matching) owns(l *Live) bool {
	return m.marks[l].owner != "" && m.marks[l].owner == m.policy.Owner && !l.Unsupported
}

// orphan deals with a resource of the owner's that no source asks for.
func (m *Matching) orphan(l *Live) {
	namespace := m.marks[l].namespace
	switch {
	case !m.policy.covers(namespace), namespace == "" && len(m.policy.Namespaces) > 0:
		return
	case namespace == "":
		m.problems = append(m.problems, Problem{Severity: Warning, Reason: reason.LabelOnly, Key: l.Key, Message: fmt.Sprintf(
			"resource %d has this owner's label but the identifier %q, and no source asks for it; delete it in the dashboard, or remove the label to keep it",
			l.ID, l.Identifier)})
	case m.keepsBlocked(l):
		// reportBlocks says why.
	case m.policy.Prune && len(l.SharedWith()) > 0:
		m.pairWithNoSource(l, namespace)
	case m.policy.Prune && namespace == ConfigNamespace:
		m.changes = append(m.changes, m.deletion(l, "no longer in the config file"))
	case m.policy.Prune:
		m.changes = append(m.changes, m.deletion(l, "no longer in namespace "+namespace))
	default:
		m.unpruned++
	}
	m.hosts = append(m.hosts, Host{Key: l.Key, Namespace: namespace, State: Unwanted, Live: l})
}

func (m *Matching) deletion(l *Live, why string) Change {
	return Change{Action: Delete, Kind: l.Kind, Key: l.Key, Sources: []string{}, Before: &l.Resource,
		Namespace: m.marks[l].namespace, ResourceID: l.ID, Why: why}
}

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

// hold leaves a host as it is, and reports why unless code is empty.
func (m *Matching) hold(w *Wanted, live *Live, code, message string) {
	host := hostOf(w, Held, live)
	m.hosts = append(m.hosts, host)
	if code != "" {
		m.problems = append(m.problems, errorsOn(host, code, message)...)
	}
}

func hostOf(w *Wanted, state State, live *Live) Host {
	host := Host{Key: w.Key, Namespace: w.Namespace, Sources: w.Sources, State: state, Live: live}
	if state != Held {
		host.Wanted = &w.Resource
	}
	return host
}

func errorsOn(host Host, code, message string) []Problem {
	problems := make([]Problem, len(host.Sources))
	for i, source := range host.Sources {
		problems[i] = Problem{Severity: Error, Reason: code, Source: source, Key: host.Key, Message: message, Namespace: host.Namespace}
	}
	return problems
}
