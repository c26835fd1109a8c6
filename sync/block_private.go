package sync

import (
	"context"
	"slices"

	"github.com/pangolinsync/pangolin-sync/plan"
	"github.com/pangolinsync/pangolin-sync/sync/internal/remote"
)

// readPrivateToBlock adds the private resources to org if a key is private, or is
// not public and may have been meant as private.
func (r run) readPrivateToBlock(ctx context.Context, org *remote.Remote, keys []string) error {
	isPrivate := func(key string) bool { return plan.ResourceAt(key).Kind == plan.KindPrivate }
	if slices.ContainsFunc(keys, isPrivate) {
		return org.ListPrivate(ctx)
	}
	public := org.Live()
	isUnknown := func(key string) bool {
		return !slices.ContainsFunc(public, func(live *plan.Live) bool { return live.Key == key })
	}
	if slices.ContainsFunc(keys, isUnknown) {
		return r.readAnyPrivate(ctx, org)
	}
	return nil
}
