package input

import (
	"context"
	"io"

	"k8s.io/apimachinery/pkg/types"

	"github.com/pangolinsync/pangolin-sync/sync/internal/desired"
	"github.com/pangolinsync/pangolin-sync/sync/internal/source"
)

// Files reads manifests.
type Files struct {
	// Paths are files or folders. "-" is Stdin.
	Paths []string
	Stdin io.Reader
	// Namespace is for objects that name none.
	Namespace string
	// SecretsOptional makes a missing Secret a warning. Few people keep them in Git.
	SecretsOptional bool
}

// Objects implements [Reader]. It stops waiting when ctx is done, because a
// pipe may never end.
func (f Files) Objects(ctx context.Context) (*source.Objects, error) {
	var objects *source.Objects
	done := make(chan error, 1)
	go func() {
		var err error
		objects, err = source.ReadFiles(f.Paths, f.Stdin, f.Namespace)
		done <- err
	}()
	select {
	case err := <-done:
		return objects, err
	case <-ctx.Done():
		return nil, context.Cause(ctx)
	}
}

// Secrets implements [Reader].
func (f Files) Secrets(_ context.Context, objects *source.Objects, names []types.NamespacedName) (desired.Secrets, error) {
	secrets := desired.Secrets{}
	for _, name := range names {
		secrets[name] = desired.Secret{Missing: "is not among the manifests; add it with another -f", Excused: f.SecretsOptional}
	}
	for _, secret := range objects.Secrets {
		name := types.NamespacedName{Namespace: secret.Namespace, Name: secret.Name}
		if _, needed := secrets[name]; needed {
			secrets[name] = desired.Secret{Secret: secret}
		}
	}
	return secrets, nil
}
