package steps

import (
	"maps"
	"slices"

	"github.com/pangolinsync/pangolin-sync/plan"
)

// Organisation is what was read from Pangolin before the first write.
type Organisation struct {
	// Live has every host and port, whoever owns it.
	Live []*plan.Live
	// Stored has an entry for each resource that is updated or adopted.
	Stored map[plan.Ref]Stored
}

// scheduler sorts the changes into phases.
type scheduler struct {
	occupancy
	stored map[plan.Ref]Stored
	phases []Phase
	// removed has the changes whose old resource an earlier phase deletes.
	removed map[*plan.Change]bool
	// byKey has all changes, and createsByNamespace those that create a resource.
	byKey, createsByNamespace map[string][]*plan.Change
	// hasDeletes has the namespaces that lose a resource.
	hasDeletes map[string]bool
}

// Schedule returns the steps of the changes of hosts and ports, in order.
func Schedule(changes []*plan.Change, org Organisation) []Phase {
	s := newScheduler(changes, org)
	var closings, updates, lateUpdates, moves []*plan.Change
	for _, c := range with(changes, plan.Update, plan.Adopt) {
		switch {
		case arrives(c):
			moves = append(moves, c)
		case len(s.blockers(c)) > 0:
			lateUpdates = append(lateUpdates, c)
		case c.CloseOnly, closes(c.Before, c.After):
			closings = append(closings, c)
		default:
			updates = append(updates, c)
		}
	}
	creates, replaces, deletes := with(changes, plan.Create), with(changes, plan.Replace), with(changes, plan.Delete)

	s.addPhase(closings, s.updateTask)
	s.addPhase(slices.Concat(updates, lateUpdates, moves, creates, replaces), geoTask)
	s.addPhase(updates, s.updateTask)

	s.addDeletes(s.earlyDeletes(slices.Concat(creates, lateUpdates, moves), deletes, replaces))
	for _, c := range slices.SortedFunc(slices.Values(moves), newestFirst) {
		s.addPhase([]*plan.Change{c}, s.updateTask)
	}
	s.addReplaces(replaces, deletes)
	s.addPhase(lateUpdates, s.updateTask)
	s.addPhase(creates, s.createTask)

	s.addDeletes(deletes)
	// The deletes may have made room in the quota.
	s.phases = append(s.phases, Phase{tasksOf(slices.Concat(replaces, creates), s.retryTask)})
	return s.phases
}

func newScheduler(changes []*plan.Change, org Organisation) *scheduler {
	s := &scheduler{
		occupancy: newOccupancy(changes, org.Live), stored: org.Stored, removed: map[*plan.Change]bool{},
		byKey: map[string][]*plan.Change{}, createsByNamespace: map[string][]*plan.Change{}, hasDeletes: map[string]bool{},
	}
	for _, c := range changes {
		s.byKey[c.Key] = append(s.byKey[c.Key], c)
	}
	for _, c := range with(changes, plan.Delete) {
		s.hasDeletes[c.Namespace] = true
	}
	for _, c := range with(changes, plan.Create, plan.Replace) {
		s.createsByNamespace[c.Namespace] = append(s.createsByNamespace[c.Namespace], c)
	}
	return s
}

// with returns the changes that have one of the actions.
func with(changes []*plan.Change, actions ...plan.Action) []*plan.Change {
	return slices.DeleteFunc(slices.Clone(changes), func(c *plan.Change) bool { return !slices.Contains(actions, c.Action) })
}

func tasksOf(changes []*plan.Change, task func(*plan.Change) Task) []Task {
	tasks := make([]Task, len(changes))
	for i, c := range changes {
		tasks[i] = task(c)
	}
	return slices.DeleteFunc(tasks, func(t Task) bool { return t.Partial && len(t.Steps) == 0 })
}

func (s *scheduler) addPhase(changes []*plan.Change, task func(*plan.Change) Task) {
	if tasks := tasksOf(changes, task); len(tasks) > 0 {
		s.phases = append(s.phases, inWaves(tasks))
	}
}

// addDeletes deletes the resources on each key from the newest to the oldest.
func (s *scheduler) addDeletes(changes []*plan.Change) {
	byKey := map[string][]*plan.Change{}
	for _, c := range slices.SortedFunc(slices.Values(changes), newestFirst) {
		if !s.removed[c] {
			s.removed[c] = true
			byKey[c.Before.Key] = append(byKey[c.Before.Key], c)
		}
	}
	var rounds [][]*plan.Change
	for _, key := range slices.Sorted(maps.Keys(byKey)) {
		for i, c := range byKey[key] {
			if i == len(rounds) {
				rounds = append(rounds, nil)
			}
			rounds[i] = append(rounds[i], c)
		}
	}
	for _, round := range rounds {
		s.addPhase(round, s.deleteTask)
	}
}

// addReplaces creates each new resource soon after the old one is deleted,
// because the host is down in between.
func (s *scheduler) addReplaces(replaces, deletes []*plan.Change) {
	var alone, entangled []*plan.Change
	for _, c := range replaces {
		if c.Before.Key == c.Key && len(s.onKey[c.Key]) == 1 {
			alone = append(alone, c)
		} else {
			entangled = append(entangled, c)
		}
	}
	s.addPhase(alone, func(c *plan.Change) Task {
		return Task{Change: c, Steps: append([]Step{Read{Purpose: ToDelete}}, s.create(c)...)}
	})

	doomed := slices.Concat(s.duplicatesInTheWay(entangled, deletes), entangled)
	// Nothing is deleted for a replace whose key will not become free.
	s.addPhase(entangled, func(c *plan.Change) Task {
		return Task{Change: c, Steps: s.requireRoom(c, doomed), Partial: true}
	})
	s.addDeletes(doomed)
	s.addPhase(entangled, s.createTask)
}

func geoTask(c *plan.Change) Task {
	return Task{Change: c, Steps: geoChecks(c.Before, c.After), Partial: true}
}

func (s *scheduler) updateTask(c *plan.Change) Task {
	if c.Joiner != "" {
		return Task{Change: c, Steps: updateAsJoiner(c, s.stored[c.Ref()])}
	}
	steps := s.requireRoom(c, nil)
	u := newUpdate(c.Before, c.After, s.stored[c.Ref()])
	u.othersRelyOnIt = len(s.onKey[c.Before.Key]) > 1
	if !arrives(c) {
		return Task{Change: c, Steps: append(steps, u.plan()...)}
	}
	u.decidesForOthers = s.leavesOthersBehind(c)
	return Task{Change: c, Steps: slices.Concat(steps, s.requireSuccessors(c), u.plan(), []Step{ReadRow{Key: c.Key}})}
}

func (s *scheduler) createTask(c *plan.Change) Task {
	return Task{Change: c, Steps: append(s.requireRoom(c, nil), s.create(c)...)}
}

// create reads a new resource back at once if a delete in its namespace depends on it.
func (s *scheduler) create(c *plan.Change) []Step {
	steps := create(c.After, false)
	if len(steps) == 1 && s.hasDeletes[c.Namespace] {
		return append(steps, ReadRow{})
	}
	return steps
}

func (s *scheduler) retryTask(c *plan.Change) Task {
	return Task{Change: c, Steps: append(s.requireRoom(c, nil), create(c.After, true)...)}
}

func (s *scheduler) deleteTask(c *plan.Change) Task {
	var steps []Step
	switch {
	case c.Duplicate:
		steps = append(steps, WithholdIfFailed{Others: s.byKey[c.Key]})
	case c.Action == plan.Delete:
		// A new host in the same namespace may be meant to take its place.
		steps = append(steps, WithholdIfFailed{Others: s.createsByNamespace[c.Namespace]})
	}
	steps = append(steps, s.requireSuccessors(c)...)
	return Task{Change: c, Steps: append(steps, Read{Purpose: ToDelete}), Partial: c.Action == plan.Replace}
}
