package pangolintest

import (
	"slices"
	"strings"
)

const maxWhitelist118 = 50

func (s *store) getRoles(c *call) reply {
	return ok(object{"roles": rows(union([]string{adminRole}, c.resource.Roles), s.roleView)})
}

func (s *store) setRoles(c *call) reply {
	err := strict(fields{"roleIds!": listOf(positive())}).check(c.body)
	if err != nil {
		return badRequest("%v", err)
	}
	roles, _ := s.rolesByID(c.body.list("roleIds"))
	if slices.Contains(roles, adminRole) {
		return badRequest("Admin role cannot be assigned to resources")
	}
	s.write(c.resource, func() { c.resource.Roles = roles })
	return created(object{})
}

// getUsers is wrongly empty on 1.22, which reads a table that it no longer writes.
func (s *store) getUsers(c *call) reply {
	if s.Manner == Manner122 && c.resource.SharedPolicyID == 0 {
		return ok(object{"users": []object{}})
	}
	return ok(object{"users": rows(c.resource.Users, s.userView)})
}

func (s *store) setUsers(c *call) reply {
	err := strict(fields{"userIds!": listOf(anyText())}).check(c.body)
	if err != nil {
		return badRequest("%v", err)
	}
	users, _ := s.usersByID(c.body.list("userIds"))
	s.write(c.resource, func() { c.resource.Users = users })
	return created(object{})
}

func (s *store) getWhitelist(c *call) reply {
	return ok(object{"whitelist": rows(c.resource.Whitelist, emailView)})
}

func (s *store) setWhitelist(c *call) reply {
	entries := where(listOf(textThat(isWhitelistEntry, "Invalid email address")), func(list []any) string {
		return unless(s.Manner != Manner118 || len(list) <= maxWhitelist118, "Too big: expected array to have <=50 items")
	})
	err := strict(fields{"emails!": entries}).check(c.body)
	if err != nil {
		return badRequest("%v", err)
	}
	if !c.resource.WhitelistEnabled {
		return badRequest("Email whitelist is not enabled for this resource")
	}
	emails := c.body.texts("emails")
	for i := range emails {
		emails[i] = strings.ToLower(emails[i])
	}
	s.replaceWhitelist(c.resource, emails)
	return created(object{})
}

// replaceWhitelist adds before it removes, so for a moment both lists admit.
func (s *store) replaceWhitelist(r *Resource, emails []string) {
	s.write(r, func() { r.Whitelist = union(r.Whitelist, emails) })
	s.write(r, func() {
		r.Whitelist = slices.DeleteFunc(r.Whitelist, func(email string) bool { return !slices.Contains(emails, email) })
	})
}

func (s *store) setPassword(c *call) reply {
	err := strict(fields{"password!": credential()}).check(c.body)
	if err != nil {
		return badRequest("%v", err)
	}
	s.setSecret(c.resource, c.resource.password(), c.body.text("password"))
	return created(object{})
}

func (s *store) setPincode(c *call) reply {
	err := strict(fields{"pincode!": textThat(isPincode, "Invalid string: expected 6 digits").orNull()}).check(c.body)
	if err != nil {
		return badRequest("%v", err)
	}
	s.setSecret(c.resource, c.resource.pincode(), c.body.text("pincode"))
	return created(object{})
}

// setHeaderAuth clears the secret, and reports success, if any one field is null.
func (s *store) setHeaderAuth(c *call) reply {
	r, body := c.resource, c.body
	f := fields{"user!": credential(), "password!": credential(), "extendedCompatibility!": boolean().orNull()}
	err := strict(f).check(body)
	if err != nil {
		return badRequest("%v", err)
	}
	value := body.text("user") + ":" + body.text("password")
	if body.null("user") || body.null("password") || body.null("extendedCompatibility") {
		value = ""
	}
	r.ExtendedCompatibility = value != "" && body.flag("extendedCompatibility")
	s.setSecret(r, r.basicAuth(), value)
	return created(object{})
}

func (s *store) getPolicies(c *call) reply {
	r := c.resource
	policy := func(id int) object {
		view := object{
			"resourcePolicyId": id, "sso": r.SSO, "applyRules": r.ApplyRules, "emailWhitelistEnabled": r.WhitelistEnabled,
			"idpId": orNull(r.SkipToIdpID), "passwordId": orNull(r.PasswordID), "pincodeId": orNull(r.PincodeID), "headerAuth": nil,
			"roles":          rows(r.Roles, func(name string) object { return object{"roleId": s.roleID(name), "name": name} }),
			"users":          rows(r.Users, s.userView),
			"emailWhiteList": rows(r.Whitelist, emailView),
			"rules":          rows(r.Rules, ruleView),
		}
		if r.BasicAuthID != 0 {
			view["headerAuth"] = object{"id": r.BasicAuthID, "extendedCompability": r.ExtendedCompatibility} // sic
		}
		return view
	}
	policies := object{"defaultPolicy": policy(r.policyID()), "sharedPolicy": nil}
	if r.SharedPolicyID != 0 {
		policies["sharedPolicy"] = policy(r.SharedPolicyID)
	}
	return ok(policies)
}

func credential() schema { return text(4, 100).orNull() }

func emailView(email string) object { return object{"email": email} }
