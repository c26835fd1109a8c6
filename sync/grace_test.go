package sync_test

import (
	"context"
	"errors"
	"fmt"
	"testing"
	"testing/synctest"
	"time"

	"github.com/pangolinsync/pangolin-sync/sync"
)

func TestWritesGetTwentySecondsAfterAStop(t *testing.T) {
	t.Parallel()
	synctest.Test(t, func(t *testing.T) {
		stop, terminate := context.WithCancelCause(t.Context())
		ctx, cancel := sync.WithGrace(t.Context(), stop)
		defer cancel()

		time.Sleep(time.Hour)
		terminate(errors.New("terminated"))
		start := time.Now()
		<-ctx.Done()
		expect(t, "the grace", time.Since(start), 20*time.Second)
		expect(t, "the cause", fmt.Sprint(context.Cause(ctx)), "terminated, and calls in flight did not finish in 20s")
	})
}

func TestALostLeaseCutsTheGraceShort(t *testing.T) {
	t.Parallel()
	synctest.Test(t, func(t *testing.T) {
		permit, lose := context.WithCancelCause(t.Context())
		stop, terminate := context.WithCancel(t.Context())
		ctx, cancel := sync.WithGrace(permit, stop)
		defer cancel()

		terminate()
		time.Sleep(time.Second)
		lose(errors.New("the Lease is lost"))
		expect(t, "the cause", fmt.Sprint(context.Cause(ctx)), "the Lease is lost")
	})
}
