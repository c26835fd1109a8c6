package plan

import (
	namemark "github.com/pangolinsync/pangolin-sync/internal/mark"
	"github.com/pangolinsync/pangolin-sync/internal/reason"
)

func (r *Resource) blockedByHand() bool {
	return namemark.BlockedByHand(r.Name)
}

// keepsBlocked reports whether a resource must not be deleted. Its block by hand
// would go with it, and a source that came back would open the host again.
func (m *Matching) keepsBlocked(l *Live) bool { return l.blockedByHand() && !m.policy.DeleteBlocked }

// keepBlockByHand makes a block by hand a part of the wanted state. A port has
// no block, so it is disabled instead.
func keepBlockByHand(before, after *Resource) {
	if !before.blockedByHand() {
		return
	}
	switch after.Kind {
	case KindPort:
		after.Name, after.Enabled = namemark.Block(after.Name, !after.Enabled), false
	case KindPrivate:
		after.Name = namemark.Block(after.Name, false)
		after.ClosePrivate()
	default:
		after.Name, after.Access.Blocked = namemark.Block(after.Name, after.Access.Blocked), true
	}
}

// withoutBlockByHand returns a resource as the unblock command would leave it.
func withoutBlockByHand(r *Resource) *Resource {
	if !r.blockedByHand() {
		return r
	}
	unblocked := *r
	name, closed := namemark.Unblock(r.Name)
	unblocked.Name = name
	switch r.Kind {
	case KindPort:
		unblocked.Enabled = !closed
	case KindHost:
		unblocked.Access.Blocked = closed
	default:
	}
	return &unblocked
}

// keepDashboardAccess leaves access as the dashboard has it, apart from a block
// that a killed run has left.
func keepDashboardAccess(before, after *Resource) {
	after.Access = withoutBlockByHand(before).Access
	switch namemark.Parse(before.Name).Temporary {
	case namemark.Leaving:
		after.Access.Blocked = false
	case namemark.Changing:
		if after.Access.Blocked {
			// Its access may be half written, so only a person may open it.
			after.Name = namemark.WithTemporary(after.Name, namemark.Changing)
		}
	}
}

// reportBlocks warns of each block that no source asks for and that this plan leaves.
func (m *Matching) reportBlocks() {
	for _, host := range m.hosts {
		if host.Live == nil {
			continue
		}
		unblock := "pangolin-sync unblock " + host.Live.Key
		switch {
		case m.keepsBlocked(host.Live) && host.State == Unwanted:
			m.warn(host, reason.BlockedByHand, "blocked by hand, and kept although no source asks for it; delete it in the dashboard, or run: "+unblock)
		case m.keepsBlocked(host.Live):
			m.warn(host, reason.BlockedByHand, "blocked by hand; to lift the block, run: "+unblock)
		case host.State == InSync && namemark.Parse(host.Live.Name).Temporary == namemark.Changing:
			m.warn(host, reason.LeftBlocked, "a run was killed while it changed this host's access, and left it blocked; "+
				"check its access in the dashboard, and lift the block there")
		}
	}
}

func (m *Matching) warn(host Host, code, message string) {
	if len(host.Sources) == 0 {
		host.Sources = []string{""}
	}
	for _, problem := range errorsOn(host, code, message) {
		problem.Severity = Warning
		m.problems = append(m.problems, problem)
	}
}
