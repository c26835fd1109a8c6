package steps

import (
	"math"
	"slices"
	"time"

	"github.com/pangolinsync/pangolin-sync/plan"
)

const (
	// usualRequestTime is what a request costs a server that is not busy.
	usualRequestTime = 30 * time.Millisecond
	// waveTime limits the requests of a wave whose hosts are down, because each
	// host waits for the requests of all the others.
	waveTime = 2100 * time.Millisecond
	// backlogTime limits the requests that the started waves have yet to send.
	// With more, a wave would queue for long after its wait.
	backlogTime = 10 * time.Second
)

// Pace is how long the server takes for each request. The slower it is, the
// fewer hosts may be down at the same time.
type Pace time.Duration

func (p Pace) timeFor(requests int) time.Duration {
	return time.Duration(requests) * max(time.Duration(p), usualRequestTime)
}

// Split returns the tasks of a wave that may start together, and the rest.
func (p Pace) Split(wave Wave) (first, rest Wave) {
	requests := 0
	for i, task := range wave {
		requests += Requests(task.Steps)
		if i > 0 && task.causesOutage() && p.timeFor(requests) > waveTime {
			return wave[:i], wave[i:]
		}
	}
	return wave, nil
}

// HasRoom reports whether these tasks, with the steps that they have left, may
// all be under way at the same time.
func (p Pace) HasRoom(tasks []Task) bool {
	requests := 0
	for _, task := range tasks {
		requests += Requests(task.Steps)
	}
	return p.timeFor(requests) <= backlogTime
}

// inWaves puts the tasks that cause no outage in one wave, and the others in small ones.
func inWaves(tasks []Task) Phase {
	var phase Phase
	if harmless := slices.DeleteFunc(slices.Clone(tasks), Task.causesOutage); len(harmless) > 0 {
		phase = append(phase, harmless)
	}
	rest := slices.DeleteFunc(slices.Clone(tasks), func(t Task) bool { return !t.causesOutage() })
	for len(rest) > 0 {
		var wave Wave
		wave, rest = Pace(usualRequestTime).Split(rest)
		phase = append(phase, wave)
	}
	return phase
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
				outage := CacheLife + time.Duration(requests)*usualRequestTime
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
