package steps

import (
	"math"
	"slices"
	"time"

	"github.com/pangolinsync/pangolin-sync/plan"
)

const (
	// requestTime is what a request usually costs the server.
	requestTime = 30 * time.Millisecond
	// waveRequests limits a wave whose hosts are down, because each of them
	// waits for the requests of all the others.
	waveRequests = 70
	// MaxUnsentRequests limits how many requests the waves that have started
	// may still have to send. With more, a wave would queue after its wait.
	MaxUnsentRequests = 330
)

// inWaves puts the tasks that cause no outage in one wave, and the others in small ones.
func inWaves(tasks []Task) Phase {
	var harmless Wave
	var phase Phase
	requests := waveRequests
	for _, task := range tasks {
		if !task.causesOutage() {
			harmless = append(harmless, task)
			continue
		}
		n := Requests(task.Steps)
		if requests+n > waveRequests {
			phase, requests = append(phase, nil), 0
		}
		phase[len(phase)-1] = append(phase[len(phase)-1], task)
		requests += n
	}
	if len(harmless) == 0 {
		return phase
	}
	return append(Phase{harmless}, phase...)
}

// causesOutage reports whether the task closes a resource that serves visitors
// both before and after its change.
func (t Task) causesOutage() bool {
	c := t.Change
	if c.Before == nil || c.After == nil || c.Before.Closed() || c.After.Closed() {
		return false
	}
	return slices.ContainsFunc(t.Steps, func(step Step) bool {
		patch, isPatch := step.(Patch)
		read, isRead := step.(Read)
		return isPatch && patch.To.Closed() || isRead && read.Purpose == ToDelete
	})
}

// Outages returns about how many seconds each change makes its host refuse
// visitors. It leaves out the changes that cause no outage.
func Outages(phases []Phase) map[*plan.Change]int {
	outages := map[*plan.Change]int{}
	for _, phase := range phases {
		for _, wave := range phase {
			requests, waits := 0, 0
			for _, task := range wave {
				requests += Requests(task.Steps)
				waits = max(waits, countWaits(task.Steps))
			}
			for _, task := range wave {
				if !task.causesOutage() {
					continue
				}
				// Even with no wait, the caches keep a host closed for a while.
				outage := CacheLife + time.Duration(requests)*requestTime
				if countWaits(task.Steps) > 1 {
					outage += time.Duration(waits-1) * CacheLife
				}
				outages[task.Change] = int(math.Round(outage.Seconds()))
			}
		}
	}
	return outages
}

func countWaits(steps []Step) int {
	n := 0
	for _, step := range steps {
		if _, ok := step.(Wait); ok {
			n++
		}
	}
	return n
}
