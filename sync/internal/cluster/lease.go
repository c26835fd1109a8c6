package cluster

import (
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"os"
	"strings"
	"sync"
	"time"

	"github.com/go-logr/logr"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/client-go/tools/leaderelection"
	"k8s.io/client-go/tools/leaderelection/resourcelock"
)

const (
	leaseDuration = 60 * time.Second
	// renewDeadline leaves a holder that cannot renew 20 s to be quiet in.
	renewDeadline = 40 * time.Second
	renewPeriod   = time.Second
)

// Lease is a held Lease.
type Lease struct {
	// Held is cancelled, with the cause, as soon as the Lease is lost.
	Held context.Context //nolint:containedctx // it is what Lock hands out
	// Release gives the Lease up. It must be called.
	Release func()
}

// Lock takes a Lease in the state namespace, and renews it until it is
// released. It waits for as long as ctx lasts; ctx has no say after that.
func (c *Cluster) Lock(ctx context.Context, name string) (*Lease, error) {
	hostname, _ := os.Hostname() // it only helps people find the holder
	held, lose := context.WithCancelCause(context.WithoutCancel(ctx))
	lock := &watchedLock{lose: lose, name: c.stateNamespace + "/" + name, Interface: &resourcelock.LeaseLock{
		LeaseMeta:  metav1.ObjectMeta{Namespace: c.stateNamespace, Name: name},
		Labels:     c.labels(),
		Client:     c.Client.CoordinationV1(),
		LockConfig: resourcelock.ResourceLockConfig{Identity: hostname + "_" + strings.ToLower(rand.Text()[:8])},
	}}
	lock.tried = make(chan struct{})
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
		return nil, err
	}
	// The elector tells of a failure to renew only after it has tried to
	// release, which may take until another run has begun.
	lock.expiry = time.AfterFunc(time.Duration(1<<62), func() { lose(fmt.Errorf("the Lease %s could not be renewed", lock.name)) })
	go func() {
		defer close(finished)
		elector.Run(logr.NewContext(held, logr.Discard()))
		lose(fmt.Errorf("the Lease %s could not be renewed", lock.name))
	}()
	release := func() {
		lose(context.Canceled)
		<-finished
		lock.expiry.Stop()
	}
	select {
	case <-acquired:
		return &Lease{Held: held, Release: release}, nil
	case <-held.Done():
		release()
		return nil, context.Cause(held)
	case <-lock.gaveUp(ctx, held):
		release()
		return nil, lock.whyNot(context.Cause(ctx))
	}
}

// watchedLock sees what the elector keeps to itself: why it cannot have the
// Lease, and the moment that somebody else does.
type watchedLock struct {
	resourcelock.Interface
	name   string
	lose   context.CancelCauseFunc
	expiry *time.Timer
	// tried is closed once an attempt has found the Lease taken, or failed.
	tried     chan struct{}
	triedOnce sync.Once

	mu      sync.Mutex
	ours    bool
	holder  string
	lastErr error
}

// gaveUp is closed when ctx is done. A deadline waits for one whole attempt,
// so that a timeout of zero means "do not wait" rather than "do not try".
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
		return nil, nil, l.note(err)
	}
	// The elector would wait a whole term from its own first look. Half a term
	// past the end is margin enough for clocks that differ.
	if time.Since(record.RenewTime.Time) > time.Duration(record.LeaseDurationSeconds)*time.Second*3/2 {
		record.HolderIdentity = ""
	}
	l.mu.Lock()
	defer l.mu.Unlock()
	if l.ours && record.HolderIdentity != l.Identity() {
		l.lose(fmt.Errorf("the Lease %s was lost to %q", l.name, record.HolderIdentity))
	}
	if l.holder, l.lastErr = record.HolderIdentity, nil; l.holder != "" {
		l.triedOnce.Do(func() { close(l.tried) })
	}
	return record, raw, nil
}

func (l *watchedLock) Create(ctx context.Context, record resourcelock.LeaderElectionRecord) error {
	return l.wrote(record, l.Interface.Create(ctx, record))
}

func (l *watchedLock) Update(ctx context.Context, record resourcelock.LeaderElectionRecord) error {
	l.mu.Lock()
	lost := l.ours && l.holder != l.Identity()
	l.mu.Unlock()
	// The elector releases on what it last saw, and would free the new holder's.
	if lost {
		return fmt.Errorf("the Lease %s is no longer ours", l.name)
	}
	return l.wrote(record, l.Interface.Update(ctx, record))
}

func (l *watchedLock) wrote(record resourcelock.LeaderElectionRecord, err error) error {
	if err != nil {
		return l.note(err)
	}
	l.mu.Lock()
	defer l.mu.Unlock()
	l.ours, l.holder = true, l.Identity()
	// Others count the term from the write, however late its reply came.
	l.expiry.Reset(time.Until(record.RenewTime.Add(renewDeadline)))
	return nil
}

func (l *watchedLock) note(err error) error {
	l.mu.Lock()
	defer l.mu.Unlock()
	switch {
	case l.ours && apierrors.IsNotFound(err):
		l.lose(fmt.Errorf("the Lease %s was deleted", l.name))
	case l.ours:
	case errors.Is(noState(err), ErrNoState) && l.holder == "":
		l.lose(noState(err))
	case apierrors.IsNotFound(err), apierrors.IsConflict(err), apierrors.IsAlreadyExists(err), errors.Is(err, context.Canceled):
		// The next call settles it.
	case l.holder == "":
		// The cluster is not to be reached, and waiting would only hide that.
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
