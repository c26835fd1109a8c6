package remote

import (
	"time"

	"github.com/pangolinsync/pangolin-sync/sync/internal/steps"
)

// measurePace runs work that keeps the server busy, and notes how long its requests take.
func (r *Remote) measurePace(work func()) {
	before, _ := r.client.Counts()
	start := time.Now()
	work()
	after, _ := r.client.Counts()
	r.busy += time.Since(start)
	r.busyRequests += after - before
}

func (r *Remote) pace() steps.Pace {
	return steps.Pace(r.busy / time.Duration(max(r.busyRequests, 1)))
}
