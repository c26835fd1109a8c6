package sync

import (
	"context"

	"github.com/pangolinsync/pangolin-sync/plan"
)

// Validate checks the sources with no Pangolin and no key, so it cannot know
// domains, sites, roles or users. The plan has hosts and problems, and no changes.
func (s *Syncer) Validate(ctx context.Context) (*plan.Plan, error) {
	ctx, cancel := s.limit(ctx)
	defer cancel()
	r := &run{Syncer: s}
	if err := r.connectCluster(); err != nil {
		return nil, err
	}
	if err := r.readSources(ctx); err != nil {
		return nil, withCause(ctx, err)
	}
	if err := r.readSecrets(ctx, r.translation.Needs().Secrets, true); err != nil {
		return nil, withCause(ctx, err)
	}
	want := r.resolve(nil)
	p := plan.Match(want.Wanted, nil, want.Problems, r.policy()).Plan()
	p.Changes, p.Summary = []plan.Change{}, plan.Summary{}
	return p, nil
}
