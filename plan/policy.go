package plan

import (
	"fmt"
	"path"
	"slices"
	"strconv"
	"strings"
)

// Policy says what a plan may do.
type Policy struct {
	Owner string
	// Namespaces are those that the run covers. Empty means all of them.
	Namespaces []string
	Prune      bool
	MaxDeletes Limit
	// DeleteBlocked allows the delete of a resource that is blocked by hand.
	DeleteBlocked bool
	// KeepDuplicates keeps a second resource of the owner's on a wanted host.
	KeepDuplicates bool
	// WrongCluster, if set, says why the sources may come from another cluster
	// than the owner's. Deletes are then withheld, unless MaxDeletes is given.
	WrongCluster string
	// NoSign is set when the cluster has no source and no class for pangolin-sync.
	//
	// Deprecated: set WrongCluster.
	NoSign bool
	// Adopt has globs of the keys whose unowned resources may be taken.
	Adopt          []string
	AdoptFromOwner string
	Secrets        SecretPolicy
	// OfflineSites cannot take over from a drained side of a shared host.
	OfflineSites []string
}

// SecretPolicy says when a live secret, which cannot be read, is written again.
type SecretPolicy int

// The secret policies.
const (
	SecretsByVersion SecretPolicy = iota // unless its version is the wanted one
	SecretsTrusted                       // never: versions are not known
	SecretsRewritten                     // always
)

// Limit is a number of deletes, or a share of what the owner has. The zero
// value is the default: 5 or 30%, whichever is more.
type Limit struct {
	n              int
	percent, given bool
}

// ParseLimit reads "N" or "N%". The empty string gives the default.
func ParseLimit(text string) (Limit, error) {
	if text == "" {
		return Limit{}, nil
	}
	number, percent := strings.CutSuffix(text, "%")
	n, err := strconv.Atoi(number)
	if err != nil || n < 0 || percent && n > 100 {
		return Limit{}, fmt.Errorf("%q is not a limit: use a count such as 10, or a share from 0%% to 100%%", text)
	}
	return Limit{n: n, percent: percent, given: true}, nil
}

func (l Limit) of(owned int) int {
	switch {
	case !l.given:
		return max(5, owned*30/100)
	case l.percent:
		return owned * l.n / 100
	default:
		return l.n
	}
}

// covers reports whether the run deals with a namespace. A resource that has
// only the label has no namespace, and is always covered.
func (p *Policy) covers(namespace string) bool {
	return namespace == "" || len(p.Namespaces) == 0 || slices.Contains(p.Namespaces, namespace)
}

// MatchesAny reports whether one of the globs matches key. A star also matches
// dots, and a malformed glob matches nothing.
func MatchesAny(globs []string, key string) bool {
	return slices.ContainsFunc(globs, func(glob string) bool {
		ok, _ := path.Match(strings.ToLower(glob), key)
		return ok
	})
}
