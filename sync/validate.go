package sync

import (
	"context"

	"github.com/pangolinsync/pangolin-sync/plan"
	"github.com/pangolinsync/pangolin-sync/sync/internal/input"
	"github.com/pangolinsync/pangolin-sync/sync/internal/state"
)

// Validate checks the sources with no Pangolin and no key, so it cannot know
// domains, sites, roles or users. The plan has hosts and problems, and no changes.
func (s *Syncer) Validate(ctx context.Context) (*plan.Plan, error) {
	ctx, cancel := s.withTimeout(ctx)
	defer cancel()
	side, err := s.connectKube()
	if err != nil {
		return nil, err
	}
	if files, ok := side.reader.(input.Files); ok {
		files.SecretsOptional = true
		side.reader = files
	}
	sources, err := input.Read(ctx, side.reader, s.config)
	if err != nil {
		return nil, withCause(ctx, err)
	}
	want := s.resolve(sources, nil)
	p := plan.Match(want.Wanted, nil, want.Problems, s.policy(state.Ledger{})).Compare(nil)
	p.Changes, p.Summary = []plan.Change{}, plan.Summary{}
	p.Skipped = want.Skipped
	return p, nil
}
