package remote

import (
	"context"
	"slices"

	"golang.org/x/sync/errgroup"

	"github.com/pangolinsync/pangolin-sync/sync/internal/steps"
)

// wave is a [steps.Wave] that has started.
type wave struct {
	// tasks has those that have not ended.
	tasks []*task
	// waited receives the result of the wait that all its tasks are at.
	waited chan error
}

// runPhase sends the requests of one wave at a time. While a wave waits, the
// next one may start. A wave whose wait is over goes before any new one.
func (e *executor) runPhase(ctx context.Context, phase steps.Phase) {
	var waiting []*wave
	for len(phase)+len(waiting) > 0 {
		var w *wave
		w, phase = e.startWaveIfRoom(phase, waiting)
		if w == nil {
			w, waiting = waiting[0], waiting[1:]
			e.endWait(w)
		}
		e.measurePace(func() { e.runUntilWait(ctx, w) })
		if len(w.tasks) > 0 {
			go func() { w.waited <- e.Sleep(ctx, steps.CacheLife) }()
			waiting = append(waiting, w)
		}
	}
}

// startWaveIfRoom returns a new wave and the rest of the phase. The wave is nil
// if a waiting one must go first.
func (e *executor) startWaveIfRoom(phase steps.Phase, waiting []*wave) (*wave, steps.Phase) {
	if len(phase) == 0 || len(waiting) > 0 && len(waiting[0].waited) > 0 {
		return nil, phase
	}
	next, rest := e.pace().Split(phase[0])
	underWay := slices.Clone(next)
	for _, w := range waiting {
		for _, t := range w.tasks {
			underWay = append(underWay, t.Task)
		}
	}
	switch {
	case len(waiting) > 0 && !e.pace().HasRoom(underWay):
		return nil, phase
	case len(rest) > 0:
		return e.startWave(next), slices.Concat(steps.Phase{rest}, phase[1:])
	default:
		return e.startWave(next), phase[1:]
	}
}

func (e *executor) startWave(planned steps.Wave) *wave {
	w := &wave{waited: make(chan error, 1)}
	for _, t := range planned {
		w.tasks = append(w.tasks, e.newTask(t))
	}
	return w
}

func (e *executor) endWait(w *wave) {
	err := <-w.waited
	for _, t := range w.tasks {
		e.stepDone(t, err)
	}
}

// runUntilWait runs the tasks until each has ended or is at a wait.
func (e *executor) runUntilWait(ctx context.Context, w *wave) {
	for {
		each(e.options.Concurrency, w.tasks, func(t *task) { e.runOwnSteps(ctx, t) })
		w.tasks = slices.DeleteFunc(w.tasks, func(t *task) bool { return t.ended })
		if creating := tasksAt[steps.Create](w); len(creating) > 0 {
			e.create(ctx, creating)
		} else if reading := tasksAt[steps.ReadRow](w); len(reading) > 0 {
			e.readRows(ctx, reading)
		} else {
			return
		}
	}
}

// tasksAt returns the tasks whose next step is an S.
func tasksAt[S steps.Step](w *wave) []*task {
	return slices.DeleteFunc(slices.Clone(w.tasks), func(t *task) bool {
		_, ok := t.Steps[0].(S)
		return !ok
	})
}

func each[T any](concurrency int, items []T, do func(T)) {
	var group errgroup.Group
	group.SetLimit(concurrency)
	for _, item := range items {
		group.Go(func() error { do(item); return nil })
	}
	_ = group.Wait() // nothing returns an error
}
