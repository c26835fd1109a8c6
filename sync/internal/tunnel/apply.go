package tunnel

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/pangolinsync/pangolin-sync/internal/reason"
	"github.com/pangolinsync/pangolin-sync/internal/text"
	"github.com/pangolinsync/pangolin-sync/pangolin"
	"github.com/pangolinsync/pangolin-sync/plan"
)

// routeRefresh is twice the time in which Traefik fetches Pangolin's routes.
// Until it has, it sends requests to a site whose targets are gone.
const routeRefresh = 10 * time.Second

// Executor makes the changes of sites and domains.
type Executor struct {
	// Setup gets the ids of what is created.
	Setup  *Setup
	Client *pangolin.Client
	Secret Secret
	// Stop, once done, lets the change under way finish and starts no more.
	Stop context.Context //nolint:containedctx // a signal, not a scope for calls
	// Sleep waits, unless its context ends first.
	Sleep func(context.Context, time.Duration) error
	// ApplyHosts makes a plan's changes, none of which is of a site or a domain.
	// It gets the sites and domains as they are by then.
	ApplyHosts func(*plan.Plan, []pangolin.Site, []pangolin.Domain) error
}

// Apply makes all of a plan's changes, and records in it how each ended: first
// the sites and domains that hosts need, then the hosts, then deletes of sites.
func (e *Executor) Apply(ctx context.Context, p *plan.Plan) error {
	var first, hosts, last []*plan.Change
	for i := range p.Changes {
		change := &p.Changes[i]
		change.Status = plan.NotAttempted
		switch {
		case !change.IsSiteOrDomain():
			hosts = append(hosts, change)
		case change.Action == plan.Delete:
			last = append(last, change)
		default:
			first = append(first, change)
		}
	}

	firstErr := e.each(ctx, p, first, e.prepare)
	hostsErr := e.applyHosts(p, hosts, first)
	e.waitForRoutes(ctx, last)
	return errors.Join(firstErr, hostsErr, e.each(ctx, p, last, e.deleteSite))
}

// each makes the changes one by one, until the run is stopped.
func (e *Executor) each(ctx context.Context, p *plan.Plan, changes []*plan.Change, do func(context.Context, *plan.Change) error) error {
	var failed []string
	for _, change := range changes {
		stopped := cmp.Or(context.Cause(ctx), context.Cause(e.Stop))
		if stopped != nil {
			return fmt.Errorf("stopped before the %s of %s: %w", change.Action, change.Key, stopped)
		}
		if slices.Contains(failed, change.Key) {
			continue // the old site still has this identifier
		}
		err := do(ctx, change)
		if err == nil {
			change.Status = plan.Done
			continue
		}
		change.Status, failed = plan.Failed, append(failed, change.Key)
		p.Report(plan.Problem{Severity: plan.Error, Reason: reason.WriteFailed, Key: change.Key, Message: fmt.Sprintf("%s failed: %v", change.Action, err)})
	}
	if len(failed) > 0 {
		return fmt.Errorf("the change of %s failed", text.Some(failed))
	}
	return nil
}

func (e *Executor) prepare(ctx context.Context, c *plan.Change) error {
	name := c.After.Identifier
	id, _ := e.Setup.identify(name)
	switch {
	case c.Kind == plan.KindDomain:
		return e.createDomain(ctx, name)
	case c.Action == plan.Create:
		return e.createSite(ctx, id.replica)
	case c.Action == plan.Replace:
		return e.replaceSite(ctx, c.ResourceID, id.replica)
	case id.retired:
		return e.renameSite(ctx, c.ResourceID, name)
	default:
		return e.store(ctx, id.replica, e.Setup.Live.Credentials[id.replica])
	}
}

// waitForRoutes waits if a site that is about to be deleted may be serving requests.
func (e *Executor) waitForRoutes(ctx context.Context, deletes []*plan.Change) {
	serving := slices.ContainsFunc(deletes, func(c *plan.Change) bool {
		site, _ := siteNamed(e.Setup.Live.Sites, c.Before.Identifier)
		return IsOnline(site)
	})
	if serving && ctx.Err() == nil {
		_ = e.Sleep(e.Stop, routeRefresh) // the deletes see that the run was stopped
	}
}
