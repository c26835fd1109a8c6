package remote

import (
	"context"
	"slices"

	"github.com/pangolinsync/pangolin-sync/pangolin"
	"github.com/pangolinsync/pangolin-sync/plan"
)

// access changes the login and the rules. With no login Pangolin admits all, so
// what comes is put in place before the switches flip, and what goes is taken
// away after.
func (u *update) access(ctx context.Context) error {
	before, after := &u.before.Access, &u.after.Access
	if after.Dashboard || !isHost(u.after.Key) {
		return nil
	}
	for _, step := range []struct {
		when bool
		do   func(context.Context) error
	}{
		{after.SSO, u.people},
		{true, u.setSecrets},
		{after.ApplyRules, u.rules},
		// A whitelist can be written only while it is on.
		{before.WhitelistEnabled && !after.WhitelistEnabled, u.whitelist},
		{true, u.switches},
		{after.WhitelistEnabled, u.whitelist},
		{true, u.clearSecrets},
		{before.SSO && !after.SSO, u.people},
		{before.ApplyRules && !after.ApplyRules, u.rules},
	} {
		if !step.when {
			continue
		}
		if err := step.do(ctx); err != nil {
			return err
		}
	}
	return nil
}

func (u *update) switches(ctx context.Context) error {
	return u.patch(ctx, func(r *plan.Resource) {
		blocked := r.Access.Blocked
		r.Access = u.after.Access
		r.Access.Blocked = blocked
	})
}

func (u *update) people(ctx context.Context) error {
	after := &u.after.Access
	if !slices.Equal(u.have.roles, after.Roles) {
		var ids []int
		for _, role := range u.Roles {
			if slices.Contains(after.Roles, role.Name) && !bool(role.Admin) {
				ids = append(ids, role.ID)
			}
		}
		if err := u.client.SetRoles(ctx, u.id, ids); err != nil {
			return err
		}
	}
	// Users who cannot be read may lie dormant, and SSO would wake them.
	unseen := u.policyDenied.Load() && !u.before.Access.SSO
	if slices.Equal(u.have.users, after.Users) && !unseen {
		return nil
	}
	var ids []string
	for _, user := range after.Users {
		ids = append(ids, user.ID)
	}
	return u.client.SetUsers(ctx, u.id, ids)
}

func (u *update) whitelist(ctx context.Context) error {
	if slices.Equal(u.have.whitelist, u.after.Access.Whitelist) {
		return nil
	}
	return u.client.SetWhitelist(ctx, u.id, u.after.Access.Whitelist)
}

func (u *update) setSecrets(ctx context.Context) error {
	for i, place := range u.after.Access.Secrets() {
		if wanted := *place; wanted != nil && !plan.Equal(wanted, *u.before.Access.Secrets()[i]) {
			user, value := u.Credential(wanted.Ref)
			if err := u.writeSecret(ctx, i, user, value); err != nil {
				return err
			}
		}
	}
	return nil
}

func (u *update) clearSecrets(ctx context.Context) error {
	for i, place := range u.after.Access.Secrets() {
		if *place == nil && *u.before.Access.Secrets()[i] != nil {
			if err := u.writeSecret(ctx, i, "", ""); err != nil {
				return err
			}
		}
	}
	return nil
}

// writeSecret sets or clears the secret at an index of [plan.Access.Secrets].
func (u *update) writeSecret(ctx context.Context, index int, user, value string) error {
	switch index {
	case 0:
		return u.client.SetPassword(ctx, u.id, value)
	case 1:
		return u.client.SetPincode(ctx, u.id, value)
	default:
		return u.client.SetBasicAuth(ctx, u.id, user, value)
	}
}

// rules swaps old rules for new. While both sides' denies are in place, whoever
// gets past a rule of one side would get past that whole side; so denies come
// first and go last. Blocking the host would not do instead: Pangolin caches
// rules apart from the block, and could keep a half-written list.
func (u *update) rules(ctx context.Context) error {
	missing := slices.Clone(u.after.Access.Rules)
	var extra []stored[plan.Rule]
	for _, rule := range u.have.rules {
		if i := slices.Index(missing, rule.value); i >= 0 {
			missing = slices.Delete(missing, i, i+1)
		} else {
			extra = append(extra, rule)
		}
	}
	for _, phase := range []struct{ create, remove string }{
		{plan.Deny, plan.Allow}, {plan.Pass, plan.Pass}, {"", plan.Deny}, {plan.Allow, ""},
	} {
		for _, rule := range missing {
			if rule.Action != phase.create {
				continue
			}
			if err := u.createRule(ctx, rule); err != nil {
				return err
			}
		}
		for _, rule := range extra {
			if rule.value.Action != phase.remove {
				continue
			}
			if err := u.client.DeleteRule(ctx, u.id, rule.id); err != nil {
				return err
			}
		}
	}
	return nil
}

func (u *update) createRule(ctx context.Context, rule plan.Rule) error {
	return u.once(ctx,
		func() error { return u.client.CreateRule(ctx, u.id, apiRule(rule)) },
		func() (bool, error) {
			rules, err := u.client.Rules(ctx, u.id)
			var now details
			now.setPolicy(&pangolin.Policy{Rules: rules})
			return hasNew(now.rules, u.have.rules, rule), err
		})
}
