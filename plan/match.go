package plan

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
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
