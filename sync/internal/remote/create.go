package remote

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"slices"
	"strings"

	"github.com/pangolinsync/pangolin-sync/pangolin"
	"github.com/pangolinsync/pangolin-sync/plan"
)

const createAttempts = 3

// create makes the changes' resources. It returns those that found no room in
// the quota, with the refusal, and leaves them without a status.
func (a *applier) create(ctx context.Context, changes []*plan.Change) (overQuota []*plan.Change, refusal error) {
	var creations, staged []*creation
	for _, change := range changes {
		creations = append(creations, newCreation(change, a.Owner))
	}
	for queue := batches(creations); len(queue) > 0 && a.halted(ctx) == nil; {
		batch := queue[0]
		queue = queue[1:]
		err := refusal
		if err == nil {
			err = a.send(ctx, batch)
		}
		if refusal == nil && len(batch) > 1 && refused(err) {
			// One by one, so that a bad host costs only itself.
			queue = slices.Concat(slices.Collect(slices.Chunk(batch, 1)), queue)
			continue
		}
		for _, c := range batch {
			switch {
			case pangolin.OverQuota(err):
				overQuota, refusal = append(overQuota, c.Change), err
			case err == nil && c.staged:
				staged = append(staged, c)
			case refused(err) && strings.HasPrefix(c.Key, "*") && strings.Contains(strings.ToLower(err.Error()), "wildcard"):
				a.end(c.Change, unsupportedError{fmt.Errorf("wildcard hosts need a paid edition of Pangolin; list the hosts one by one (%w)", err)})
			default:
				a.end(c.Change, err)
			}
		}
	}
	a.finish(ctx, staged)
	return overQuota, refusal
}

// refused reports whether the server turned down what a call said, rather than
// failing, or turning down the key.
func refused(err error) bool {
	failure, ok := errors.AsType[*pangolin.Error](err)
	return ok && !pangolin.Uncertain(err) && !pangolin.Denied(err) && failure.Status != http.StatusUnauthorized
}

// send applies one blueprint, all or nothing. What a failed one leaves behind
// is deleted rather than completed, as Newt is never told of its targets.
func (a *applier) send(ctx context.Context, batch []*creation) error {
	entries := make(map[string]pangolin.Entry, len(batch))
	for _, c := range batch {
		entries[c.After.Identifier] = c.entry
	}
	for attempt := 0; ; attempt++ {
		err := a.client.ApplyBlueprint(ctx, entries)
		if !pangolin.Uncertain(err) && !refused(err) {
			return err
		}
		if pangolin.Uncertain(err) && a.client.Wait(ctx, attempt, err) != nil {
			return err
		}
		if listErr := a.list(ctx); listErr != nil {
			return fmt.Errorf("%v; then, looking for what it left: %w", err, listErr) //nolint:errorlint // only the latter decides what comes next
		}
		var left []*pangolin.Row
		whole := 0
		for _, row := range a.rows {
			if entry, ok := entries[row.NiceID]; ok {
				if left = append(left, row); len(row.Targets) == len(entry.Targets) {
					whole++
				}
			}
		}
		if pangolin.Uncertain(err) && whole == len(entries) {
			return nil // only the reply was lost
		}
		for _, row := range left {
			if deleteErr := a.client.DeleteResource(ctx, row.ID); deleteErr != nil {
				return fmt.Errorf("%v; then, deleting what it left: %v", err, deleteErr) //nolint:errorlint // wrapping would have the create tried again
			}
		}
		if refused(err) || attempt == createAttempts-1 || a.halted(ctx) != nil {
			return err
		}
	}
}

// finish completes staged resources by field calls, reads them back, and only
// then opens them.
func (a *applier) finish(ctx context.Context, staged []*creation) {
	for _, stage := range []func(context.Context, *creation, *plan.Live, *details) error{a.furnish, a.open} {
		staged = slices.DeleteFunc(staged, func(c *creation) bool { return c.Status == plan.Failed })
		if len(staged) == 0 {
			return
		}
		listErr := a.list(ctx)
		rows := a.byIdentifier()
		each(a.options.Concurrency, staged, func(c *creation) {
			err := errors.Join(listErr, a.halted(ctx))
			if err == nil {
				err = a.stage(ctx, c, rows[c.After.Identifier], stage)
			}
			if _, gone := errors.AsType[unsupportedError](err); gone {
				a.end(c.Change, err)
			} else if err != nil {
				a.end(c.Change, fmt.Errorf("left disabled for the next run to finish: %w", err))
			}
		})
	}
}

func (a *applier) stage(ctx context.Context, c *creation, row *pangolin.Row, do func(context.Context, *creation, *plan.Live, *details) error) error {
	if row == nil {
		return errNotListed
	}
	live := a.liveOf(row)
	have, err := a.read(ctx, live, &c.After.Access)
	if err != nil {
		return err
	}
	if live.Locked != "" {
		return unsupportedError{errors.New(live.Locked)} // later runs hold it for the same reason
	}
	return do(ctx, c, live, have)
}

func (a *applier) furnish(ctx context.Context, c *creation, live *plan.Live, have *details) error {
	closed := *c.After
	closed.Enabled = false
	return a.update(ctx, live.ID, have, &live.Resource, &closed)
}

func (a *applier) open(ctx context.Context, c *creation, live *plan.Live, _ *details) error {
	live.Enabled, live.Access.Dashboard = c.After.Enabled, c.After.Access.Dashboard
	for i, place := range live.Access.Secrets() {
		if wanted := *c.After.Access.Secrets()[i]; *place != nil && wanted != nil {
			*place = wanted // it cannot be read, and we have just set it
		}
	}
	if !plan.Equal(&live.Resource, c.After) {
		return errors.New("it does not read back as it was written; the next plan shows the difference")
	}
	patch := pangolin.Patch{Enabled: &c.After.Enabled}
	protocol, port := plan.SplitKey(c.Key)
	if port != 0 {
		patch.ProxyPort = &port
	}
	err := a.client.UpdateResource(ctx, live.ID, patch)
	if port != 0 && refused(err) && strings.Contains(err.Error(), "proxyPort") {
		return errors.Join(unsupportedError{fmt.Errorf(
			"this Pangolin has raw resources off; set flags.allow_raw_resources: true in its config.yml, and give Traefik the entry point %s-%d with the address :%d/%s",
			protocol, port, port, protocol)}, a.client.DeleteResource(ctx, live.ID))
	}
	if err == nil {
		a.end(c.Change, nil)
	}
	return err
}
