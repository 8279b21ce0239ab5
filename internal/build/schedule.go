package build

import (
	"cmp"
	"slices"
	"time"
)

// cost is the rough CPU time of what the job still has to compile.
func (j *job) cost() time.Duration {
	return j.needs.Cost * time.Duration(len(j.pending())*max(1, len(j.target.GPUTargets)))
}

// schedule calls run for each job that has something to compile, up to width at once.
// The longest work starts first, so that what is left at the end is short.
func schedule(jobs []*job, width int, run func(*job)) {
	waiting := longestFirst(jobs)
	// A job waits for its core, and for whichever job is reading from its generator's tree.
	unfinished, generating := map[*unit]bool{}, map[string]bool{}
	for _, j := range waiting {
		unfinished[j.units[0]] = true
	}
	ready := func(j *job) bool { return !unfinished[j.core] && (j.generator == nil || !generating[j.generator.dir]) }
	mark := func(j *job, running bool) {
		if unfinished[j.units[0]] = running; j.generator != nil {
			generating[j.generator.dir] = running
		}
	}
	ended := make(chan *job)
	for running := 0; running > 0 || len(waiting) > 0; {
		i := slices.IndexFunc(waiting, ready)
		if i < 0 || running == width {
			mark(<-ended, false)
			running--
			continue
		}
		j := waiting[i]
		waiting = slices.Delete(waiting, i, i+1)
		mark(j, true)
		running++
		go func() {
			run(j)
			ended <- j
		}()
	}
}

// longestFirst orders the jobs that have work. A core counts as long as the longest job that waits for it.
func longestFirst(jobs []*job) []*job {
	jobs = slices.DeleteFunc(slices.Clone(jobs), func(j *job) bool { return len(j.pending()) == 0 })
	length := map[*unit]time.Duration{}
	for _, j := range jobs {
		length[j.units[0]] = j.cost()
		if j.core != nil {
			length[j.core] = max(length[j.core], j.cost())
		}
	}
	slices.SortStableFunc(jobs, func(a, b *job) int { return cmp.Compare(length[b.units[0]], length[a.units[0]]) })
	return jobs
}
