package sync

import (
	"context"
	"errors"

	"golang.org/x/sync/errgroup"
	"k8s.io/apimachinery/pkg/types"

	"github.com/pangolinsync/pangolin-sync/sync/internal/cluster"
	"github.com/pangolinsync/pangolin-sync/sync/internal/desired"
	"github.com/pangolinsync/pangolin-sync/sync/internal/remote"
	"github.com/pangolinsync/pangolin-sync/sync/internal/source"
)

// read gets both sides, all but the details of live resources.
func (r *run) read(ctx context.Context) error {
	var needs desired.Needs
	if r.goal != Destroy {
		if err := r.readSources(ctx); err != nil {
			return err
		}
		needs = r.translation.Needs()
	}
	group, ctx := errgroup.WithContext(ctx)
	group.Go(func() error { return r.readSecrets(ctx, needs.Secrets, false) })
	group.Go(func() error { return r.readLedger(ctx) })
	group.Go(func() (err error) {
		r.remote, err = remote.Read(ctx, r.client, remote.Options{
			Roles: needs.Roles, Users: needs.Users, Concurrency: r.options.Concurrency, Progress: r.options.Progress})
		return err
	})
	return group.Wait()
}

func (r *run) readSources(ctx context.Context) (err error) {
	o := &r.options
	if r.cluster != nil {
		r.objects, err = source.ReadCluster(ctx, source.View{Client: r.cluster.Client, Namespaces: o.Namespaces, GatewayAPI: o.GatewayAPI})
	} else {
		r.objects, err = readFiles(ctx, o)
	}
	if err == nil {
		r.translation = desired.Translate(r.objects, r.config)
	}
	return err
}

// readFiles stops waiting when ctx is done, since a pipe may never end.
func readFiles(ctx context.Context, o *Options) (*source.Objects, error) {
	namespace := "default"
	if len(o.Namespaces) == 1 {
		namespace = o.Namespaces[0]
	}
	var objects *source.Objects
	done := make(chan error, 1)
	go func() {
		var err error
		objects, err = source.ReadFiles(o.Files, o.Stdin, namespace)
		done <- err
	}()
	select {
	case err := <-done:
		return objects, err
	case <-ctx.Done():
		return nil, context.Cause(ctx)
	}
}

// readSecrets excuses, if asked to, those that files lack: few keep them in Git.
func (r *run) readSecrets(ctx context.Context, names []types.NamespacedName, excuse bool) (err error) {
	if len(names) == 0 {
		return nil
	}
	if r.cluster != nil {
		r.secrets, err = r.cluster.Secrets(ctx, names)
		return err
	}
	r.secrets = desired.Secrets{}
	for _, name := range names {
		r.secrets[name] = desired.Secret{Missing: "is not among the manifests; add it with another -f", Excused: excuse}
	}
	for _, secret := range r.objects.Secrets {
		r.secrets[types.NamespacedName{Namespace: secret.Namespace, Name: secret.Name}] = desired.Secret{Secret: secret}
	}
	return nil
}

func (r *run) readLedger(ctx context.Context) error {
	if r.cluster == nil {
		return nil
	}
	ledger, err := r.cluster.LoadLedger(ctx, r.options.Pangolin.Org)
	if err == nil && r.permit != nil {
		// A ledger that is never saved would have every run set every secret.
		err = r.cluster.CheckLedger(ctx, ledger)
	}
	if errors.Is(err, cluster.ErrNoState) {
		r.goStateless(ctx, err)
		return nil
	} else if err != nil {
		return err
	}
	r.memory = &memory{ledger: ledger, key: []byte(r.key)}
	return nil
}
