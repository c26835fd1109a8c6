package state

import (
	"context"
	"errors"
	"fmt"
	"sync"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/client-go/tools/leaderelection/resourcelock"
)

// watchedLock wraps the elector's lock to learn what the elector does not report:
// why it cannot take the Lease, and when another run has taken it.
type watchedLock struct {
	resourcelock.Interface
	name   string
	lose   context.CancelCauseFunc
	expiry *time.Timer
	now    func() time.Time
	// tried is closed once an attempt has found the Lease taken, or failed.
	tried     chan struct{}
	triedOnce sync.Once

	mu       sync.Mutex
	acquired bool
	renewed  time.Time
	holder   string
	lastErr  error
}

func (l *watchedLock) expire() {
	l.lose(fmt.Errorf("the Lease %s could not be renewed for %s, so another run may be writing; "+
		"this process was paused or cut off from the cluster, so run it again", l.name, renewDeadline))
}

// loseIfTooOld reads two clocks. The monotonic clock stands still while a laptop
// sleeps, and the wall clock can be set back.
func (l *watchedLock) loseIfTooOld() {
	l.mu.Lock()
	defer l.mu.Unlock()
	now := l.now()
	monotonicAge, wallAge := now.Sub(l.renewed), now.Round(0).Sub(l.renewed)
	if max(monotonicAge, wallAge) >= renewDeadline {
		l.expire()
	}
}

// gaveUp returns a channel that is closed when ctx is done.
// A deadline waits for one whole attempt, so
// that a timeout of zero means "do not wait" rather than "do not try".
func (l *watchedLock) gaveUp(ctx, held context.Context) <-chan struct{} {
	done := make(chan struct{})
	go func() {
		select {
		case <-held.Done():
			return
		case <-ctx.Done():
		}
		if errors.Is(ctx.Err(), context.DeadlineExceeded) {
			select {
			case <-held.Done():
				return
			case <-l.tried:
			}
		}
		close(done)
	}()
	return done
}

func (l *watchedLock) Get(ctx context.Context) (*resourcelock.LeaderElectionRecord, []byte, error) {
	record, raw, err := l.Interface.Get(ctx)
	if err != nil {
		return nil, nil, l.noteError(err)
	}
	// The elector would wait a whole Lease duration from now, however old the Lease
	// is. Half a duration past its end is enough to allow for clocks that differ.
	if time.Since(record.RenewTime.Time) > time.Duration(record.LeaseDurationSeconds)*time.Second*3/2 {
		record.HolderIdentity = ""
	}
	l.mu.Lock()
	defer l.mu.Unlock()
	if l.acquired && record.HolderIdentity != l.Identity() {
		l.lose(fmt.Errorf("the Lease %s was lost to %q", l.name, record.HolderIdentity))
	}
	l.holder, l.lastErr = record.HolderIdentity, nil
	if l.holder != "" {
		l.triedOnce.Do(func() { close(l.tried) })
	}
	return record, raw, nil
}

func (l *watchedLock) Create(ctx context.Context, record resourcelock.LeaderElectionRecord) error {
	return l.wrote(record, l.Interface.Create(ctx, record))
}

func (l *watchedLock) Update(ctx context.Context, record resourcelock.LeaderElectionRecord) error {
	l.mu.Lock()
	lost := l.acquired && l.holder != l.Identity()
	l.mu.Unlock()
	// The elector would release the Lease although another run now holds it.
	if lost {
		return fmt.Errorf("the Lease %s now has another holder", l.name)
	}
	return l.wrote(record, l.Interface.Update(ctx, record))
}

func (l *watchedLock) wrote(record resourcelock.LeaderElectionRecord, err error) error {
	if err != nil {
		return l.noteError(err)
	}
	l.mu.Lock()
	defer l.mu.Unlock()
	l.acquired, l.holder = true, l.Identity()
	// Other runs count the Lease's age from the write, however late its reply came.
	l.renewed = record.RenewTime.Time
	l.expiry.Reset(time.Until(record.RenewTime.Add(renewDeadline)))
	return nil
}

func (l *watchedLock) noteError(err error) error {
	l.mu.Lock()
	defer l.mu.Unlock()
	switch {
	case l.acquired && apierrors.IsNotFound(err):
		l.lose(fmt.Errorf("the Lease %s was deleted", l.name))
	case l.acquired:
	case errors.Is(markUnavailable(err), ErrUnavailable) && l.holder == "":
		l.lose(markUnavailable(err))
	case apierrors.IsNotFound(err), apierrors.IsConflict(err), apierrors.IsAlreadyExists(err), errors.Is(err, context.Canceled):
		// The elector tries again.
	case l.holder == "":
		// The cluster cannot be reached, and waiting would only hide that.
		l.lose(fmt.Errorf("taking the Lease %s: %w; check the kubeconfig, and that the cluster is up", l.name, err))
	default:
		l.lastErr = err
	}
	return err
}

func (l *watchedLock) whyNot(cause error) error {
	l.mu.Lock()
	defer l.mu.Unlock()
	if l.holder == "" {
		return fmt.Errorf("taking the Lease %s: %w", l.name, cause)
	}
	return errors.Join(fmt.Errorf("the Lease %s is held by %q, another run for this owner: %w", l.name, l.holder, cause), l.lastErr)
}
