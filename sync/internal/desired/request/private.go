package request

import (
	"cmp"
	"errors"
	"fmt"
	"net/netip"
	"strings"

	"github.com/pangolinsync/pangolin-sync/internal/reason"
	"github.com/pangolinsync/pangolin-sync/plan"
	"github.com/pangolinsync/pangolin-sync/sync/internal/desired/valid"
)

// PrivateKey returns the key of a private resource.
func PrivateKey(name string) Key {
	return Key{Kind: plan.KindPrivate, Name: plan.PrivateKey(HostKey(name).Name)}
}

// HostName returns the name in the key of a host or of a private resource.
func (k Key) HostName() string { return strings.TrimPrefix(k.Name, plan.PrivateKey("")) }

// IsPrivate reports whether the source asks for private resources.
func (s *Source) IsPrivate() bool { return s.Settings != nil && s.Settings.Private }

// Closing returns how the source wants one of its resources closed. A private
// source always wants its public resources closed.
func (s *Source) Closing(key Key) plan.Closing {
	if s.IsPrivate() && key.Kind != plan.KindPrivate {
		return plan.Closing{Disable: true}
	}
	return s.Settings.Closing()
}

// PrivateDomain returns the domain of a namespace's default aliases.
func (c *Config) PrivateDomain(namespace string) string { return namespace + c.ownerDomain() }

func (c *Config) ownerDomain() string { return "." + cmp.Or(c.Owner, "owner") + ".internal" }

// checkAlias checks that a Service may have the name in its private key.
func (e *Env) checkAlias(r *Request) {
	alias, namespace := r.Key.HostName(), r.Source.GetNamespace()
	ownDomain := e.PrivateDomain(namespace)
	_, nameErr := valid.HostName(alias)
	_, addressErr := netip.ParseAddr(alias)
	serviceDomain := ".svc." + valid.LowerASCII(e.ClusterDomain)
	switch {
	case nameErr != nil || addressErr == nil || !strings.Contains(alias, "."):
		r.Fail(reason.InvalidHost, fmt.Errorf("%q is not an alias; use a name with a dot and no wildcard, such as db.%s",
			strings.ReplaceAll(alias, "%3a", ":"), ownDomain))
	case strings.HasSuffix(alias, "."+ownDomain):
	case strings.HasSuffix(alias, e.ownerDomain()):
		r.Fail(reason.HostNotAllowed, fmt.Errorf("each namespace has its own names under %s; use one like db.%s", e.ownerDomain()[1:], ownDomain))
	case strings.HasSuffix(alias, serviceDomain) && !strings.HasSuffix(alias, "."+namespace+serviceDomain):
		r.Fail(reason.HostNotAllowed, errors.New("the alias is the name of a Service in another namespace; use another"))
	default:
		if err := e.checkAllowed(alias); err != nil {
			r.Fail(reason.HostNotAllowed, err)
		}
	}
}
