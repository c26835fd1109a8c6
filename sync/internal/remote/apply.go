package remote

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net/http"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"github.com/pangolinsync/pangolin-sync/internal/reason"
	"github.com/pangolinsync/pangolin-sync/pangolin"
	"github.com/pangolinsync/pangolin-sync/plan"
	"github.com/pangolinsync/pangolin-sync/sync/internal/steps"
)

// Job is what applying a plan needs besides the plan.
type Job struct {
	Owner string
	// Credential returns the value of a wanted secret.
	Credential func(ref string) (user, value string)
	// Stop, once done, lets the changes under way finish and starts no more.
	Stop context.Context //nolint:containedctx // a signal, not a scope for calls
	// Sleep waits, unless its context ends first.
	Sleep func(context.Context, time.Duration) error
}

// executor runs steps, and records in the plan how each change ends.
type executor struct {
	*Remote
	Job
	plan     *plan.Plan
	progress func(int)
	// rowsAtStart is the list that the plan was made from.
	rowsAtStart map[int]*pangolin.Row
	// replaceDenied has the refusal of a key that may not replace all rules at once.
	replaceDenied atomic.Pointer[error]

	mu sync.Mutex
	// failed counts the changes that failed, apart from the unsupported ones.
	failed int
	// broken is why no further call can succeed.
	broken error
	// failuresInARow counts the changes that have run out of retries.
	failuresInARow int
	// left has the changes whose old resource is no longer on its key.
	left map[*plan.Change]bool
	// deleted has the ids of the deleted resources, which a replica may still list.
	deleted map[int]bool

	geoMu sync.Mutex
	// lacksGeoDatabase remembers the server's answer for each database.
	lacksGeoDatabase map[string]bool
}

// minFailuresInARow is how many changes must run out of retries before a run gives up.
const minFailuresInARow = 10

// unsupportedError is a refusal by this server's edition, version or configuration.
type unsupportedError struct{ error }

// Apply makes the plan's changes, and records in it how each ended. The error
// sums up what went wrong; the plan's problems have the details.
func (r *Remote) Apply(ctx context.Context, p *plan.Plan, job Job) error {
	if len(p.Changes) == 0 {
		return nil
	}
	e := r.newExecutor(p, job)
	privateFirst, privateLast := steps.SchedulePrivate(allChanges(p))
	for _, phase := range slices.Concat(privateFirst, r.schedule(p), privateLast) {
		e.runPhase(ctx, phase)
	}
	return e.finish(ctx)
}

func (r *Remote) newExecutor(p *plan.Plan, job Job) *executor {
	for i := range p.Changes {
		p.Changes[i].Status = plan.NotAttempted
	}
	return &executor{
		Remote: r, Job: job, plan: p, progress: r.tracker("Applying", len(p.Changes)), rowsAtStart: r.rows,
		left: map[*plan.Change]bool{}, deleted: map[int]bool{}, lacksGeoDatabase: map[string]bool{},
	}
}

// SetOutages records in the plan how long each change makes its host refuse visitors.
func (r *Remote) SetOutages(p *plan.Plan) {
	for change, seconds := range steps.Outages(r.schedule(p)) {
		change.OutageSeconds = seconds
	}
}

func (r *Remote) schedule(p *plan.Plan) []steps.Phase {
	changes := hostAndPortChanges(p)
	if len(changes) == 0 {
		return nil
	}
	return steps.Schedule(changes, steps.Organisation{Live: r.Live(), Stored: r.stored})
}

func isHostOrPort(kind plan.Kind) bool { return kind == plan.KindHost || kind == plan.KindPort }

func hostAndPortChanges(p *plan.Plan) []*plan.Change {
	var changes []*plan.Change
	for i := range p.Changes {
		if isHostOrPort(p.Changes[i].Kind) {
			changes = append(changes, &p.Changes[i])
		}
	}
	return changes
}

// halted returns why no further change may start, or nil.
func (e *executor) halted(ctx context.Context) error {
	return cmp.Or(context.Cause(ctx), context.Cause(e.Stop), e.aborted(ctx))
}

// aborted returns why not even a change under way can go on, or nil.
func (e *executor) aborted(ctx context.Context) error {
	e.mu.Lock()
	defer e.mu.Unlock()
	return cmp.Or(context.Cause(ctx), e.broken)
}

// end records the outcome of a change.
func (e *executor) end(c *plan.Change, err error) {
	e.progress(1)
	e.mu.Lock()
	defer e.mu.Unlock()
	if err == nil {
		c.Status, e.failuresInARow = plan.Done, 0
		if c.Before != nil && c.Before.Key != c.Key {
			e.left[c] = true
		}
		return
	}
	e.fail(c, err)
	failure, ok := errors.AsType[*pangolin.Error](err)
	if ok && failure.Status == http.StatusUnauthorized {
		e.broken = errors.New("the API key is no longer accepted")
	}
	if !pangolin.Uncertain(err) {
		e.failuresInARow = 0
		return
	}
	e.failuresInARow++
	if e.failuresInARow >= max(2*e.options.Concurrency, minFailuresInARow) {
		e.broken = errors.New("too many calls in a row have failed")
	}
}

func (e *executor) fail(c *plan.Change, err error) {
	c.Status = plan.Failed
	if _, ok := errors.AsType[unsupportedError](err); ok {
		e.report(c, plan.Error, reason.Unsupported, err.Error())
		return
	}
	e.failed++
	e.report(c, plan.Error, reason.WriteFailed, fmt.Sprintf("%s failed: %v", c.Action, err))
}

func (e *executor) report(c *plan.Change, severity plan.Severity, code, message string) {
	sources := c.Sources
	if len(sources) == 0 {
		sources = []string{""}
	}
	for _, source := range sources {
		e.plan.Problems = append(e.plan.Problems, plan.Problem{
			Severity: severity, Reason: code, Source: source, Key: c.Key, Message: message, Namespace: c.Namespace})
	}
}
