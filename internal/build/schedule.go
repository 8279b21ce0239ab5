package build

import (
	"cmp"
	"slices"
	"time"

	"github.com/ggmlpack/ggmlpack/matrix"
)

// schedule calls run for each task, in their order and up to width at once.
func schedule(tasks []*task, width int, run func(*task)) {
	waiting := slices.Clone(tasks)
	// A task waits for its core, and for whichever task is making the work that they share.
	unfinished := map[*partState]bool{}
	busy := map[string]bool{}
	for _, t := range waiting {
		unfinished[t.parts[0]] = true
	}
	ready := func(t *task) bool { return !unfinished[t.linkedCore()] && !busy[t.job.SharedWork] }
	mark := func(t *task, running bool) {
		unfinished[t.parts[0]] = running
		if t.job.SharedWork != "" {
			busy[t.job.SharedWork] = running
		}
	}
	ended := make(chan *task)
	running := 0
	for running > 0 || len(waiting) > 0 {
		i := slices.IndexFunc(waiting, ready)
		if i < 0 || running == width {
			mark(<-ended, false)
			running--
			continue
		}
		t := waiting[i]
		waiting = slices.Delete(waiting, i, i+1)
		mark(t, true)
		running++
		go func() {
			run(t)
			ended <- t
		}()
	}
}

// cheapestFirst orders the tasks that have work by what their bundle still costs. The home platform's CPU bundle leads.
func cheapestFirst(tasks []*task, home matrix.Platform) []*task {
	tasks = withWork(tasks)
	common := map[matrix.Platform]time.Duration{}
	for _, t := range tasks {
		if platform := t.job.Spec.Platform; t.job.InEveryBundle() && platform != home {
			common[platform] += t.cost()
		}
	}
	bundleCost := func(t *task) time.Duration {
		if t.job.InEveryBundle() {
			return common[t.job.Spec.Platform]
		}
		return common[t.job.Spec.Platform] + t.cost()
	}
	slices.SortStableFunc(tasks, func(a, b *task) int { return cmp.Compare(bundleCost(a), bundleCost(b)) })
	return tasks
}

// longRun is the CPU time above which an early first bundle is worth running CMake once more.
const longRun = 5 * time.Minute

// stages sets apart the least that loads: the baseline bundle of the home platform, or else of the plan's first.
// It is built before any other tool is fetched, as those alone can take longer than the user waits.
func stages(tasks []*task, home matrix.Platform) (first, rest []*task) {
	var cost time.Duration
	for _, t := range tasks {
		cost += t.cost()
	}
	if cost <= longRun {
		return nil, tasks
	}
	platform := tasks[0].job.Spec.Platform
	if slices.ContainsFunc(tasks, func(t *task) bool { return t.job.Spec.Platform == home }) {
		platform = home
	}
	for _, t := range tasks {
		if t.job.Spec.Platform != platform || !t.job.InEveryBundle() {
			rest = append(rest, t)
			continue
		}
		first = append(first, t.only(t.parts[:1]))
		if len(t.parts) > 1 {
			rest = append(rest, t.only(t.parts[1:]))
		}
	}
	return first, rest
}

// only returns a task that builds some of t's parts, in the same folder.
func (t *task) only(parts []*partState) *task {
	some := *t
	some.parts = parts
	return &some
}
