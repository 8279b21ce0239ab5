package build

import (
	"cmp"
	"slices"
	"time"

	"github.com/ggmlpack/ggmlpack/bundles"
	"github.com/ggmlpack/ggmlpack/matrix"
)

// cost is the rough CPU time of what the job still has to compile.
func (j *job) cost() time.Duration {
	return j.Needs.Cost * time.Duration(len(j.pending())*max(1, j.gpuTargets))
}

// sharedWork names what the job has in common with those of other platforms, or is empty.
func (j *job) sharedWork() string {
	switch {
	case j.Generator != nil:
		return j.Generator.Dir
	case j.SplitsCUDA():
		return j.SDK.Dirs[0]
	}
	return ""
}

// schedule calls run for each job, in their order and up to width at once.
func schedule(jobs []*job, width int, run func(*job)) {
	waiting := slices.Clone(jobs)
	// A job waits for its core, and for whichever job is making the work that they share.
	unfinished := map[*partBuild]bool{}
	busy := map[string]bool{}
	for _, j := range waiting {
		unfinished[j.parts[0]] = true
	}
	ready := func(j *job) bool { return !unfinished[j.core] && !busy[j.sharedWork()] }
	mark := func(j *job, running bool) {
		unfinished[j.parts[0]] = running
		if j.sharedWork() != "" {
			busy[j.sharedWork()] = running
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

func withWork(jobs []*job) []*job {
	return slices.DeleteFunc(slices.Clone(jobs), func(j *job) bool { return len(j.pending()) == 0 })
}

// inEveryBundle reports whether no bundle of the platform is whole without this job.
func (j *job) inEveryBundle() bool {
	part := j.parts[0].part
	return part.Kind != bundles.KindBackend && part.Variant != bundles.Linked
}

// cheapestFirst orders the jobs that have work by what their bundle still costs. The home platform's CPU bundle leads.
func cheapestFirst(jobs []*job, home matrix.Platform) []*job {
	jobs = withWork(jobs)
	common := map[matrix.Platform]time.Duration{}
	for _, j := range jobs {
		if j.inEveryBundle() && j.Platform != home {
			common[j.Platform] += j.cost()
		}
	}
	bundleCost := func(j *job) time.Duration {
		if j.inEveryBundle() {
			return common[j.Platform]
		}
		return common[j.Platform] + j.cost()
	}
	slices.SortStableFunc(jobs, func(a, b *job) int { return cmp.Compare(bundleCost(a), bundleCost(b)) })
	return jobs
}

// longRun is the CPU time above which an early first bundle is worth running CMake once more.
const longRun = 5 * time.Minute

// stages sets apart the least that loads: the baseline bundle of the home platform, or else of the plan's first.
// It is built before any other tool is fetched, as those alone can take longer than the user waits.
func (p *plan) stages() (first, rest []*job) {
	var cost time.Duration
	for _, j := range p.jobs {
		cost += j.cost()
	}
	if cost <= longRun {
		return nil, p.jobs
	}
	platform := p.jobs[max(0, slices.IndexFunc(p.jobs, func(j *job) bool { return j.Platform == p.home }))].Platform
	for _, j := range p.jobs {
		if j.Platform != platform || !j.inEveryBundle() {
			rest = append(rest, j)
			continue
		}
		baseline := *j
		others := *j
		baseline.parts = j.parts[:1]
		others.parts = j.parts[1:]
		first = append(first, &baseline)
		if len(others.parts) > 0 {
			rest = append(rest, &others)
		}
	}
	return first, rest
}
