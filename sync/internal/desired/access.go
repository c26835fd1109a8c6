package desired

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/pangolinsync/pangolin-sync/internal/reason"
	"github.com/pangolinsync/pangolin-sync/internal/text"
	"github.com/pangolinsync/pangolin-sync/pangolin"
	"github.com/pangolinsync/pangolin-sync/plan"
)

func (r *resolver) access(c *claim) plan.Access {
	s := c.settings()
	if s.access == "dashboard" {
		access := plan.Access{Dashboard: true, SSO: true}
		r.checkUnhonoured(c, &access)
		return access
	}
	access := plan.Access{
		Blocked: s.blocked, SSO: s.sso, SkipToIdP: s.skipToIdP, PostAuthPath: s.postAuthPath,
		Whitelist:        s.whitelist,
		WhitelistEnabled: len(s.whitelist) > 0 || s.whitelistEnabled != nil && *s.whitelistEnabled,
		Password:         r.secret(c, s.password, passwordOf),
		Pincode:          r.secret(c, s.pincode, pincodeOf),
		BasicAuth:        r.secret(c, s.basicAuth, basicAuthOf),
	}
	rules, err := s.laidDown()
	if err != nil {
		r.failAll(c, reason.InvalidAnnotation, err)
	}
	if access.ApplyRules = len(rules) > 0; s.applyRules != nil {
		access.ApplyRules = *s.applyRules
	}
	if access.ApplyRules {
		access.Rules = rules
	} else if len(rules) > 0 {
		r.warn(c.requests[0], reason.NoEffect, `the rules are not set, because of apply-rules: "false"`)
	}
	if s.sso && r.org != nil {
		access.Roles, access.Users = r.roles(c), r.users(c)
	} else if !s.sso && namesPeople(c.requests[0].source) {
		r.warn(c.requests[0], reason.NoEffect, `roles and users keep nobody out while sso is "false"`)
	}
	r.checkUnhonoured(c, &access)
	return access
}

// namesPeople looks past defaults, which a public host rightly leaves unused.
func namesPeople(s *Source) bool {
	return slices.ContainsFunc([]string{"roles", "users", "role-ids", "user-ids"}, func(key string) bool {
		items, _ := splitList(s.GetAnnotations()[Prefix+key]) // parsed once already
		return len(items) > 0
	})
}

// checkUnhonoured keeps a change of class from silently dropping protection.
func (r *resolver) checkUnhonoured(c *claim, access *plan.Access) {
	guarded := access.HasLogin() && !slices.ContainsFunc(access.Rules, func(rule plan.Rule) bool { return rule.Action == plan.Allow })
	for _, request := range c.requests {
		keys := strings.Join(request.settings.unhonoured, ", ")
		switch {
		case keys == "":
		case access.Dashboard:
			r.fail(request, reason.ProtectionNotHonoured, fmt.Errorf(
				"%s has no effect here, and under access: dashboard the host may have no login; check that it has one, then remove the annotation", keys))
		case guarded:
			r.warn(request, reason.ProtectionNotHonoured, "%s has no effect here; Pangolin's login protects the host instead", keys)
		default:
			r.fail(request, reason.ProtectionNotHonoured, fmt.Errorf(
				"%s has no effect here, and the host could be reached with no login; turn sso on, remove the annotation, or publish through that controller with via", keys))
		}
	}
}

// roles returns the names of the wanted roles, without Admin.
func (r *resolver) roles(c *claim) (names []string) {
	add := func(role pangolin.Role) {
		if !role.Admin {
			names = append(names, role.Name)
		}
	}
	for _, name := range c.settings().roles {
		found := filter(r.org.Roles, func(role pangolin.Role) bool { return role.Name == name })
		if len(found) == 0 {
			found = filter(r.org.Roles, func(role pangolin.Role) bool { return strings.EqualFold(role.Name, name) })
		}
		if len(found) == 1 {
			add(found[0])
			continue
		}
		all := make([]string, len(r.org.Roles))
		for i, role := range r.org.Roles {
			all[i] = role.Name
		}
		r.failAll(c, reason.UnknownRole, fmt.Errorf("the organisation has no role %q%s; create it, or use one of %s", name, text.Suggest(name, all), text.Some(all)))
	}
	for _, id := range c.settings().roleIDs {
		if found := filter(r.org.Roles, func(role pangolin.Role) bool { return role.ID == id }); len(found) == 1 {
			add(found[0])
		} else {
			r.failAll(c, reason.UnknownRole, fmt.Errorf("the organisation has no role with the id %d; name the role in roles instead", id))
		}
	}
	slices.Sort(names)
	return slices.Compact(names)
}

// users suggests no names, since Events would show them to every namespace.
func (r *resolver) users(c *claim) (users []plan.User) {
	add := func(name string, is func(pangolin.User) bool) {
		switch found := filter(r.org.Users, is); len(found) {
		case 0:
			r.failAll(c, reason.UnknownUser, fmt.Errorf("the organisation has no user %q; invite them first, or correct it", name))
		case 1:
			users = append(users, plan.User{ID: found[0].ID, Name: found[0].Username})
		default:
			r.failAll(c, reason.UnknownUser, fmt.Errorf("%d users go by %q; say which with user-ids", len(found), name))
		}
	}
	for _, name := range c.settings().users {
		add(name, func(u pangolin.User) bool {
			return strings.EqualFold(u.Username, name) || strings.EqualFold(u.Email, name)
		})
	}
	for _, id := range c.settings().userIDs {
		add(id, func(u pangolin.User) bool { return u.ID == id })
	}
	slices.SortFunc(users, func(a, b plan.User) int { return cmp.Compare(a.ID, b.ID) })
	return slices.Compact(users)
}

func filter[T any](all []T, keep func(T) bool) (kept []T) {
	for _, v := range all {
		if keep(v) {
			kept = append(kept, v)
		}
	}
	return kept
}
