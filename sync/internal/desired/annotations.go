package desired

import (
	"github.com/pangolinsync/pangolin-sync/plan"
)

// The groups of the reference page. They also say how far a key reaches.
const (
	groupSource  = "Selection"
	groupHost    = "Host"
	groupLogin   = "Login"
	groupSecrets = "Secrets"
	groupRules   = "Rules"
	groupAccess  = "Hands off"
	groupBackend = "Backend"
	groupHealth  = "Health check"
	groupRaw     = "TCP and UDP"
	groupRecord  = "Written by a controller"
)

// annotations is the one table behind parsing, checking and the reference.
func annotations() []annotation {
	type s = settings
	return []annotation{
		bind(groupSource, "expose", optional(boolean()), func(s *s) **bool { return &s.expose },
			"`true` publishes the object whatever its class; `false` leaves it out. Not for profiles or `--default`."),
		bind(groupSource, "profile", plainText(), func(s *s) *string { return &s.profile },
			"A named set of these keys, from `profiles` in the config file."),

		bind(groupHost, "enabled", boolean(), func(s *s) *bool { return &s.enabled },
			"`false` keeps the resource and stops serving it.").or("true").kept(),
		bind(groupHost, "ssl", boolean(), func(s *s) *bool { return &s.ssl },
			"Serve HTTPS, with Pangolin's certificate.").or("true").kept(),
		bind(groupHost, "name", plainText(), func(s *s) *string { return &s.name },
			"The name in the dashboard. Without it, `<namespace>-<source>-<subdomain>`."),
		bind(groupHost, "sticky-session", boolean(), func(s *s) *bool { return &s.sticky },
			"Keep a visitor on one target.").or("false").kept(),
		bind(groupHost, "set-host-header", hostName(), func(s *s) *string { return &s.hostHeader },
			"The `Host` that backends get. Pangolin allows no port in it.").kept(),
		bind(groupHost, "tls-server-name", hostName(), func(s *s) *string { return &s.tlsServerName },
			"The server name (SNI) for HTTPS backends.").kept(),
		bind(groupHost, "headers", headerList(), func(s *s) *[]plan.Header { return &s.headers },
			"Request headers to set. Values of those named like credentials are masked in all output.").kept(),
		bind(groupHost, "via", plainText(), func(s *s) *string { return &s.via },
			"Send all of the host's traffic to this entry of `upstreams` in the config file."),

		bind(groupLogin, "sso", boolean(), func(s *s) *bool { return &s.sso },
			"Pangolin's login. It admits the Admin role, and the roles and users below.").or("true").kept(),
		bind(groupLogin, "roles", listOf("names", parseText), func(s *s) *[]string { return &s.roles },
			"Roles that SSO admits."),
		bind(groupLogin, "users", listOf("names", parseText), func(s *s) *[]string { return &s.users },
			"Users that SSO admits, by user name or email address."),
		bind(groupLogin, "role-ids", listOf("numbers", between(1, maxInt)), func(s *s) *[]int { return &s.roleIDs },
			"More roles, by id.").kept(),
		bind(groupLogin, "user-ids", listOf("ids", parseText), func(s *s) *[]string { return &s.userIDs },
			"More users, by id.").kept(),
		bind(groupLogin, "skip-to-idp-id", number(0, maxInt), func(s *s) *int { return &s.skipToIdP },
			"Send visitors straight to this identity provider; 0 for none.").kept(),
		bind(groupLogin, "post-auth-path", urlPath(), func(s *s) *string { return &s.postAuthPath },
			"Where visitors land after logging in.").kept(),
		bind(groupLogin, "email-whitelist", listOf("addresses", parseEmail), func(s *s) *[]string { return &s.whitelist },
			"Addresses that may log in with a mailed code; `*@example.com` works. Pangolin 1.18 takes at most 50.").kept(),
		bind(groupLogin, "email-whitelist-enabled", optional(boolean()), func(s *s) **bool { return &s.whitelistEnabled },
			"On when there is a whitelist.").kept(),
		bind(groupLogin, "block-access", boolean(), func(s *s) *bool { return &s.blocked },
			"Refuse everyone.").or("false").kept(),

		bind(groupSecrets, "password-secret-ref", secretName(), func(s *s) *string { return &s.password },
			"Field `password`: 4 to 100 characters.").kept(),
		bind(groupSecrets, "pincode-secret-ref", secretName(), func(s *s) *string { return &s.pincode },
			"Field `pincode`: 6 digits.").kept(),
		bind(groupSecrets, "basic-auth-secret-ref", secretName(), func(s *s) *string { return &s.basicAuth },
			"Fields `username` and `password`: 4 to 100 characters each."),

		bind(groupRules, "allow-source-range", rangeList(), func(s *s) *[]string { return &s.allowRanges },
			"Refuse all other addresses. The login still applies to these."),
		bind(groupRules, "rules", ruleList(), func(s *s) *[]plan.Rule { return &s.rules },
			"`action` (`allow`, `deny`, `pass`), `match` (`cidr`, `ip`, `path`, `country`, `asn`, `region`) and `value`. **`allow` skips the login.**"),
		bind(groupRules, "apply-rules", optional(boolean()), func(s *s) **bool { return &s.applyRules },
			"On when there are rules.").kept(),

		bind(groupAccess, "access", choice("annotations", "dashboard"), func(s *s) *string { return &s.access },
			"`dashboard` creates the host with SSO on, then leaves its login, secrets and rules to the dashboard.").or("annotations"),

		bind(groupBackend, "site", siteList(), func(s *s) *[]string { return &s.sites },
			"Sites to reach the backends through, by identifier; several share the load. Without it, `--site`."),
		bind(groupBackend, "backend-protocol", choice("http", "https", "h2c"), func(s *s) *string { return &s.protocol },
			"Without it, the Service port's `appProtocol`, else `http`."),
		bind(groupBackend, "strip-prefix", boolean(), func(s *s) *bool { return &s.stripPrefix },
			"Remove the matched part from the path.").or("false"),
		bind(groupBackend, "rewrite-target", rewritePath(), func(s *s) *string { return &s.rewriteTarget },
			"Replaces the matched prefix. With `use-regex` it replaces the whole path, and `$1` is a group."),
		bind(groupBackend, "use-regex", boolean(), func(s *s) *bool { return &s.useRegex },
			"Paths that are not Exact are RE2 expressions, matched from the start.").or("false"),

		bind(groupHealth, "healthcheck-enabled", boolean(), func(s *s) *bool { return &s.checked },
			"Have Newt sites check each target, and route only to healthy ones.").or("false").kept(),
		bind(groupHealth, "healthcheck-path", urlPath(), func(s *s) *string { return &s.health.Path },
			"The path to request.").or("/").kept(),
		bind(groupHealth, "healthcheck-hostname", hostName(), func(s *s) *string { return &s.health.Host },
			"Without it, the target's host.").kept(),
		bind(groupHealth, "healthcheck-port", number(1, 65535), func(s *s) *int { return &s.health.Port },
			"Without it, the target's port.").kept(),
		bind(groupHealth, "healthcheck-method", choice("GET", "HEAD", "POST", "PUT", "PATCH", "DELETE", "OPTIONS"),
			func(s *s) *string { return &s.health.Method }, "The method to request with.").or("GET").kept(),
		bind(groupHealth, "healthcheck-scheme", choice("http", "https"), func(s *s) *string { return &s.health.Scheme },
			"Without it, `https` for an HTTPS target, else `http`.").kept(),
		bind(groupHealth, "healthcheck-mode", choice("http", "tcp"), func(s *s) *string { return &s.health.Mode },
			"Without it, `tcp` for a TCP target, else `http`.").kept(),
		bind(groupHealth, "healthcheck-interval", number(1, 86400), func(s *s) *int { return &s.health.Interval },
			"Seconds between checks.").or("30").kept(),
		bind(groupHealth, "healthcheck-unhealthy-interval", number(1, 86400), func(s *s) *int { return &s.health.UnhealthyInterval },
			"Seconds between checks of an unhealthy target.").or("30").kept(),
		bind(groupHealth, "healthcheck-timeout", number(1, 86400), func(s *s) *int { return &s.health.Timeout },
			"Seconds to wait for an answer.").or("5").kept(),
		bind(groupHealth, "healthcheck-status", number(100, 599), func(s *s) *int { return &s.health.Status },
			"The one status that is healthy. Without it, Newt decides.").kept(),
		bind(groupHealth, "healthcheck-headers", headerList(), func(s *s) *[]plan.Header { return &s.health.Headers },
			"Headers to send.").kept(),
		bind(groupHealth, "healthcheck-follow-redirects", boolean(), func(s *s) *bool { return &s.health.FollowRedirects },
			"Judge by the end of a redirect.").or("true").kept(),
		bind(groupHealth, "healthcheck-tls-server-name", hostName(), func(s *s) *string { return &s.health.TLSServerName },
			"The server name (SNI) for HTTPS checks.").kept(),

		bind(groupRaw, "public", boolean(), func(s *s) *bool { return &s.public },
			"Must be `true`, since a port has no login. It has no effect on a host: that takes `sso`.").or("false"),
		bind(groupRaw, "proxy-port", number(1, 65535), func(s *s) *int { return &s.proxyPort },
			"The public port. Without it, the Service's or the listener's."),
		bind(groupRaw, "proxy-protocol", proxyProtocol(), func(s *s) *int { return &s.proxyProtocol },
			"Send the PROXY protocol to TCP backends; `true` is version 1.").or("false"),

		record("resource-id", "Pangolin's id of the only host. Read by `migrate`; written with `--write-resource-id`."),
		record("resource-ids", "The same for each host, as a JSON object."),
		record("password-hash", "Ignored, and removed by `migrate`."),
		record("pincode-hash", "Ignored, and removed by `migrate`."),
	}
}
