package sync

import (
	"context"
	"time"
)

// WithGrace is tested alone, where time can be faked.
func WithGrace(permit, stop context.Context) (context.Context, context.CancelFunc) {
	return withGrace(permit, stop)
}

// SkipSleep has the Syncer call instead where it would wait out Pangolin's caches.
func (s *Syncer) SkipSleep(instead func()) *Syncer {
	s.sleep = func(ctx context.Context, _ time.Duration) error {
		instead()
		return context.Cause(ctx)
	}
	return s
}

// WithClock has the Syncer check the age of its Lease by this clock.
func (s *Syncer) WithClock(now func() time.Time) *Syncer {
	s.now = now
	return s
}
