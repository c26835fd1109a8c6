package remote

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/pangolinsync/pangolin-sync/internal/text"
	"github.com/pangolinsync/pangolin-sync/plan"
)

var errNotListed = errors.New("the server accepted it, but does not list it")

// conclude lists once more, since an accepted call is no proof, and brings the
// plan's hosts up to date.
func (a *applier) conclude(ctx context.Context) error {
	halted := a.halted(ctx)
	for _, c := range a.pending(plan.Replace) {
		if a.vacated[c.ResourceID] {
			a.fail(c, errors.New("the old resource is deleted; the next run creates the new one"))
		}
	}
	listErr := a.list(ctx)
	if listErr == nil {
		a.verify()
	} else {
		listErr = fmt.Errorf("checking the result: %w", listErr)
	}
	a.plan.Report()

	var err error
	if left := len(a.pending(plan.Create, plan.Update, plan.Replace, plan.Adopt, plan.Delete)); halted != nil && left+a.failed > 0 {
		err = fmt.Errorf("stopped with %s failed and %d not attempted: %w", text.Count(a.failed, "change"), left, halted)
	} else if a.failed > 0 {
		err = fmt.Errorf("%s failed", text.Count(a.failed, "change"))
	}
	if err != nil && ctx.Err() != nil {
		return err // the list failed for the same reason
	}
	return errors.Join(err, listErr)
}

func (a *applier) verify() {
	rows := a.byIdentifier()
	made := map[[2]string]*plan.Live{}
	for i := range a.plan.Changes {
		c := &a.plan.Changes[i]
		switch {
		case c.Status != plan.Done:
		case c.Action == plan.Delete:
			if a.rows[c.ResourceID] != nil {
				a.fail(c, errors.New("the server accepted it, but still lists the resource"))
			}
		case rows[c.After.Identifier] == nil:
			a.fail(c, errNotListed)
		default:
			live, want := a.liveOf(rows[c.After.Identifier]), shownInRow(c.After)
			if c.After.Access.Dashboard && c.Action != plan.Create {
				want.Access = live.Access
			}
			if plan.Equal(live.Resource, want) {
				live.Resource = *c.After
				made[[2]string{c.Key, c.Namespace}] = live
			} else {
				a.fail(c, errors.New("the server accepted it, but lists something else; the next plan shows the difference"))
			}
		}
	}
	for i := range a.plan.Hosts {
		host := &a.plan.Hosts[i]
		if live := made[[2]string{host.Key, host.Namespace}]; live != nil && host.State == plan.Pending {
			host.State, host.Live = plan.InSync, live
		} else if host.Live != nil && a.rows[host.Live.ID] == nil {
			host.Live = nil
		}
	}
	a.plan.Hosts = slices.DeleteFunc(a.plan.Hosts, func(h plan.Host) bool { return h.State == plan.Unwanted && h.Live == nil })
}
