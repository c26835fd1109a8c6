package remote

import (
	"context"
	"fmt"

	"golang.org/x/sync/errgroup"

	"github.com/pangolinsync/pangolin-sync/internal/reason"
	"github.com/pangolinsync/pangolin-sync/pangolin"
	"github.com/pangolinsync/pangolin-sync/plan"
)

// details is what writing needs and the model leaves out: ids, and lists that
// lie dormant behind a switch.
type details struct {
	sharedPolicyID int
	targets        []stored[plan.Target]
	rules          []stored[plan.Rule]
	roles          []string
	users          []plan.User
	whitelist      []string
}

// stored is a part of a resource, with Pangolin's id for it.
type stored[T any] struct {
	id    int
	value T
}

const maxOldWhitelist = 50 // of Pangolin 1.18

const policyAdvice = "on Pangolin 1.19 and later only the key action getResourcePolicy shows a resource's users; allow it (from 1.20 on)"

// Fill reads the details of the pairs' live resources.
func (r *Remote) Fill(ctx context.Context, pairs []*plan.Pair) ([]plan.Problem, error) {
	step := r.tracker("Reading", len(pairs))
	group, ctx := errgroup.WithContext(ctx)
	group.SetLimit(r.options.Concurrency)
	for _, pair := range pairs {
		if ctx.Err() != nil {
			group.Go(func() error { return context.Cause(ctx) })
			break
		}
		group.Go(func() error {
			if err := r.fill(ctx, pair); err != nil {
				return fmt.Errorf("reading %s: %w", pair.Live.Key, err)
			}
			step(1)
			return nil
		})
	}
	if err := group.Wait(); err != nil || !r.policyDenied.Load() {
		return nil, err
	}
	return []plan.Problem{{Severity: plan.Warning, Reason: reason.UsersUnreadable,
		Message: "users who were given access in the dashboard cannot be seen: " + policyAdvice}}, nil
}

func (r *Remote) fill(ctx context.Context, pair *plan.Pair) error {
	if pair.Live.Kind == plan.KindPrivate {
		return r.readGrants(ctx, pair.Live)
	}
	d, err := r.read(ctx, pair.Live, &pair.Wanted.Access)
	if err != nil {
		return err
	}
	r.mu.Lock()
	defer r.mu.Unlock()
	r.details[pair.Live.ID] = d
	return nil
}

// read completes a live resource, with no more calls than it takes to compare
// it with the wanted access, and to change it to that.
func (r *Remote) read(ctx context.Context, live *plan.Live, wanted *plan.Access) (*details, error) {
	settings, err := r.client.Resource(ctx, live.ID)
	if err != nil {
		return nil, err
	}
	d := &details{sharedPolicyID: settings.SharedPolicyID}
	if d.targets, err = r.readTargets(ctx, live.ID, isHost(live.Key)); err != nil {
		return nil, err
	}
	need := parts{
		people:    !wanted.Dashboard && (bool(settings.SSO) || wanted.SSO),
		whitelist: !wanted.Dashboard && (bool(settings.WhitelistEnabled) || wanted.WhitelistEnabled),
		rules:     bool(settings.ApplyRules) || wanted.ApplyRules,
	}
	switch {
	case d.sharedPolicyID != 0:
		live.Locked = "a shared policy decides this resource's access; detach it in the dashboard, or annotate the source with access: dashboard"
	case isHost(live.Key) && need != parts{}:
		policy, err := r.readPolicy(ctx, live.ID, need)
		if err != nil {
			return nil, err
		}
		d.setPolicy(policy)
		if r.policyDenied.Load() && len(wanted.Users) > 0 {
			live.Locked = "its users cannot be checked: " + policyAdvice
		}
		if n := len(wanted.Whitelist); n > maxOldWhitelist && r.predatesPolicies(live.ID) {
			live.Locked = fmt.Sprintf("email-whitelist has %d addresses, and Pangolin 1.18 takes %d; use *@domain, or upgrade it", n, maxOldWhitelist)
		}
	}
	complete(&live.Resource, settings, d)
	return d, nil
}

func (r *Remote) readTargets(ctx context.Context, id int, host bool) ([]stored[plan.Target], error) {
	listed, err := r.client.Targets(ctx, id)
	targets := make([]stored[plan.Target], len(listed))
	for i := range listed {
		targets[i] = stored[plan.Target]{listed[i].ID, r.targetOf(&listed[i], host)}
	}
	return targets, err
}

// predatesPolicies tells version 1.18 by the shape of a row.
func (r *Remote) predatesPolicies(id int) bool { return r.rows[id].Mode == "" }

// parts says which of a policy's lists are needed.
type parts struct{ people, whitelist, rules bool }

func (r *Remote) readPolicy(ctx context.Context, id int, need parts) (policy *pangolin.Policy, err error) {
	if !r.predatesPolicies(id) && !r.policyDenied.Load() {
		policy, err = r.client.Policy(ctx, id)
		if pangolin.Denied(err) {
			r.policyDenied.Store(true)
		} else if err != nil || policy != nil {
			return policy, err
		}
	}
	policy = &pangolin.Policy{}
	if need.people {
		if policy.Roles, err = r.client.ResourceRoles(ctx, id); err != nil {
			return nil, err
		}
		if policy.Users, err = r.client.ResourceUsers(ctx, id); err != nil {
			return nil, err
		}
	}
	if need.whitelist {
		if policy.Whitelist, err = r.client.Whitelist(ctx, id); err != nil {
			return nil, err
		}
	}
	if need.rules {
		if policy.Rules, err = r.client.Rules(ctx, id); err != nil {
			return nil, err
		}
	}
	return policy, nil
}
