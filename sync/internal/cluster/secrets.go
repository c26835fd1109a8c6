package cluster

import (
	"context"
	"fmt"

	"golang.org/x/sync/errgroup"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"

	"github.com/pangolinsync/pangolin-sync/sync/internal/desired"
)

// concurrency bounds the requests in flight to the API server.
const concurrency = 16

// Secrets gets Secrets one by one, so that nobody needs the right to list them.
// One that is missing or forbidden is its host's problem, not the run's.
func (c *Cluster) Secrets(ctx context.Context, names []types.NamespacedName) (desired.Secrets, error) {
	found := make([]desired.Secret, len(names))
	group, ctx := errgroup.WithContext(ctx)
	group.SetLimit(concurrency)
	for i, name := range names {
		group.Go(func() error {
			secret, err := c.Client.CoreV1().Secrets(name.Namespace).Get(ctx, name.Name, metav1.GetOptions{})
			switch {
			case err == nil:
				found[i].Secret = secret
			case apierrors.IsNotFound(err):
				found[i].Missing = "is not found; create it"
			case apierrors.IsForbidden(err):
				found[i].Missing = "may not be read; allow pangolin-sync to get Secrets in that namespace"
			default:
				return fmt.Errorf("reading the Secret %s: %w", name, err)
			}
			return nil
		})
	}
	if err := group.Wait(); err != nil {
		return nil, err
	}
	secrets := make(desired.Secrets, len(names))
	for i, name := range names {
		secrets[name] = found[i]
	}
	return secrets, nil
}

// APIKey reads the field api-key of a Secret.
func (c *Cluster) APIKey(ctx context.Context, namespace, name string) (string, error) {
	secret, err := c.Client.CoreV1().Secrets(namespace).Get(ctx, name, metav1.GetOptions{})
	if err != nil {
		return "", fmt.Errorf("reading the API key: %w; check --pangolin-api-key-secret and --pangolin-api-key-namespace", err)
	}
	key, ok := secret.Data["api-key"]
	if !ok {
		return "", fmt.Errorf("the Secret %s/%s has no field api-key; put the key there", namespace, name)
	}
	return string(key), nil
}
