// Package desired turns Kubernetes objects into wanted resources and problems.
// It does no I/O.
//
// The packages ingress, gateway and service each turn one kind of source into
// requests, one for each host or port. [Translate] merges the requests of one
// namespace for one key into a claim. [Translation.Resolve] then checks the
// claims against the organisation and the Secrets.
package desired

import (
	"slices"

	"github.com/pangolinsync/pangolin-sync/plan"
	"github.com/pangolinsync/pangolin-sync/sync/internal/desired/gateway"
	"github.com/pangolinsync/pangolin-sync/sync/internal/desired/ingress"
	"github.com/pangolinsync/pangolin-sync/sync/internal/desired/private"
	"github.com/pangolinsync/pangolin-sync/sync/internal/desired/request"
	"github.com/pangolinsync/pangolin-sync/sync/internal/desired/service"
	"github.com/pangolinsync/pangolin-sync/sync/internal/source"
)

// The types that the callers of this package also need.
type (
	// Config is [request.Config].
	Config = request.Config
	// Upstream is [request.Upstream].
	Upstream = request.Upstream
	// Source is [request.Source].
	Source = request.Source
)

// Translation is what the objects ask for.
type Translation struct {
	// Sources has the selected objects, even those that ask for nothing.
	Sources []*Source
	// NothingForOwner is set when no source, class or Gateway is meant for this owner.
	NothingForOwner bool
	// GatewayClasses, Gateways and Routes are as in [gateway.Result].
	GatewayClasses []*gateway.Class
	Gateways       []*gateway.Gateway
	Routes         []*gateway.Route

	env       *request.Env
	claims    []*claim
	undecided []request.Undecided
	problems  []plan.Problem
	skipped   []plan.Skip
}

// Translate reads all sources. The configuration must have passed its Check.
func Translate(objects *source.Objects, config *Config) *Translation {
	env := request.NewEnv(objects, config)
	ingresses, gateways := ingress.Translate(objects, env), gateway.Translate(objects, env)
	var all request.Set
	all.Add(ingresses.Set)
	all.Add(gateways.Set)
	all.Add(service.Translate(objects, env))
	all.Add(private.Networks(config))
	all = withoutLeftOut(private.Convert(all, config))

	problems := slices.Concat(all.Problems, objects.Warnings, misplacedExpose(objects))
	if len(all.Sources)+len(config.Networks) == 0 {
		problems = append(problems, nothingSelected(config.Classes, ingresses.OtherClasses, gateways.OtherRoutes))
	}
	return &Translation{
		Sources:         all.Sources,
		NothingForOwner: !ingresses.HasClass && len(all.Sources)+len(gateways.Classes)+len(gateways.Gateways) == 0,
		GatewayClasses:  gateways.Classes, Gateways: gateways.Gateways, Routes: gateways.Routes,
		env: env, claims: claimsOf(all, config), undecided: all.Undecided, problems: problems, skipped: all.Skipped,
	}
}

// SourcesByID indexes the sources by their IDs.
func (t *Translation) SourcesByID() map[string]*Source {
	sources := make(map[string]*Source, len(t.Sources))
	for _, s := range t.Sources {
		sources[s.ID()] = s
	}
	return sources
}
