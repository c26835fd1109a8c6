package remote

import (
	"context"
	"fmt"

	"github.com/pangolinsync/pangolin-sync/internal/text"
	"github.com/pangolinsync/pangolin-sync/plan"
	"github.com/pangolinsync/pangolin-sync/sync/internal/steps"
)

// ApplyBlocks is like [Remote.Apply], for a plan whose changes only set or lift
// blocks by hand. A run may be changing the same resources.
func (r *Remote) ApplyBlocks(ctx context.Context, p *plan.Plan, job Job) error {
	e := r.newExecutor(p, job)
	e.runPhase(ctx, steps.ScheduleBlocks(allChanges(p)))
	p.Report()
	if e.failed > 0 {
		return fmt.Errorf("%s failed", text.Count(e.failed, "change"))
	}
	return e.halted(ctx)
}
