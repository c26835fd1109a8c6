package plan

import (
	stdcmp "cmp"
	"reflect"
	"slices"

	"github.com/google/go-cmp/cmp"
	"github.com/google/go-cmp/cmp/cmpopts"

	"github.com/pangolinsync/pangolin-sync/internal/reason"
)

// Equal reports whether two resources, or two parts of them, are the same.
func Equal[T any](a, b T) bool {
	// Nearly all pairs are equal, and reflect says so far sooner than go-cmp.
	return reflect.DeepEqual(a, b) || cmp.Equal(a, b, cmpopts.EquateEmpty())
}

// Plan compares the pairs and applies the delete guards. Call it once, when
// every pair is settled or has its details.
//
// Deprecated: use [Matching.Unread] and [Matching.Compare].
func (m *Matching) Plan() *Plan { return m.Compare(m.Unread()) }

// Unread returns a copy of the pairs. Their live sides have only what
// Pangolin's list shows.
func (m *Matching) Unread() []Pair {
	pairs := make([]Pair, len(m.Pairs))
	for i, pair := range m.Pairs {
		pairs[i] = *pair
	}
	return pairs
}

// Compare makes the plan. It takes the pairs from [Matching.Unread], each one
// either marked as settled or given a new Live that has all the details.
func (m *Matching) Compare(pairs []Pair) *Plan {
	m.withDetails = map[Ref]*Resource{}
	for i, pair := range pairs {
		if len(pair.Live.SharedWith()) > 0 {
			m.withDetails[pair.Live.Ref()] = &pair.Live.Resource
		}
		switch {
		case pair.Joins:
			m.diffJoined(&pairs[i])
		case pair.Unwanted:
			m.leaveAsHolder(pair.Wanted, pair.Live)
		default:
			m.diff(&pairs[i])
		}
	}
	m.guard()
	m.reportBlocks()

	p := &Plan{FormatVersion: FormatVersion, Changes: []Change{}, Problems: []Problem{}, Hosts: m.hosts}
	for _, host := range p.Hosts {
		if host.State == InSync {
			p.Summary.Unchanged++
		}
	}
	p.Add(slices.Concat(m.changes, m.duplicateDeletions(), m.closings(pairs), m.closeReplaced(pairs))...)
	p.Summary.Unpruned, p.Shared = m.unpruned, m.sharedHosts(p.Changes)
	p.Report(m.problems...)

	slices.SortStableFunc(p.Hosts, func(a, b Host) int {
		return stdcmp.Or(stdcmp.Compare(a.Key, b.Key), stdcmp.Compare(a.Namespace, b.Namespace))
	})
	return p
}

// duplicateDeletions deletes the extra resources of each host, unless the host is held.
func (m *Matching) duplicateDeletions() (changes []Change) {
	for _, host := range m.hosts {
		if host.State != InSync && host.State != Pending {
			continue
		}
		for _, l := range m.duplicates[host.Key] {
			change := m.deletion(l, "duplicate resource for "+host.Key)
			change.Duplicate = true
			changes = append(changes, change)
		}
	}
	return changes
}

func (m *Matching) diff(pair *Pair) {
	w, own := pair.Wanted, pair.Live
	if pair.CloseOnly {
		return
	}
	if pair.Settled {
		m.hosts = append(m.hosts, hostOf(w, InSync, own))
		return
	}
	action := Update
	if pair.Adopts {
		action, own = Adopt, nil
	}
	if pair.Live.Locked != "" && !w.Access.Dashboard {
		m.hold(w, own, reason.AccessLocked, pair.Live.Locked)
		return
	}
	before, after := m.comparable(pair)
	var ok bool
	if after.Targets, ok = m.holderTargets(w, own, before.Targets); !ok {
		return
	}
	keepDashboardSettings(before, after)
	if len(w.SharedWith()) > 0 {
		w = new(*w)
		w.Targets = after.Targets // so that the host shows all that serves it
	}
	if Equal(before, after) {
		m.hosts = append(m.hosts, hostOf(w, InSync, own))
		return
	}
	if pair.Adopts {
		if refusal := adoptionRefusal(withoutBlockByHand(before), withoutBlockByHand(after)); refusal != "" {
			m.hold(w, nil, reason.AdoptionRefused, refusal)
			return
		}
	}
	m.changes = append(m.changes, Change{Action: action, Kind: w.Kind, Key: w.Key, Sources: w.Sources,
		Before: before, After: after, Namespace: w.Namespace, ResourceID: pair.Live.ID})
	m.hosts = append(m.hosts, hostOf(w, Pending, own))
}

// comparable returns both sides, made equal in whatever is not to be changed.
func (m *Matching) comparable(pair *Pair) (before, after *Resource) {
	before, after = new(pair.Live.Resource), new(pair.Wanted.Resource)
	if after.Access.Dashboard {
		before.Access.Dashboard = true
		keepDashboardAccess(before, after)
	} else {
		m.assumeSecrets(pair, before, after)
	}
	if sameRuleOrder(before.Access.Rules, after.Access.Rules) {
		after.Access.Rules = before.Access.Rules
	}
	keepBlockByHand(before, after)
	return before, after
}

// assumeSecrets decides what the live secrets, which cannot be read, count as.
func (m *Matching) assumeSecrets(pair *Pair, before, after *Resource) {
	// A host that is closed but should be open may have been left by a killed
	// run, which had written only some of its secrets.
	interrupted := withoutBlockByHand(before).Closed() && !after.Closed()
	for i, place := range before.Access.Secrets() {
		wanted := *after.Access.Secrets()[i]
		switch {
		case *place == nil || wanted == nil:
		case pair.Adopts, m.policy.Secrets == SecretsRewritten:
			*place = &Secret{}
		case m.policy.Secrets == SecretsTrusted && !interrupted:
			*place = wanted
		}
	}
}
