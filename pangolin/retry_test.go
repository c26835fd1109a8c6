package pangolin

import (
	"context"
	"errors"
	"strings"
	"testing"
)

// allowWrites allows a number of attempts, and refuses the rest with err.
type allowWrites struct {
	left int
	err  error
}

func (a *allowWrites) CheckWrite(context.Context) error {
	if a.left == 0 {
		return a.err
	}
	a.left--
	return nil
}

func TestWriteCheckIsAskedBeforeEveryAttempt(t *testing.T) {
	t.Parallel()
	expired := errors.New("the Lease has expired")
	for allowed := range 3 {
		c := serving(t, refusing(500, "oops"))
		c.config.WriteCheck = &allowWrites{allowed, expired}
		err := c.DeleteResource(t.Context(), 1)
		if err != expired { //nolint:errorlint // it must not even be wrapped
			t.Errorf("after %d attempts: got %v, want the check's own error", allowed, err)
		}
		expectRequests(t, c, allowed)

		_, err = c.Sites(t.Context())
		expectError(t, err, "oops")
		expectRequests(t, c, allowed+1+maxRetries)
	}
}

func TestACanceledCallGivesNoAdvice(t *testing.T) {
	t.Parallel()
	ctx, cancel := context.WithCancelCause(t.Context())
	cancel(errors.New("the Lease was lost"))
	_, err := serving(t, replying(200, noSites)).Sites(ctx)
	if err == nil || !strings.HasSuffix(err.Error(), ": the Lease was lost") {
		t.Errorf("got %v", err)
	}
}
