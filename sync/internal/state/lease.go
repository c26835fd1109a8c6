package state

import (
	"context"
	"crypto/rand"
	"os"
	"strings"
	"time"

	"github.com/go-logr/logr"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/client-go/tools/leaderelection"
	"k8s.io/client-go/tools/leaderelection/resourcelock"
)

const (
	leaseDuration = 60 * time.Second
	// renewDeadline stops a holder 20 s before another run may take the Lease,
	// so that its last requests can end.
	renewDeadline = 40 * time.Second
	renewPeriod   = time.Second
)

// Lease is a run's right to write.
type Lease struct {
	// Held is cancelled, with the cause, when the Lease is found to be lost.
	Held context.Context //nolint:containedctx // it is what Lock hands out
	// Check returns an error if another run may have the Lease by now. Call it
	// before each write: after the process was paused, Held is cancelled too late.
	Check func() error
	// Release gives the Lease up. It must be called.
	Release func()
}

// NoLease returns the Lease of a run that goes on without one. It is never lost.
func NoLease(ctx context.Context) Lease {
	return Lease{Held: context.WithoutCancel(ctx), Check: func() error { return nil }, Release: func() {}}
}

func (s Store) leaseLock(name string) *resourcelock.LeaseLock {
	hostname, _ := os.Hostname() // it only helps people to find the holder
	return &resourcelock.LeaseLock{
		LeaseMeta:  metav1.ObjectMeta{Namespace: s.Namespace, Name: name},
		Labels:     Labels(s.Owner),
		Client:     s.Client.CoordinationV1(),
		LockConfig: resourcelock.ResourceLockConfig{Identity: hostname + "_" + strings.ToLower(rand.Text()[:8])},
	}
}

// Lock takes the owner's Lease, and renews it until it is released. The context
// limits only the wait for it.
func (s Store) Lock(ctx context.Context) (Lease, error) {
	if s.Client == nil {
		return NoLease(ctx), nil
	}
	held, lose := context.WithCancelCause(context.WithoutCancel(ctx))
	lock := &watchedLock{Interface: s.leaseLock(s.Name()), lose: lose, now: s.Now, tried: make(chan struct{})}
	lock.name = lock.Describe()
	if lock.now == nil {
		lock.now = time.Now
	}
	acquired, finished := make(chan struct{}), make(chan struct{})
	elector, err := leaderelection.NewLeaderElector(leaderelection.LeaderElectionConfig{
		Lock: lock, LeaseDuration: leaseDuration, RenewDeadline: renewDeadline, RetryPeriod: renewPeriod, ReleaseOnCancel: true,
		Callbacks: leaderelection.LeaderCallbacks{
			OnStartedLeading: func(context.Context) { close(acquired) },
			OnStoppedLeading: func() {},
		},
	})
	if err != nil {
		lose(err)
		return Lease{}, err
	}
	// The elector reports a failure to renew only after it has tried to release
	// the Lease. Another run may have begun by then.
	lock.expiry = time.AfterFunc(time.Duration(1<<62), lock.expire)
	go func() {
		defer close(finished)
		elector.Run(logr.NewContext(held, logr.Discard()))
		lock.expire()
	}()
	release := func() {
		lose(context.Canceled)
		<-finished
		lock.expiry.Stop()
	}
	select {
	case <-acquired:
		check := func() error {
			lock.loseIfTooOld()
			return context.Cause(held)
		}
		return Lease{Held: held, Check: check, Release: release}, nil
	case <-held.Done():
		release()
		return Lease{}, context.Cause(held)
	case <-lock.gaveUp(ctx, held):
		release()
		return Lease{}, lock.whyNot(context.Cause(ctx))
	}
}
