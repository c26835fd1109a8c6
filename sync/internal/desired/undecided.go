package desired

import (
	"slices"

	"github.com/pangolinsync/pangolin-sync/plan"
)

// doubt is a source that may stand behind live resources, but cannot be
// translated. Unlike a broken request it claims nothing new, since the source
// may well be another controller's.
type doubt struct {
	source *Source
	// keys are those that the source names.
	keys []string
	// mayHave, if set, matches keys that it could get from an unseen listener.
	mayHave         func(key string) bool
	reason, message string
	// ifHeld and ifNot are the severity of the problem, by whether anything live
	// is at stake. An empty one reports nothing.
	ifHeld, ifNot plan.Severity
}

// holdUndecided holds the live resources that are in doubt.
func (t *Translation) holdUndecided(org *Organisation) {
	if len(t.doubts) == 0 {
		return
	}
	claims := make(map[claimKey]*claim, len(t.claims))
	for _, c := range t.claims {
		claims[claimKey{c.key, c.namespace()}] = c
	}
	unclaimed := map[string][]string{}
	for _, d := range t.doubts {
		namespace := d.source.GetNamespace()
		isLive := func(key string) bool { return org != nil && org.Has(plan.Identifier(t.config.Owner, namespace, key)) }
		keys := filter(d.keys, isLive)
		if d.mayHave != nil && org != nil {
			if _, ok := unclaimed[namespace]; !ok {
				unclaimed[namespace] = filter(org.Keys, func(key string) bool { return claims[claimKey{key, namespace}] == nil && isLive(key) })
			}
			keys = append(keys, filter(unclaimed[namespace], d.mayHave)...)
		}

		held := false
		for _, key := range keys {
			c := claims[claimKey{key, namespace}]
			if c == nil {
				c = &claim{key: key}
				claims[claimKey{key, namespace}], t.claims = c, append(t.claims, c)
			}
			i := slices.IndexFunc(c.requests, func(r *request) bool { return r.source == d.source })
			if i < 0 {
				c.requests = append(c.requests, &request{source: d.source, key: key, broken: true})
			} else if c.requests[i].settings != nil {
				continue // it is translated, as it has the key some other way
			}
			held = true
			t.report(d.ifHeld, d.source, key, d.reason, d.message)
		}
		if !held && d.ifNot != "" {
			t.report(d.ifNot, d.source, "", d.reason, d.message)
		}
	}
	t.doubts = nil
}
