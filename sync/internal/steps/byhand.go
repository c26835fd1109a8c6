package steps

import (
	"github.com/pangolinsync/pangolin-sync/internal/mark"
	"github.com/pangolinsync/pangolin-sync/plan"
)

// The block and unblock commands take no Lease, so they can come between any two
// steps. Steps are therefore planned as if there were no block by hand, and each
// patch that could undo one is adjusted just before it is sent.

func blockedByHand(r *plan.Resource) bool { return mark.BlockedByHand(r.Name) }

// switchedOff reports the state of the switch that a block by hand uses. A port
// has no block, so it is disabled instead.
func switchedOff(r *plan.Resource) bool {
	if r.Kind == plan.KindPort {
		return !r.Enabled
	}
	return r.Access.Blocked
}

func setSwitchedOff(r *plan.Resource, off bool) {
	if r.Kind == plan.KindPort {
		r.Enabled = !off
	} else {
		r.Access.Blocked = off
	}
}

// WithBlockByHand returns a resource as the block command leaves it.
func WithBlockByHand(r plan.Resource) plan.Resource {
	if r.Kind == plan.KindPrivate {
		r.Name = mark.Block(r.Name, false)
		r.ClosePrivate()
		return r
	}
	if !blockedByHand(&r) {
		r.Name = mark.Block(r.Name, switchedOff(&r))
	}
	setSwitchedOff(&r, true)
	return r
}

// WithoutBlockByHand returns a resource as the unblock command leaves it.
func WithoutBlockByHand(r plan.Resource) plan.Resource {
	if !blockedByHand(&r) {
		return r
	}
	name, closed := mark.Unblock(r.Name)
	r.Name = name
	// Only its source knows the ports and grants that would open a private resource.
	if r.Kind != plan.KindPrivate {
		setSwitchedOff(&r, closed)
	}
	return r
}

// CouldUndoBlock reports whether the patch writes what a block by hand is made
// of. If so, the resource must be read first, for [Patch.KeepBlock].
func (p Patch) CouldUndoBlock() bool {
	return !p.Exact && (p.From.Name != p.To.Name || switchedOff(&p.From) != switchedOff(&p.To))
}

// KeepBlock returns the patch to send to a resource that now has this name.
func (p Patch) KeepBlock(name string) Patch {
	if !mark.BlockedByHand(name) {
		return p
	}
	p.From.Name = name
	setSwitchedOff(&p.From, false) // so that the block is sent again
	p.To = WithBlockByHand(p.To)
	return p
}
