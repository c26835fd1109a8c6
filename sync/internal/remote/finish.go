package remote

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/pangolinsync/pangolin-sync/internal/mark"
	"github.com/pangolinsync/pangolin-sync/internal/text"
	"github.com/pangolinsync/pangolin-sync/pangolin"
	"github.com/pangolinsync/pangolin-sync/plan"
	"github.com/pangolinsync/pangolin-sync/sync/internal/steps"
)

// finish checks the finished changes against a new list, and sums up the run.
func (e *executor) finish(ctx context.Context) error {
	halted := e.halted(ctx)
	listErr := errors.Join(e.verify(ctx), e.verifyPrivate(ctx))
	if listErr != nil {
		listErr = fmt.Errorf("checking the result: %w", listErr)
	}
	e.plan.Report()

	notAttempted := 0
	for i := range e.plan.Changes {
		if e.plan.Changes[i].Status == plan.NotAttempted {
			notAttempted++
		}
	}
	var err error
	if halted != nil && notAttempted+e.failed > 0 {
		err = fmt.Errorf("stopped with %s failed and %d not attempted: %w", text.Count(e.failed, "change"), notAttempted, halted)
	} else if e.failed > 0 {
		err = fmt.Errorf("%s failed", text.Count(e.failed, "change"))
	}
	if err != nil && ctx.Err() != nil {
		return err // the list failed for the same reason
	}
	return errors.Join(err, listErr)
}

// verify fails each finished change that the list does not show.
func (e *executor) verify(ctx context.Context) error {
	var lost map[*plan.Change]error
	_, err := e.readUntil(ctx, func() (bool, error) {
		if err := e.list(ctx); err != nil {
			return false, err
		}
		lost = map[*plan.Change]error{}
		rows := e.byIdentifier()
		for _, c := range e.done() {
			if err := e.checkListed(c, rows); err != nil {
				lost[c] = err
			}
		}
		return len(lost) == 0, nil
	})
	if err != nil {
		return err
	}
	for c, err := range lost {
		e.fail(c, err)
	}
	e.updateHosts()
	return nil
}

// done returns the finished changes of hosts and ports.
func (e *executor) done() []*plan.Change {
	return slices.DeleteFunc(hostAndPortChanges(e.plan), func(c *plan.Change) bool { return c.Status != plan.Done })
}

func (e *executor) checkListed(c *plan.Change, rows map[string]*pangolin.Row) error {
	if e.deleted[c.ResourceID] && e.rows[c.ResourceID] != nil {
		return errNotDeleted
	}
	if c.Action == plan.Delete {
		return nil
	}
	row := rows[c.After.Identifier]
	if row == nil {
		return errNotListed
	}
	if c.Joiner != "" {
		return nil // its targets were read back, and the rest is the holder's
	}
	got, want := e.liveOf(row).Resource, asListedNow(c.After, row)
	want = shownInRow(&want)
	got.Targets, want.Targets = onOwnSites(got.Targets, c), onOwnSites(want.Targets, c)
	if c.After.Access.Dashboard && c.Action != plan.Create {
		want.Access = got.Access
	}
	if !plan.Equal(got, want) {
		return errNotStored("change")
	}
	return nil
}

// asListedNow adds a block by hand that came during the run.
func asListedNow(wanted *plan.Resource, row *pangolin.Row) plan.Resource {
	if mark.BlockedByHand(row.Name) {
		return steps.WithBlockByHand(*wanted)
	}
	return steps.WithoutBlockByHand(*wanted)
}

// updateHosts brings the plan's hosts up to date with the finished changes.
func (e *executor) updateHosts() {
	type claim struct{ key, namespace string }
	rows, written := e.byIdentifier(), map[claim]*plan.Live{}
	for _, c := range e.done() {
		if c.After != nil {
			row := rows[c.After.Identifier]
			live := e.liveOf(row)
			live.Resource = asListedNow(c.After, row)
			written[claim{c.Key, c.Namespace}] = live
		}
	}
	for i := range e.plan.Hosts {
		host := &e.plan.Hosts[i]
		live := written[claim{host.Key, host.Namespace}]
		if live != nil && host.State == plan.Pending {
			host.State, host.Live = plan.InSync, live
		} else if host.Live != nil && isHostOrPort(host.Live.Kind) && e.rows[host.Live.ID] == nil {
			host.Live = nil
		}
	}
	e.plan.Hosts = slices.DeleteFunc(e.plan.Hosts, func(h plan.Host) bool { return h.State == plan.Unwanted && h.Live == nil })
}
