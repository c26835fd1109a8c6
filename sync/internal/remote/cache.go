package remote

import (
	"context"
	"slices"
	"time"

	"github.com/pangolinsync/pangolin-sync/pangolin"
	"github.com/pangolinsync/pangolin-sync/plan"
)

// Pangolin remembers a host's settings and its rules apart, and Traefik its
// route. So one of them can be older than another, and a host that was just
// closed is not closed yet. Where that would let someone in, a write waits.

// cacheLife is Pangolin's five seconds, which are also how often Traefik asks it
// for routes, and a margin.
const cacheLife = 5500 * time.Millisecond

// outlastSettings waits for a host's closing to count, if its old settings must
// not meet what is written next.
func (u *update) outlastSettings(ctx context.Context) error {
	if !isHost(u.after.Key) || !u.before.Enabled || !u.now.Closed() {
		return nil
	}
	// What is meant for a closed host, or for another, is meant for nobody here.
	leaves := u.after.Closed() || u.before.Key != u.after.Key
	unblocks := u.before.Access.Blocked && !u.after.Access.Blocked
	widens := unblocks || u.rotatedSecrets() > 0 || plan.Widens(opened(u.before), opened(u.after))
	if u.swapsBoth() || leaves && widens {
		return u.Sleep(ctx, cacheLife)
	}
	return nil
}

// outlastRules waits for a host's old rules to be forgotten, if they must not
// meet its new login or its new name. A killed run may have left them, and a block.
func (u *update) outlastRules(ctx context.Context) error {
	before, after := &u.before.Access, &u.after.Access
	if u.after.Closed() || !before.ApplyRules || !after.ApplyRules {
		return nil
	}
	if before.Blocked || u.before.Key != u.after.Key || u.now.Access.Blocked && u.swapsBoth() {
		return u.Sleep(ctx, cacheLife)
	}
	return nil
}

// swapsBoth reports whether the rules and the login both change.
func (u *update) swapsBoth() bool {
	before, after := opened(u.before).Access, opened(u.after).Access
	sameRules := slices.Equal(before.ActiveRules(), after.ActiveRules())
	before.ApplyRules, before.Rules, after.ApplyRules, after.Rules = false, nil, false, nil
	return !sameRules && !plan.Equal(before, after)
}

// opened returns a resource as it would be if it were neither disabled nor blocked.
func opened(r *plan.Resource) *plan.Resource {
	open := *r
	open.Enabled, open.Access.Blocked = true, false
	return &open
}

// shut blocks a host that has rules, ahead of its delete, and reports whether it
// has any. The rules go with the resource, while its settings live on.
func (a *applier) shut(ctx context.Context, c *plan.Change) (bool, error) {
	if !isHost(c.Before.Key) {
		return false, nil
	}
	settings, err := a.client.Resource(ctx, c.ResourceID)
	ruled := err == nil && (bool(settings.ApplyRules) || settings.SharedPolicyID != 0)
	if ruled && !bool(settings.BlockAccess) {
		err = a.client.UpdateResource(ctx, c.ResourceID, pangolin.Patch{BlockAccess: new(true), SharedPolicyID: settings.SharedPolicyID})
	}
	if pangolin.NotFound(err) {
		return false, nil
	}
	return ruled, err
}
