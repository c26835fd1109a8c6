package desired

import (
	"cmp"
	"crypto/sha256"
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"unicode/utf16"

	"github.com/pangolinsync/pangolin-sync/plan"
)

// route is one path of a request, in Kubernetes' terms.
type route struct {
	match    matchKind
	path     string
	rewrite  rewrite
	backends []backend
	// rank orders patterns: the higher wins.
	rank int
}

// place is what two routes of a host cannot share.
type place struct {
	match matchKind
	path  string
}

func (r route) place() place { return place{r.match, r.path} }

type matchKind int

const (
	matchRest   matchKind = iota // what no other route takes; all of a raw port
	matchPrefix                  // by whole elements
	matchRegex                   // from the start
	matchExact
	matchPattern // a regex of the whole path; it yields only to matchExact
)

// rewrite changes the path that backends get.
type rewrite struct {
	mode rewriteMode
	to   string
	// groups is set when $1 in to means a group of the regex.
	groups bool
}

type rewriteMode int

const (
	rewriteNone   rewriteMode = iota
	rewritePrefix             // replaces what matched
	rewriteWhole
)

// Traefik tries higher priorities first. Pangolin takes 100 for "not set".
const (
	restPriority  = 100
	exactPriority = 1000
	maxPathLength = 4096
)

var (
	groupPattern = regexp.MustCompile(`\$([0-9])|\$\{([0-9])\}`)
	// Pangolin compiles a rewritten regex in JavaScript too, and drops the
	// route if it cannot.
	notJavaScript = regexp.MustCompile(`(^|[^\\])\(\?[^:<]`)
)

func withoutGroups(to string) string { return groupPattern.ReplaceAllString(to, "") }

func withoutAnchors(pattern string) string {
	if !strings.HasSuffix(pattern, `\$`) {
		pattern = strings.TrimSuffix(pattern, "$")
	}
	return strings.TrimPrefix(pattern, "^")
}

// normal checks a route, and gives equal routes equal paths. An error reads on
// from the path's name.
func (r route) normal() (route, error) {
	if err := errors.Join(checkInert(r.path), checkInert(r.rewrite.to)); err != nil {
		return r, err
	}
	if len(r.path) > maxPathLength {
		return r, fmt.Errorf("is over %d bytes; shorten it", maxPathLength)
	}
	if r.match == matchPattern {
		r.path = withoutAnchors(r.path)
	}
	if r.match == matchRegex || r.match == matchPattern {
		r.path = strings.TrimPrefix(r.path, "^")
		// It must stand alone too, or it could close the group put around it.
		for _, pattern := range []string{r.path, "^(?:" + r.path + ").*"} {
			if _, err := regexp.Compile(pattern); err != nil {
				return r, fmt.Errorf("is not an RE2 regular expression (%w); RE2 has no look-arounds or back-references", err)
			}
		}
		if r.rewrite.mode != rewriteNone && notJavaScript.MatchString(r.path) {
			return r, errors.New("has flags or a (?P<name>) group, which Pangolin cannot rewrite with; use plain groups")
		}
		return r, nil
	}
	if !strings.HasPrefix(r.path, "/") {
		return r, errors.New("does not start with a slash; add one")
	}
	if r.match == matchPrefix {
		r.path = "/" + strings.Trim(r.path, "/")
		if r.path == "/" && r.rewrite.mode == rewritePrefix && r.rewrite.to == "/" {
			r.rewrite = rewrite{}
		}
	}
	return r, nil
}

// inPangolin translates one host's routes, which must be distinct. Pangolin's
// own prefix match ignores path elements, so prefixes become regexes.
func inPangolin(routes []route) []plan.Route {
	lengths := make([]int, len(routes))
	for i, r := range routes {
		lengths[i] = len(r.path)
	}
	slices.Sort(lengths)
	lengths = slices.Compact(lengths)
	patterns := filter(routes, func(r route) bool { return r.match == matchPattern })
	slices.SortFunc(patterns, func(a, b route) int { return cmp.Or(b.rank-a.rank, cmp.Compare(a.path, b.path)) })

	result, routers := make([]plan.Route, len(routes)), map[string]int{}
	for i, r := range routes {
		result[i] = r.inPangolin("")
		routers[routerKey(result[i])]++
	}
	for i, r := range routes {
		if routers[routerKey(result[i])] > 1 {
			// A group that matches nothing, to tell the routers apart.
			sum := sha256.Sum256([]byte(strconv.Itoa(int(r.match)) + r.path))
			result[i] = r.inPangolin(fmt.Sprintf("(?:%x){0}", sum[:5]))
		}
		switch {
		case result[i].Path == "":
			result[i].Priority = restPriority
		case r.match == matchExact:
			result[i].Priority = exactPriority
		case r.match == matchPattern:
			result[i].Priority = exactPriority - 1 - slices.IndexFunc(patterns, func(p route) bool { return p.path == r.path })
		case restPriority+lengths[len(lengths)-1] < exactPriority-len(patterns):
			// The longer path wins, and no route's priority depends on another.
			result[i].Priority = restPriority + max(len(r.path), 1)
		default:
			result[i].Priority = restPriority + 1 + slices.Index(lengths, len(r.path))
		}
	}
	return result
}

func (r route) inPangolin(tag string) plan.Route {
	to := strings.ReplaceAll(r.rewrite.to, "$", "$$")
	if r.rewrite.groups {
		to = groupPattern.ReplaceAllString(r.rewrite.to, "$${$1$2}") // "$1a" would name a group "1a"
	}
	var pattern string
	switch {
	case r.match == matchRest, r.match == matchPrefix && r.path == "/" && r.rewrite.mode == rewriteNone:
		return plan.Route{}
	case r.match == matchExact && tag == "" && r.rewrite.mode == rewriteNone:
		return plan.Route{Path: r.path, Match: "exact"}
	case r.match == matchExact:
		pattern = regexp.QuoteMeta(r.path) + "$"
	case r.match == matchPattern:
		pattern = "(?:" + r.path + ")$"
	case r.match == matchPrefix:
		pattern = regexp.QuoteMeta(strings.TrimSuffix(r.path, "/")) + "(/|$)"
	case strings.Contains(r.path, "|") || r.rewrite.mode != rewriteNone || strings.IndexAny(r.path, "*+?{") == 0:
		pattern = "(?:" + r.path + ")"
	default:
		pattern = r.path
	}

	result := plan.Route{Match: "regex", RewriteType: "regex"}
	switch {
	case r.rewrite.mode == rewriteNone:
		result.RewriteType = ""
	case r.match == matchExact, r.match == matchPattern:
		result.Rewrite = to
	case r.rewrite.mode == rewriteWhole:
		pattern, result.Rewrite = pattern+".*", to
	case r.match == matchRegex:
		pattern, result.Rewrite = pattern+"/?", strings.TrimSuffix(to, "/")+"/"
	case to == "/":
		result.Rewrite, result.RewriteType = "/", "stripPrefix"
	default:
		result.Rewrite = strings.TrimSuffix(to, "/") + "${1}"
	}
	result.Path = "^" + tag + pattern
	return result
}

// routerKey returns what Pangolin is sure to keep of a route in the name of its
// Traefik router. Of two routes with the same name, one vanishes.
func routerKey(r plan.Route) string {
	const room = 50 - len("2147483647-") // the resource's id comes first
	var key strings.Builder
	for _, c := range utf16.Encode([]rune(r.Path)) {
		if 'a' <= c && c <= 'z' || 'A' <= c && c <= 'Z' || '0' <= c && c <= '9' {
			key.WriteRune(rune(c))
		} else {
			key.WriteString(strconv.FormatUint(uint64(c), 16))
		}
		if key.Len() >= room {
			return key.String()[:room]
		}
	}
	return key.String()
}
