package remote

import (
	"context"
	"errors"
	"net/http"

	"github.com/pangolinsync/pangolin-sync/pangolin"
)

const (
	createAttempts = 3
	// readAttempts is how often a write is looked for before it counts as lost.
	readAttempts = 4
)

// readUntil calls read until it finds what it looks for, with growing pauses.
// A database replica can serve old data for a moment after a write.
func (r *Remote) readUntil(ctx context.Context, read func() (found bool, err error)) (bool, error) {
	for attempt := 0; ; attempt++ {
		found, err := read()
		if found && err == nil || attempt == readAttempts-1 || err != nil && !pangolin.NotFound(err) {
			return found && err == nil, err
		}
		if err := r.client.Wait(ctx, attempt, nil); err != nil {
			return false, err
		}
	}
}

// createOnce makes a create that must not happen twice. If a failure leaves open
// whether it happened, it looks before it tries again.
func (r *Remote) createOnce(ctx context.Context, create func() error, exists func() (bool, error)) error {
	for attempt := 0; ; attempt++ {
		err := create()
		if !pangolin.Uncertain(err) || r.client.Wait(ctx, attempt, err) != nil {
			return err
		}
		found, readErr := r.readUntil(ctx, exists)
		if found {
			return nil
		}
		if readErr != nil || attempt == createAttempts-1 {
			return err
		}
	}
}

// refused reports whether the server rejected what a call said. That excludes
// a server that failed, and one that rejected the API key.
func refused(err error) bool {
	failure, ok := errors.AsType[*pangolin.Error](err)
	return ok && !pangolin.Uncertain(err) && !pangolin.Denied(err) && failure.Status != http.StatusUnauthorized
}
