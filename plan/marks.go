package plan

import (
	namemark "github.com/pangolinsync/pangolin-sync/internal/mark"
)

// keepDashboardAccess leaves access as the dashboard has it, apart from a block
// that a killed run has left.
func keepDashboardAccess(before, after *Resource) {
	after.Access = before.Access
	marks := namemark.Parse(before.Name)
	after.Access.Blocked = blockedApartFromHand(before)
	switch {
	case marks.Temporary == namemark.Leaving:
		after.Access.Blocked = false
	case marks.Temporary == namemark.Changing && after.Access.Blocked:
		// Its access may be half written, so only a person may open it.
		after.Name = namemark.WithTemporary(after.Name, namemark.Changing)
	}
}

// keepBlockByHand makes a block by hand a part of the wanted state.
func keepBlockByHand(before, after *Resource) {
	if !namemark.BlockedByHand(before.Name) {
		return
	}
	switch after.Kind {
	case KindHost:
		after.Name, after.Access.Blocked = namemark.Block(after.Name, after.Access.Blocked), true
	case KindPort:
		after.Name, after.Enabled = namemark.Block(after.Name, !after.Enabled), false
	case KindPrivate:
		after.Name = namemark.Block(after.Name, false)
		after.ClosePrivate()
	default:
	}
}

// blockedApartFromHand reports whether a host would be blocked with no block by hand.
func blockedApartFromHand(r *Resource) bool {
	if marks := namemark.Parse(r.Name); marks.ByHand {
		return marks.StaysClosed
	}
	return r.Access.Blocked
}

func closedApartFromHand(r *Resource) bool { return !r.Enabled || blockedApartFromHand(r) }
