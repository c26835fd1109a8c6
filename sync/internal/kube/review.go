package kube

import (
	"context"
	"fmt"

	"golang.org/x/sync/errgroup"
	authorizationv1 "k8s.io/api/authorization/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/client-go/rest"
)

// As returns a connection that acts as another user.
func (c *Cluster) As(user string) (*Cluster, error) {
	other := *c
	other.Config = rest.CopyConfig(c.Config)
	other.Config.Impersonate = rest.ImpersonationConfig{UserName: user}
	var err error
	other.Client, err = New(other.Config)
	return &other, err
}

// Allows asks the API server which of the requests it would allow. Asking stores
// nothing, and needs no permission.
func (c *Cluster) Allows(ctx context.Context, requests []authorizationv1.ResourceAttributes) ([]bool, error) {
	allowed := make([]bool, len(requests))
	group, ctx := errgroup.WithContext(ctx)
	group.SetLimit(Concurrency)
	for i := range requests {
		group.Go(func() error {
			review, err := c.Client.AuthorizationV1().SelfSubjectAccessReviews().Create(ctx, &authorizationv1.SelfSubjectAccessReview{
				Spec: authorizationv1.SelfSubjectAccessReviewSpec{ResourceAttributes: &requests[i]},
			}, metav1.CreateOptions{})
			if err != nil {
				return fmt.Errorf("asking what is allowed: %w", err)
			}
			allowed[i] = review.Status.Allowed
			return nil
		})
	}
	return allowed, group.Wait()
}
