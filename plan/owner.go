package plan

import (
	"crypto/sha256"
	"encoding/hex"
	"fmt"
	"strings"
)

const (
	managedByLabel   = "managed-by=pangolin-sync"
	ownerLabelPrefix = "pangolin-sync/owner="
	hashLength       = 12
	maxOwnerLength   = 32
)

// CheckOwner returns an error unless owner can be part of an identifier.
func CheckOwner(owner string) error {
	if owner == "" || len(owner) > maxOwnerLength || strings.Trim(owner, "abcdefghijklmnopqrstuvwxyz0123456789-") != "" ||
		strings.Trim(owner, "-") != owner || strings.Contains(owner, "--") {
		return fmt.Errorf("owner %q is not valid: use 1 to %d lower-case letters and digits, with single hyphens inside", owner, maxOwnerLength)
	}
	return nil
}

// Labels returns the labels that mark a new resource as the owner's.
func Labels(owner string) []string { return []string{managedByLabel, ownerLabelPrefix + owner} }

// Identifier returns the niceId of the owner's resource for a namespace's key.
func Identifier(owner, namespace, key string) string {
	return "k8s-" + owner + "--" + namespace + "-" + keyHash(key)
}

func keyHash(key string) string {
	sum := sha256.Sum256([]byte(key))
	return hex.EncodeToString(sum[:hashLength/2])
}

// mark is what a live resource says about its origin. A resource that has
// only the label has no namespace and no hash.
type mark struct{ owner, namespace, hash string }

func parseIdentifier(identifier string) (mark, bool) {
	rest, ok := strings.CutPrefix(identifier, "k8s-")
	// An owner has no double hyphen, so the first one ends it.
	owner, rest, _ := strings.Cut(rest, "--")
	cut := strings.LastIndexByte(rest, '-')
	if !ok || cut < 1 || CheckOwner(owner) != nil {
		return mark{}, false
	}
	hash := rest[cut+1:]
	if len(hash) != hashLength || strings.Trim(hash, "0123456789abcdef") != "" {
		return mark{}, false
	}
	return mark{owner, rest[:cut], hash}, true
}

// markOf reads the identifier, else the labels. If there are labels of several
// owners, the other owner wins, so that no two owners both manage the resource.
func markOf(live *Live, us string) mark {
	if m, ok := parseIdentifier(live.Identifier); ok {
		return m
	}
	var m mark
	for _, label := range live.Labels {
		if owner, ok := strings.CutPrefix(strings.ToLower(label), ownerLabelPrefix); ok && (m.owner == "" || m.owner == us) {
			m.owner = owner
		}
	}
	return m
}

// Owner returns the owner and the namespace that the resource is marked with.
// Both are empty for a resource that was made by hand.
func (l *Live) Owner() (owner, namespace string) {
	m := markOf(l, "")
	return m.owner, m.namespace
}
