package state

import (
	"context"
	"sync"
	"time"

	"github.com/go-logr/logr"
	coordinationv1 "k8s.io/api/coordination/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/client-go/tools/leaderelection"
)

// LeaderName returns the name of the Lease that the owner's active watch holds.
// No owner has a dot in its name, so this is never another owner's [Store.Name].
func (s Store) LeaderName() string { return s.Name() + ".watch" }

// Lead waits until this process is the leader, and then calls work with a
// context that ends when it no longer is. While it waits, it calls standBy with
// each other leader. Two leaders at once do no harm, because each run also
// takes the Lease of [Store.Lock].
func (s Store) Lead(ctx context.Context, standBy func(leader string), work func(context.Context) error) error {
	if err := s.checkLeaderLease(ctx); err != nil {
		return err
	}
	var electing sync.WaitGroup
	defer electing.Wait()
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()

	lock := s.leaseLock(s.LeaderName())
	terms, leaders := make(chan context.Context, 1), make(chan string)
	elector, err := leaderelection.NewLeaderElector(leaderelection.LeaderElectionConfig{
		// The times of Kubernetes' own controllers.
		LeaseDuration: 15 * time.Second, RenewDeadline: 10 * time.Second, RetryPeriod: 2 * time.Second,
		Lock: lock, ReleaseOnCancel: true,
		Callbacks: leaderelection.LeaderCallbacks{
			OnStartedLeading: func(term context.Context) { terms <- term },
			OnStoppedLeading: func() {},
			OnNewLeader: func(leader string) {
				select {
				case leaders <- leader:
				case <-ctx.Done():
				}
			},
		},
	})
	if err != nil {
		return err
	}
	electing.Go(func() { elector.Run(logr.NewContext(ctx, logr.Discard())) })
	for {
		select {
		case <-ctx.Done():
			return nil
		case term := <-terms:
			return work(term)
		case leader := <-leaders:
			if leader != "" && leader != lock.Identity() {
				standBy(leader)
			}
		}
	}
}

// checkLeaderLease finds the errors that the elector would retry for ever.
func (s Store) checkLeaderLease(ctx context.Context) error {
	leases, dryRun := s.Client.CoordinationV1().Leases(s.Namespace), []string{metav1.DryRunAll}
	lease, err := leases.Get(ctx, s.LeaderName(), metav1.GetOptions{})
	if err == nil {
		_, err = leases.Update(ctx, lease, metav1.UpdateOptions{DryRun: dryRun})
	} else if apierrors.IsNotFound(err) {
		lease = &coordinationv1.Lease{ObjectMeta: metav1.ObjectMeta{Name: s.LeaderName()}}
		_, err = leases.Create(ctx, lease, metav1.CreateOptions{DryRun: dryRun})
	}
	if apierrors.IsConflict(err) || apierrors.IsAlreadyExists(err) {
		return nil
	}
	return markUnavailable(err)
}
