package plan

import (
	"cmp"
	"slices"
)

// FormatVersion is the version of a plan's JSON form. Fields may be added
// within a version.
const FormatVersion = 1

// Plan is what a run would do, or after an apply what it did.
type Plan struct {
	FormatVersion int       `json:"formatVersion"`
	Changes       []Change  `json:"changes"`
	Problems      []Problem `json:"problems"`
	Summary       Summary   `json:"summary"`
	// Skipped lists what an upstream selects, and is not published.
	Skipped []Skip `json:"skipped,omitempty"`
	// Releases lists the sources to free from another controller's finalizer.
	Releases []string `json:"releases,omitempty"`
	// Shared lists the hosts and ports that several owners may serve.
	Shared []SharedHost `json:"shared,omitempty"`
	// Hosts has every wanted host, changed or not, and every resource of the
	// owner's in the namespaces that the run covers.
	Hosts []Host `json:"-"`
	// SiteOnline says of each site that has a tunnel whether it was connected.
	SiteOnline map[string]bool `json:"-"`
}

// Action is the kind of a change.
type Action string

// The actions.
const (
	Create  Action = "create"
	Update  Action = "update"
	Replace Action = "replace" // delete, then create
	Adopt   Action = "adopt"   // update a resource that was not the owner's
	Delete  Action = "delete"
)

// Status is how a change ended.
type Status string

// The statuses. A change that was only planned has none.
const (
	Done         Status = "done"
	Failed       Status = "failed"
	NotAttempted Status = "not-attempted"
)

// Change is one step of a plan.
type Change struct {
	Action  Action   `json:"action"`
	Kind    Kind     `json:"kind,omitempty"`
	Key     string   `json:"key"`
	Sources []string `json:"sources"`
	// Before is nil for a create. For a delete or a replace it has only what
	// Pangolin's list shows: no paths, headers, roles, users or rules.
	Before *Resource `json:"before"`
	// After is nil for a delete.
	After *Resource `json:"after"`

	Namespace string `json:"namespace,omitempty"`
	// ResourceID is Pangolin's id of Before.
	ResourceID int `json:"resourceId,omitempty"`
	// Why explains a change that no source asks for, such as a delete.
	Why string `json:"why,omitempty"`
	// NewtEndpoint is set when a site's credentials are written. It is where its Newt will log in.
	NewtEndpoint string `json:"newtEndpoint,omitempty"`
	// Duplicate marks the delete of a second resource for a wanted host.
	Duplicate bool `json:"duplicate,omitempty"`
	// CloseOnly marks an update that blocks or disables a held host, and
	// changes nothing else. It waits for no other change.
	CloseOnly bool `json:"closeOnly,omitempty"`
	// Joiner is this owner, if the resource is another's. Only its targets change then.
	Joiner string `json:"joiner,omitempty"`
	// Widens is set when an existing resource may admit visitors whom it refused.
	Widens bool `json:"widens,omitempty"`
	// OutageSeconds is about how long the change makes the host refuse visitors.
	OutageSeconds int    `json:"outageSeconds,omitempty"`
	Status        Status `json:"status,omitempty"`
}

// BecomesPublic reports whether the change opens a host that was not public.
func (c *Change) BecomesPublic() bool {
	if c.After == nil || c.IsSiteOrDomain() || !c.After.Public() {
		return false
	}
	return c.Before == nil || c.Action == Replace || c.Before.Key != c.Key || !c.Before.Public()
}

// widens leaves out a replace, because the details of its old resource are not read.
func (c *Change) widens() bool {
	return (c.Action == Update || c.Action == Adopt) && c.Before != nil && c.After != nil && Widens(c.Before, c.After)
}

// Severity says whether a problem keeps something from being done.
type Severity string

// The severities.
const (
	Error   Severity = "error"
	Warning Severity = "warning"
)

// Problem is something that a run did not do, or that deserves a look.
type Problem struct {
	Severity Severity `json:"severity"`
	// Reason is a stable code for programs, in CamelCase.
	Reason    string `json:"reason"`
	Source    string `json:"source"`
	Key       string `json:"key"`
	Message   string `json:"message"`
	Namespace string `json:"namespace,omitempty"`
}

// Summary counts the changes by action.
type Summary struct {
	Create    int `json:"create"`
	Update    int `json:"update"`
	Replace   int `json:"replace"`
	Adopt     int `json:"adopt"`
	Delete    int `json:"delete"`
	Unchanged int `json:"unchanged"`
	// Unpruned counts the resources that would be deleted if pruning were on.
	Unpruned int `json:"unpruned,omitempty"`
}

// State is where a host stands.
type State string

// The states.
const (
	InSync   State = "in-sync"
	Pending  State = "pending"  // a change is planned, or did not go through
	Held     State = "held"     // an error keeps it as it is
	Unwanted State = "unwanted" // live, and no source asks for it
)

// Host is the state of one namespace's host.
type Host struct {
	Key       string
	Namespace string
	Sources   []string
	State     State
	// Wanted is nil when the host is held or unwanted.
	Wanted *Resource
	// Live is the owner's resource for this host and namespace, if any.
	// If Holder is set, it is that owner's resource, which this one has joined.
	Live   *Live
	Holder string
	// Detailed is set if Live is known to have more than Pangolin's list shows.
	Detailed bool
}

// Empty reports whether there is nothing to do.
func (p *Plan) Empty() bool { return len(p.Changes) == 0 && len(p.Releases) == 0 }

// Add adds changes and counts them. It keeps the changes sorted by action and key.
func (p *Plan) Add(changes ...Change) {
	for _, change := range changes {
		change.Widens = change.widens()
		p.Changes = append(p.Changes, change)
		p.Summary.add(change.Action)
	}
	order := []Action{Create, Adopt, Update, Replace, Delete}
	slices.SortStableFunc(p.Changes, func(a, b Change) int {
		return cmp.Or(a.stage()-b.stage(), slices.Index(order, a.Action)-slices.Index(order, b.Action),
			cmp.Compare(a.Key, b.Key), cmp.Compare(a.ResourceID, b.ResourceID))
	})
}

// Count returns the number of problems of a severity.
func (p *Plan) Count(severity Severity) int {
	n := 0
	for _, problem := range p.Problems {
		if problem.Severity == severity {
			n++
		}
	}
	return n
}

// Report adds problems, keeping them sorted and free of repeats.
func (p *Plan) Report(problems ...Problem) {
	p.Problems = append(p.Problems, problems...)
	slices.SortFunc(p.Problems, func(a, b Problem) int {
		return cmp.Or(cmp.Compare(a.Severity, b.Severity), cmp.Compare(a.Key, b.Key),
			cmp.Compare(a.Source, b.Source), cmp.Compare(a.Message, b.Message))
	})
	p.Problems = slices.Compact(p.Problems)
}

func (s *Summary) add(action Action) {
	switch action {
	case Create:
		s.Create++
	case Update:
		s.Update++
	case Replace:
		s.Replace++
	case Adopt:
		s.Adopt++
	case Delete:
		s.Delete++
	}
}
