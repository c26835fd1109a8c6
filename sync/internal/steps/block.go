package steps

import (
	"github.com/pangolinsync/pangolin-sync/plan"
)

// Block returns the steps that block a host or a port by hand.
func Block(live *plan.Resource, stored Stored) []Step {
	blocked := WithBlockByHand(*live)
	w := newWriter(*live, stored)
	if live.Protocol == "udp" && live.Enabled {
		// The mark comes first, so that a run finishes the block if this is killed.
		w.patchExactly(func(r *plan.Resource) { r.Name = blocked.Name })
		w.stopUDP()
	}
	w.patchExactly(func(r *plan.Resource) { *r = blocked })
	w.readBack()
	w.setTargets(live.Targets)
	w.readBack()
	return w.steps
}

// patchExactly is like patch, for the steps that set or lift a block by hand.
func (w *writer) patchExactly(edit func(*plan.Resource)) {
	n := len(w.steps)
	w.patch(edit)
	if patch, ok := lastStep(w.steps[n:]).(Patch); ok {
		patch.Exact = true
		w.steps[n] = patch
	}
}

func lastStep(steps []Step) Step {
	if len(steps) == 0 {
		return nil
	}
	return steps[len(steps)-1]
}
