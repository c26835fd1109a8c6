package remote

import (
	"context"
	"fmt"
	"slices"

	"github.com/pangolinsync/pangolin-sync/pangolin"
	"github.com/pangolinsync/pangolin-sync/plan"
)

// update takes one resource from before to after, such that at every point
// between two writes it admits nobody whom neither of them admits.
type update struct {
	*applier
	id            int
	have          *details
	before, after *plan.Resource
	// now follows the fields that patches write.
	now plan.Resource
}

func (a *applier) update(ctx context.Context, id int, have *details, before, after *plan.Resource) error {
	u := &update{applier: a, id: id, have: have, before: before, after: after, now: *before}
	rotated := u.rotatedSecrets() > 0
	widens, narrows := rotated || plan.Widens(before, after), rotated || plan.Widens(after, before)
	cover := isHost(after.Key) && !before.Closed() && !after.Closed() && u.needsCover(widens, narrows)

	if err := u.identityProvider(ctx); err != nil {
		return err
	}
	// New backends are to be seen only through the narrower access.
	first, second := u.access, u.routes
	if widens {
		first, second = second, first
	}
	err := u.patch(ctx, func(r *plan.Resource) {
		r.Identifier = after.Identifier // so that a next run knows it as ours
		r.Enabled = r.Enabled && after.Enabled
		r.Access.Blocked = r.Access.Blocked || after.Access.Blocked || cover
	})
	if err != nil {
		return err
	}
	for _, step := range []func(context.Context) error{u.outlastSettings, first, second, u.outlastRules, u.reveal} {
		if err := step(ctx); err != nil && cover {
			return leftBlocked(err)
		} else if err != nil {
			return err
		}
	}
	return nil
}

// leftBlocked adds to an error, if any, what it means for a host that we blocked.
func leftBlocked(err error) error {
	if err == nil {
		return nil
	}
	return fmt.Errorf("%w; the host refuses everyone until a run finishes this change", err)
}

// identityProvider goes first and alone. It admits nobody, and a key cannot
// check the id, so a wrong one must fail before the host is blocked.
func (u *update) identityProvider(ctx context.Context) error {
	id := u.after.Access.SkipToIdP
	if id == 0 {
		return nil
	}
	if err := u.patch(ctx, func(r *plan.Resource) { r.Access.SkipToIdP = id }); err != nil {
		return fmt.Errorf("setting skip-to-idp-id (Pangolin answers 500 if it has no identity provider %d): %w", id, err)
	}
	return nil
}

// reveal is the last step. Pangolin moves the host before it lifts the block.
func (u *update) reveal(ctx context.Context) error {
	return u.patch(ctx, func(r *plan.Resource) {
		r.Key, r.Enabled, r.Access.Blocked = u.after.Key, u.after.Enabled, u.after.Access.Blocked
	})
}

// needsCover reports whether no order of writes is safe, so that the host must
// refuse everyone while they are made.
func (u *update) needsCover(widens, narrows bool) bool {
	before, after := u.before.Access, u.after.Access
	secrets := 0
	for _, secret := range before.Secrets() {
		if *secret != nil {
			secrets++
		}
	}
	switch {
	case u.rotatedSecrets() > 0 && secrets == 1 && !before.SSO && !before.WhitelistEnabled:
		return true // Pangolin deletes the only login before it sets it again
	case u.rotatedSecrets() > 0 && u.before.Identifier != u.after.Identifier:
		return true // with no ledger, only the block tells a next run that the secret is not ours
	case after.WhitelistEnabled && !before.WhitelistEnabled && len(u.have.whitelist) > 0:
		return true // old entries wake up before they can be replaced
	case u.before.Key != u.after.Key && (widens || !sameBackends(u.before, u.after)):
		return true // neither is for the host that it is on now
	case !widens || !narrows:
		return false
	}
	// Half of each would mix one side's rules or backends with the other's login.
	return !sameBackends(u.before, u.after) || u.swapsBoth()
}

// sameBackends reports whether visitors reach the same things. A host header
// picks among a backend's sites, and another header may log in to it.
func sameBackends(a, b *plan.Resource) bool {
	return a.HostHeader == b.HostHeader && a.TLSServerName == b.TLSServerName && slices.Equal(a.Headers, b.Headers) &&
		slices.EqualFunc(a.Targets, b.Targets, func(a, b plan.Target) bool {
			a.Health, b.Health = nil, nil
			return a == b
		})
}

func (u *update) rotatedSecrets() (n int) {
	for i, place := range u.before.Access.Secrets() {
		if old, wanted := *place, *u.after.Access.Secrets()[i]; old != nil && wanted != nil && *old != *wanted {
			n++
		}
	}
	return n
}

func (u *update) routes(ctx context.Context) error {
	if err := u.targets(ctx); err != nil {
		return err
	}
	return u.patch(ctx, func(r *plan.Resource) {
		r.Name, r.SSL, r.StickySession, r.ProxyProtocol = u.after.Name, u.after.SSL, u.after.StickySession, u.after.ProxyProtocol
		r.HostHeader, r.TLSServerName, r.Headers = u.after.HostHeader, u.after.TLSServerName, u.after.Headers
	})
}

// patch writes the fields that edit changes, if any.
func (u *update) patch(ctx context.Context, edit func(*plan.Resource)) error {
	now, next := &u.now, u.now
	edit(&next)
	patch := pangolin.Patch{
		NiceID:           changed(now.Identifier, next.Identifier),
		Name:             changed(now.Name, next.Name),
		Enabled:          changed(now.Enabled, next.Enabled),
		SSL:              changed(now.SSL, next.SSL),
		StickySession:    changed(now.StickySession, next.StickySession),
		SetHostHeader:    changedOrCleared(now.HostHeader, next.HostHeader),
		TLSServerName:    changedOrCleared(now.TLSServerName, next.TLSServerName),
		ProxyProtocol:    changed(now.ProxyProtocol != 0, next.ProxyProtocol != 0),
		BlockAccess:      changed(now.Access.Blocked, next.Access.Blocked),
		SSO:              changed(now.Access.SSO, next.Access.SSO),
		WhitelistEnabled: changed(now.Access.WhitelistEnabled, next.Access.WhitelistEnabled),
		ApplyRules:       changed(now.Access.ApplyRules, next.Access.ApplyRules),
		SkipToIdPID:      changedOrCleared(now.Access.SkipToIdP, next.Access.SkipToIdP),
		PostAuthPath:     changedOrCleared(now.Access.PostAuthPath, next.Access.PostAuthPath),
	}
	if next.ProxyProtocol != 0 {
		patch.ProxyProtocolVersion = changed(now.ProxyProtocol, next.ProxyProtocol)
	}
	if !slices.Equal(now.Headers, next.Headers) {
		patch.Headers = new(apiHeaders(next.Headers))
	}
	if _, port := plan.SplitKey(next.Key); now.Key != next.Key && port != 0 {
		patch.ProxyPort = &port
	} else if now.Key != next.Key {
		domain, subdomain, _ := pangolin.DomainFor(u.Domains, next.Key)
		patch.DomainID, patch.Subdomain = &domain.ID, new(pangolin.Null(subdomain))
	}
	if patch == (pangolin.Patch{}) {
		return nil
	}
	patch.SharedPolicyID = u.have.sharedPolicyID
	u.now = next
	return u.client.UpdateResource(ctx, u.id, patch)
}

func changed[T comparable](from, to T) *T {
	if from == to {
		return nil
	}
	return &to
}

func changedOrCleared[T comparable](from, to T) *pangolin.Nullable[T] {
	return changed(pangolin.Null(from), pangolin.Null(to))
}

// once makes a create that must not happen twice. After a failure that leaves
// it in doubt, it reads whether the create landed before it tries again.
func (a *applier) once(ctx context.Context, create func() error, landed func() (bool, error)) error {
	for attempt := 0; ; attempt++ {
		err := create()
		if !pangolin.Uncertain(err) || a.client.Wait(ctx, attempt, err) != nil {
			return err
		}
		ok, readErr := landed()
		if ok {
			return nil
		}
		if readErr != nil || attempt == createAttempts-1 {
			return err
		}
	}
}

// hasNew reports whether now has value under an id that known does not.
func hasNew[T any](now, known []stored[T], value T) bool {
	return slices.ContainsFunc(now, func(s stored[T]) bool {
		return plan.Equal(s.value, value) && !slices.ContainsFunc(known, func(k stored[T]) bool { return k.id == s.id })
	})
}
