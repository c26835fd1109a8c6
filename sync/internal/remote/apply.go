package remote

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net/http"
	"slices"
	"sync"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/pangolinsync/pangolin-sync/internal/reason"
	"github.com/pangolinsync/pangolin-sync/pangolin"
	"github.com/pangolinsync/pangolin-sync/plan"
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

type applier struct {
	*Remote
	Job
	plan *plan.Plan
	step func(int)

	mu sync.Mutex
	// failed counts the changes that failed, those beyond the edition apart.
	failed int
	// broken is why there is no point in going on.
	broken error
	streak int
	// vacated has the resources that have left the key that they were on.
	vacated map[int]bool
	// occupants has what was on each key before the first write.
	occupants map[string][]*pangolin.Row
	// changes has the plan's changes by the resource that they start from.
	changes map[int]*plan.Change
	// committed is set while hosts are down between a delete and a create,
	// which Stop must not come between.
	committed bool
}

// unsupportedError is a refusal that only another server would not repeat.
type unsupportedError struct{ error }

// Apply makes the plan's changes, and records in it how each ended. The error
// sums up what went wrong; the plan's problems have the details.
func (r *Remote) Apply(ctx context.Context, p *plan.Plan, job Job) error {
	if len(p.Changes) == 0 {
		return nil
	}
	a := &applier{Remote: r, Job: job, plan: p, step: r.tracker("Applying", len(p.Changes)),
		vacated: map[int]bool{}, occupants: map[string][]*pangolin.Row{}, changes: map[int]*plan.Change{}}
	for i := range p.Changes {
		p.Changes[i].Status = plan.NotAttempted
		a.changes[p.Changes[i].ResourceID] = &p.Changes[i]
	}
	for _, row := range r.rows {
		a.occupants[keyOf(row)] = append(a.occupants[keyOf(row)], row)
	}

	a.checkGeoRules(ctx)
	update := func(c *plan.Change) error {
		return a.update(ctx, c.ResourceID, r.details[c.ResourceID], c.Before, c.After)
	}
	a.run(ctx, slices.DeleteFunc(a.pending(plan.Update, plan.Adopt), a.waits), update)
	a.makeRoom(ctx)
	a.moveAll(ctx)
	unreplaced := a.replace(ctx)
	a.run(ctx, a.withRoom(ctx, a.pending(plan.Update), nil), update) // those that waited
	overQuota, _ := a.create(ctx, a.withRoom(ctx, a.pending(plan.Create), nil))
	a.prune(ctx)
	overQuota, refusal := a.create(ctx, append(unreplaced, overQuota...))
	for _, c := range overQuota {
		a.end(c, fmt.Errorf("the organisation's plan has no room for it; delete a resource, or raise the quota (%w)", refusal))
	}
	return a.conclude(ctx)
}

func (a *applier) pending(actions ...plan.Action) (changes []*plan.Change) {
	for i := range a.plan.Changes {
		if c := &a.plan.Changes[i]; c.Status == plan.NotAttempted && slices.Contains(actions, c.Action) {
			changes = append(changes, c)
		}
	}
	return changes
}

func each[T any](concurrency int, items []T, do func(T)) {
	var group errgroup.Group
	group.SetLimit(concurrency)
	for _, item := range items {
		group.Go(func() error { do(item); return nil })
	}
	_ = group.Wait() // nothing returns an error
}

// run makes changes side by side, for as long as the run is not halted.
func (a *applier) run(ctx context.Context, changes []*plan.Change, do func(*plan.Change) error) {
	each(a.options.Concurrency, changes, func(c *plan.Change) {
		if a.halted(ctx) == nil {
			a.end(c, do(c))
		}
	})
}

// halted returns why no further change is to be started, if so.
func (a *applier) halted(ctx context.Context) error {
	a.mu.Lock()
	defer a.mu.Unlock()
	if a.committed {
		return cmp.Or(context.Cause(ctx), a.broken)
	}
	return cmp.Or(context.Cause(ctx), context.Cause(a.Stop), a.broken)
}

// brokenBy returns why not even a change under way can be finished, if so.
func (a *applier) brokenBy() error {
	a.mu.Lock()
	defer a.mu.Unlock()
	return a.broken
}

// end records the outcome of a change.
func (a *applier) end(c *plan.Change, err error) {
	a.step(1)
	a.mu.Lock()
	defer a.mu.Unlock()
	if err == nil {
		c.Status, a.streak = plan.Done, 0
		a.vacated[c.ResourceID] = c.Action == plan.Delete || c.Before != nil && c.Before.Key != c.Key || c.Action == plan.Replace
		return
	}
	a.fail(c, err)
	if failure, ok := errors.AsType[*pangolin.Error](err); ok && failure.Status == http.StatusUnauthorized {
		a.broken = errors.New("the API key is no longer accepted")
	}
	// Each of these has used up its retries; so would all the rest.
	if !pangolin.Uncertain(err) {
		a.streak = 0
	} else if a.streak++; a.streak >= 2*max(a.options.Concurrency, batchSize/5) {
		a.broken = errors.New("too many calls in a row have failed")
	}
}

func (a *applier) fail(c *plan.Change, err error) {
	c.Status = plan.Failed
	if _, ok := errors.AsType[unsupportedError](err); ok {
		a.report(c, reason.Unsupported, err.Error())
		return
	}
	a.failed++
	a.report(c, reason.WriteFailed, fmt.Sprintf("%s failed: %v", c.Action, err))
}

func (a *applier) report(c *plan.Change, reason, message string) {
	sources := c.Sources
	if len(sources) == 0 {
		sources = []string{""}
	}
	for _, source := range sources {
		a.plan.Problems = append(a.plan.Problems, plan.Problem{
			Severity: plan.Error, Reason: reason, Source: source, Key: c.Key, Message: message, Namespace: c.Namespace})
	}
}

// checkGeoRules fails the changes with a rule that could never match.
func (a *applier) checkGeoRules(ctx context.Context) {
	verdicts := map[string]error{}
	for _, c := range a.pending(plan.Create, plan.Replace, plan.Update, plan.Adopt) {
		for _, rule := range c.After.Access.Rules {
			database := map[string]string{"country": "country", "region": "country", "asn": "asn"}[rule.Match]
			if database == "" || c.After.Access.Dashboard || a.halted(ctx) != nil || c.Before != nil && slices.Contains(c.Before.Access.Rules, rule) {
				continue
			}
			if _, asked := verdicts[database]; !asked {
				lacks, err := a.client.LacksGeoDatabase(ctx, database)
				if verdicts[database] = err; lacks {
					verdicts[database] = unsupportedError{fmt.Errorf(
						"%s rules need a MaxMind database, and this Pangolin has none; set server.maxmind_db_path (and server.maxmind_asn_path for asn) there, or remove the rule", rule.Match)}
				}
			}
			if err := verdicts[database]; err != nil {
				a.end(c, err)
				break
			}
		}
	}
}
