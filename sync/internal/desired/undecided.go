package desired

import (
	"github.com/pangolinsync/pangolin-sync/plan"
)

// holdUndecided holds the live hosts of sources that may or may not be ours.
func (t *Translation) holdUndecided(org *Organisation) {
	for _, c := range t.claims {
		delete(t.undecided, claimKey{c.key, c.namespace()})
	}
	for at, s := range t.undecided {
		if org != nil && org.Has(plan.Identifier(t.config.Owner, at.namespace, at.key)) {
			t.claims = append(t.claims, &claim{key: at.key, requests: []*request{{source: s, key: at.key, broken: true}}})
			t.report(plan.Warning, s, at.key, "ClassUnknown",
				"it has no class, and this run may not list IngressClasses to see the default one; left as it is until it names a class")
		}
	}
}
