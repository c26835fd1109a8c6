package cluster

import (
	"context"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
)

// LeaderName is the name of the Lease of the owner's one active watch. The dot
// keeps it apart from every owner's [Cluster.StateName].
func (c *Cluster) LeaderName() string { return c.StateName() + ".watch" }

// Lead takes that Lease. If another has it, Lead calls standBy with the holder,
// and then waits for as long as ctx lasts.
func (c *Cluster) Lead(ctx context.Context, standBy func(holder string)) (*Lease, error) {
	once, cancel := context.WithTimeout(ctx, 0)
	defer cancel()
	lease, err := c.Lock(once, c.LeaderName())
	if err == nil {
		return lease, nil
	}
	taken, unread := c.Client.CoordinationV1().Leases(c.stateNamespace).Get(ctx, c.LeaderName(), metav1.GetOptions{})
	if unread != nil || taken.Spec.HolderIdentity == nil || *taken.Spec.HolderIdentity == "" {
		return nil, err
	}
	standBy(*taken.Spec.HolderIdentity)
	return c.Lock(ctx, c.LeaderName())
}
