package steps

import (
	"fmt"
	"slices"

	"github.com/pangolinsync/pangolin-sync/internal/mark"
	"github.com/pangolinsync/pangolin-sync/plan"
)

// Steps of a private resource. Each write has all of its settings and grants,
// because Pangolin opens or clears what a request leaves out.
type (
	// CreatePrivate creates the resource. Pangolin always creates it enabled.
	CreatePrivate struct {
		oneRequest
		Resource plan.Resource
	}
	// FindPrivate reads the resource's list row again. A block by hand may have
	// come since the plan was made, and an update would undo it.
	FindPrivate struct{ oneRequest }
	// UpdatePrivate overwrites the resource. See [UpdatePrivate.KeepBlock].
	UpdatePrivate struct {
		oneRequest
		Resource plan.Resource
		// Exact is set if the update sets or lifts a block by hand.
		Exact bool
	}
	// DeletePrivate deletes the resource, unless it was blocked by hand during the run.
	DeletePrivate struct{}
	// CheckPrivate fails the task unless the settings of the last update were stored.
	CheckPrivate struct{ oneRequest }
	// CheckGrants fails the task unless the grants of the last update were stored.
	CheckGrants struct{}
)

func (DeletePrivate) requests() int { return 2 }
func (CheckGrants) requests() int   { return 3 }

// KeepBlock returns what to write to a resource that now has this name.
func (u UpdatePrivate) KeepBlock(name string) plan.Resource {
	switch {
	case u.Exact:
		return u.Resource
	case mark.BlockedByHand(name):
		return WithBlockByHand(u.Resource)
	default:
		return WithoutBlockByHand(u.Resource)
	}
}

// setPrivateBlock returns the steps that give a resource a block by hand, or lift it.
func setPrivateBlock(after *plan.Resource) []Step {
	write := []Step{FindPrivate{}, UpdatePrivate{Resource: *after, Exact: true}}
	if !blockedByHand(after) {
		return append(write, CheckPrivate{})
	}
	// The second write comes after any that a run had already prepared.
	return slices.Concat(write, []Step{Wait{}}, write, []Step{CheckPrivate{}, CheckGrants{}})
}

// SchedulePrivate returns the steps of the private resources among the changes.
// The first phases close resources, and go before those of hosts and ports. The
// last ones go after them, so that a host stops being public before it is private.
func SchedulePrivate(changes []*plan.Change) (first, last []Phase) {
	s := privateScheduler{byKey: map[string][]*plan.Change{}, createsByNamespace: map[string][]*plan.Change{}}
	var private []*plan.Change
	for _, c := range changes {
		s.byKey[c.Key] = append(s.byKey[c.Key], c)
		if c.Action == plan.Create || c.Action == plan.Replace {
			s.createsByNamespace[c.Namespace] = append(s.createsByNamespace[c.Namespace], c)
		}
		if c.Kind == plan.KindPrivate {
			private = append(private, c)
		}
	}
	var closings, updates, moves, earlyDeletes, deletes []*plan.Change
	for _, c := range with(private, plan.Update, plan.Adopt) {
		switch {
		case arrives(c):
			moves = append(moves, c)
		case c.After.Closed():
			closings = append(closings, c)
		default:
			updates = append(updates, c)
		}
	}
	for _, c := range with(private, plan.Delete) {
		// Pangolin refuses an alias that is in use, so a duplicate may be in the way.
		if c.Duplicate {
			earlyDeletes = append(earlyDeletes, c)
		} else {
			deletes = append(deletes, c)
		}
	}
	replaces := with(private, plan.Replace)

	phase := func(changes []*plan.Change, task func(*plan.Change) Task) Phase { return Phase{tasksOf(changes, task)} }
	return []Phase{phase(closings, s.updateTask)}, []Phase{
		phase(earlyDeletes, s.deleteTask),
		phase(updates, s.updateTask),
		phase(replaces, s.deleteTask),
		phase(moves, s.updateTask),
		phase(replaces, s.createTask),
		phase(with(private, plan.Create), s.createTask),
		phase(deletes, s.deleteTask),
	}
}

// privateScheduler has the changes of all kinds, by key and by the namespace that they create in.
type privateScheduler struct {
	byKey, createsByNamespace map[string][]*plan.Change
}

func (s privateScheduler) updateTask(c *plan.Change) Task {
	return Task{Change: c, Steps: updatePrivate(c.Before, c.After)}
}

func (s privateScheduler) createTask(c *plan.Change) Task {
	var steps []Step
	for _, public := range s.byKey[c.After.PrivateName()] {
		if public.Kind == plan.KindHost && (public.Action == plan.Delete || public.CloseOnly) {
			steps = append(steps, Require{Condition: IsDoneOrLeft, Other: public,
				Message: fmt.Sprintf("%s is still public; the next run tries again", public.Key)})
		}
	}
	steps = append(steps, CreatePrivate{Resource: *c.After})
	if !c.After.Enabled {
		// It has no port and no grant, so it is closed even before this.
		steps = append(steps, UpdatePrivate{Resource: *c.After})
	}
	return Task{Change: c, Steps: steps}
}

func (s privateScheduler) deleteTask(c *plan.Change) Task {
	var steps []Step
	if c.Action == plan.Delete && !c.Duplicate {
		mayTakeItsPlace := func(other *plan.Change) bool {
			sameMode := other.After.Private != nil && other.After.Private.Mode == c.Before.Private.Mode
			return sameMode || other.Key == c.Before.PrivateName()
		}
		others := slices.DeleteFunc(slices.Clone(s.createsByNamespace[c.Namespace]), func(other *plan.Change) bool { return !mayTakeItsPlace(other) })
		steps = append(steps, WithholdIfFailed{Others: others})
	}
	return Task{Change: c, Steps: append(steps, DeletePrivate{}), Partial: c.Action == plan.Replace}
}

// updatePrivate returns the steps of an update. Pangolin stores the settings of
// one request before its grants, so the old grants meet the new settings. If
// those reach further, whoever is to lose access must lose it first.
func updatePrivate(before, after *plan.Resource) []Step {
	write := func(r plan.Resource) []Step { return []Step{FindPrivate{}, UpdatePrivate{Resource: r}, CheckGrants{}} }
	kept := commonGrants(&before.Access, &after.Access)
	if plan.Equal(kept, before.Access) || reachesNoFurther(before, after) {
		return write(*after)
	}
	first := *before
	first.Access = kept
	if len(before.Private.Sites) == 0 {
		// Pangolin refuses these settings. Nobody could reach it, so closing it is no outage.
		first = *after
		first.ClosePrivate()
	}
	return append(write(first), write(*after)...)
}

// commonGrants returns the access of those whom both admit.
func commonGrants(a, b *plan.Access) plan.Access {
	common := *a
	common.Roles, common.Users, common.Machines = inBoth(a.Roles, b.Roles), inBoth(a.Users, b.Users), inBoth(a.Machines, b.Machines)
	return common
}

func inBoth[T comparable](a, b []T) []T {
	return slices.DeleteFunc(slices.Clone(a), func(v T) bool { return !slices.Contains(b, v) })
}

// reachesNoFurther reports whether after leads to nothing that before does not lead to.
func reachesNoFurther(before, after *plan.Resource) bool {
	was, now := before.Private, after.Private
	if now.TCPPorts == "" && now.UDPPorts == "" && !now.ICMP {
		return true
	}
	samePlace := before.Key == after.Key && was.Mode == now.Mode && was.Destination == now.Destination && len(inBoth(now.Sites, was.Sites)) == len(now.Sites)
	fewerPorts := was.TCPPorts.Includes(now.TCPPorts) && was.UDPPorts.Includes(now.UDPPorts) && (was.ICMP || !now.ICMP)
	return samePlace && fewerPorts && before.Enabled
}
