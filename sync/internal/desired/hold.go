package desired

import (
	"cmp"
	"slices"

	"github.com/pangolinsync/pangolin-sync/internal/mark"
	"github.com/pangolinsync/pangolin-sync/internal/reason"
	"github.com/pangolinsync/pangolin-sync/plan"
	"github.com/pangolinsync/pangolin-sync/sync/internal/desired/annotation"
	"github.com/pangolinsync/pangolin-sync/sync/internal/desired/request"
)

// draft is a wanted resource while other sources may still hold it.
type draft struct {
	claimKey
	sources     []*Source
	resource    plan.Resource
	join        string
	drain, held bool
	// translated counts the sources that made a request for the key. They come first.
	translated int
	closing    plan.Closing
	// forbidden has the [request.Request.Forbidden] of each request.
	forbidden [][]string
}

func (d *draft) addSource(s *Source, closing plan.Closing) {
	if !slices.Contains(d.sources, s) {
		d.sources = append(d.sources, s)
	}
	d.closing.Block = d.closing.Block || closing.Block
	d.closing.Disable = d.closing.Disable || closing.Disable
}

// holder finds the live resources that sources with a problem may own. It
// holds them, and passes on the sources' requests to close them.
type holder struct {
	owner  string
	org    *Organisation
	drafts []*draft
	byKey  map[claimKey]*draft
	// live has the resources by identifier.
	live map[string]*plan.Live
	// unclaimed caches the result of unclaimedIn.
	unclaimed map[string][]request.Key
	// requesting has the sources that made a request.
	requesting map[*Source]bool
}

func newHolder(owner string, org *Organisation, drafts []*draft) *holder {
	h := &holder{
		owner: owner, org: cmp.Or(org, &Organisation{}), drafts: drafts,
		byKey: map[claimKey]*draft{}, live: org.liveByIdentifier(), unclaimed: map[string][]request.Key{},
		requesting: map[*Source]bool{},
	}
	for _, d := range drafts {
		d.translated = len(d.sources)
		h.byKey[d.claimKey] = d
		for _, s := range d.sources {
			h.requesting[s] = true
		}
	}
	return h
}

// liveAt returns the owner's resource for a namespace's key, or nil.
func (h *holder) liveAt(at claimKey) *plan.Live {
	return h.live[plan.Identifier(h.owner, at.namespace, at.key.Name)]
}

// unclaimedIn returns the keys of a namespace's live resources that no request names.
func (h *holder) unclaimedIn(namespace string) []request.Key {
	keys, ok := h.unclaimed[namespace]
	if ok {
		return keys
	}
	for _, l := range h.org.Live {
		at := claimKey{request.KeyOf(&l.Resource), namespace}
		if d := h.byKey[at]; (d == nil || d.translated == 0) && h.liveAt(at) != nil {
			keys = append(keys, at.key)
		}
	}
	h.unclaimed[namespace] = keys
	return keys
}

// hold holds a key for a source. It returns false if the source has a request
// for that key, which then decides.
func (h *holder) hold(s *Source, key request.Key, closing plan.Closing) bool {
	at := claimKey{key, s.GetNamespace()}
	d := h.byKey[at]
	if d == nil {
		d = &draft{claimKey: at}
		h.byKey[at] = d
		h.drafts = append(h.drafts, d)
	}
	if slices.Contains(d.sources[:d.translated], s) {
		return false
	}
	d.held = true
	d.addSource(s, closing)
	return true
}

// holdUndecided holds the live resources that an undecided source names or may have.
func (h *holder) holdUndecided(u request.Undecided) (problems []plan.Problem) {
	namespace := u.Source.GetNamespace()
	hold := func(key request.Key, closing plan.Closing) {
		if h.hold(u.Source, key, closing) {
			problems = append(problems, u.Source.Problem(u.IfLive, key.Name, u.Reason, u.Message))
		}
	}
	for _, key := range u.Keys {
		if h.liveAt(claimKey{key, namespace}) != nil {
			hold(key, u.Source.Closing(key))
		}
	}
	if u.MayHave != nil {
		for _, key := range h.unclaimedIn(namespace) {
			switch {
			case !u.MayHave(key):
			case h.isNamedAfter(u.Source, key):
				hold(key, u.Source.Closing(key))
			default:
				hold(key, plan.Closing{}) // a guess is not enough to close a host
			}
		}
	}
	if len(problems) == 0 && u.IfNotLive != "" {
		problems = append(problems, u.Source.Problem(u.IfNotLive, "", u.Reason, u.Message))
	}
	return problems
}

// closeUnnamed closes the resources that a source no longer names, if it has an
// error and asks to be closed. The error may be a mistyped host or port, and it
// keeps the old resource from being deleted.
func (h *holder) closeUnnamed(sources []*Source, problems []plan.Problem) (added []plan.Problem) {
	failed := map[string]bool{}
	for _, p := range problems {
		failed[p.Source] = failed[p.Source] || p.Severity == plan.Error
	}
	for _, s := range sources {
		if s.Settings == nil || !failed[s.ID()] {
			continue
		}
		// With a request, a private source closes its public resources through replacedBy.
		privateWithNoKey := s.IsPrivate() && !h.requesting[s]
		if s.Settings.Closing() == (plan.Closing{}) && !privateWithNoKey {
			continue
		}
		for _, key := range h.unclaimedIn(s.GetNamespace()) {
			if h.byKey[claimKey{key, s.GetNamespace()}] == nil && s.Closing(key) != (plan.Closing{}) && h.isNamedAfter(s, key) {
				h.hold(s, key, s.Closing(key))
				added = append(added, s.Problem(plan.Error, key.Name, reason.DeleteWithheld,
					"the source no longer names this resource, but it has an error; the resource is closed, and kept until the error is fixed"))
			}
		}
	}
	return added
}

// isNamedAfter reports whether a key's live resource has the name that this
// source would give it. Nothing else in Pangolin says which source made it.
func (h *holder) isNamedAfter(s *Source, key request.Key) bool {
	name := mark.Parse(h.liveAt(claimKey{key, s.GetNamespace()}).Name).Text
	return name == defaultName(s, key, h.org) || s.Settings.Has("name") && name == s.Settings.Name
}

// usesForbidden reports whether the live resource sends traffic to a backend
// that its sources may no longer use.
func (h *holder) usesForbidden(d *draft) bool {
	live := h.liveAt(d.claimKey)
	if live == nil {
		return false
	}
	forbidden := func(host string) bool {
		return slices.ContainsFunc(d.forbidden, func(addresses []string) bool { return slices.Contains(addresses, host) })
	}
	if live.Private != nil {
		return forbidden(live.Private.Destination)
	}
	return slices.ContainsFunc(live.Targets, func(target plan.Target) bool { return forbidden(target.Host) })
}

// wanted returns the finished drafts.
func (h *holder) wanted(env *request.Env) []plan.Wanted {
	wanted := make([]plan.Wanted, len(h.drafts))
	for i, d := range h.drafts {
		w := &wanted[i]
		if d.held {
			w.Held, w.Close = true, d.closing
			w.Close.Disable = w.Close.Disable || h.usesForbidden(d)
		} else {
			w.Resource, w.Join, w.Drain = d.resource, d.join, d.drain
		}
		w.Key, w.Kind, w.Protocol, w.Port = d.key.Name, d.key.Kind, d.key.Protocol, d.key.Port
		w.Namespace, w.Identifier = d.namespace, plan.Identifier(h.owner, d.namespace, d.key.Name)
		w.Replaces = h.replacedBy(d, env)
		w.Since = slices.MinFunc(d.sources, request.CompareAge).GetCreationTimestamp().Time
		for _, s := range d.sources {
			w.Sources = append(w.Sources, s.ID())
			w.AdoptIDs = append(w.AdoptIDs, annotation.RecordedIDs(s.GetAnnotations())...)
		}
		slices.Sort(w.Sources)
	}
	return wanted
}
