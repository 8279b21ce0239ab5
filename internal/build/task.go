package build

import (
	"fmt"
	"maps"
	"slices"
	"time"

	"github.com/ggmlpack/ggmlpack/internal/build/cache"
	"github.com/ggmlpack/ggmlpack/internal/build/cmake"
	"github.com/ggmlpack/ggmlpack/internal/build/harvest"
	"github.com/ggmlpack/ggmlpack/internal/build/packer"
	"github.com/ggmlpack/ggmlpack/internal/build/plan"
	"github.com/ggmlpack/ggmlpack/internal/release"
)

// task is a planned job during a run.
type task struct {
	job     *plan.Job
	workdir *cmake.Workdir
	parts   []*partState

	// These follow the parts in the job's RestsOn.
	core, module, chooser *partState
	levels                []*partState

	// forcedImports is nil until they are known, and with them whether a cached module will do.
	forcedImports *harvest.ForcedImports
}

// partState is how far a run has come with a planned part.
type partState struct {
	planned *plan.Part
	task    *task
	// inputs are the planned ones, and whatever a cached part had otherwise: forced imports, or files that it read.
	inputs cache.Inputs

	output  harvest.Output
	status  Status
	err     error
	elapsed time.Duration
	// judged is set when the gate takes the part. Whether it passed is then in err.
	judged bool
	staged packer.Staged
}

// newTasks returns a task for each job, in their order.
func newTasks(jobs []*plan.Job) []*task {
	var tasks []*task
	states := map[*plan.Part]*partState{}
	for _, job := range jobs {
		t := &task{job: job, workdir: cmake.NewWorkdir(job.Spec)}
		for _, part := range job.Parts {
			states[part] = &partState{planned: part, task: t, inputs: maps.Clone(part.Inputs)}
			t.parts = append(t.parts, states[part])
		}
		tasks = append(tasks, t)
	}
	for _, t := range tasks {
		restsOn := t.job.RestsOn
		t.core = states[restsOn.Core]
		t.module = states[restsOn.Module]
		t.chooser = states[restsOn.Chooser]
		for _, level := range restsOn.Levels {
			t.levels = append(t.levels, states[level])
		}
	}
	return tasks
}

// pending returns the task's parts that are neither compiled nor already failed.
func (t *task) pending() []*partState {
	return where(t.parts, func(part *partState) bool { return !part.compiled() && part.err == nil })
}

// cost is the rough CPU time of what the task still has to compile.
func (t *task) cost() time.Duration { return t.job.Cost * time.Duration(len(t.pending())) }

// linkedCore returns the core that must be compiled before the task can be, or nil.
func (t *task) linkedCore() *partState {
	if !t.job.Spec.LinksCore {
		return nil
	}
	return t.core
}

// lacksForcedImports reports whether the task has some to find, and has the core that finding them needs.
func (t *task) lacksForcedImports() bool {
	return len(t.job.Spec.Module.Runtime) > 0 && t.forcedImports == nil && t.core.compiled()
}

func (p *partState) id() string     { return p.planned.ID }
func (p *partState) key() cache.Key { return p.inputs.Key() }
func (p *partState) compiled() bool { return p.output.Entry != nil }
func (p *partState) failed() bool   { return p.err != nil }
func (p *partState) passed() bool   { return p.judged && p.err == nil }

// failure is the error of a part that rests on this one, which has failed.
func (p *partState) failure() error { return fmt.Errorf("%s failed", p.id()) }

func where[T any](items []T, keep func(T) bool) []T {
	var kept []T
	for _, item := range items {
		if keep(item) {
			kept = append(kept, item)
		}
	}
	return kept
}

func withWork(tasks []*task) []*task {
	return where(tasks, func(t *task) bool { return len(t.pending()) > 0 })
}

func partsOf(tasks []*task) []*partState {
	var parts []*partState
	for _, t := range tasks {
		parts = append(parts, t.parts...)
	}
	return parts
}

func passed(parts []*partState) []*partState { return where(parts, (*partState).passed) }

func allJudged(parts []*partState) bool {
	return !slices.ContainsFunc(parts, func(part *partState) bool { return !part.judged })
}

// fail gives err, which may be nil, to each part that has no error yet.
func fail(parts []*partState, err error) {
	for _, part := range parts {
		if part.err == nil {
			part.err = err
		}
	}
}

func targetsOf(parts []*partState) []string {
	var targets []string
	for _, part := range parts {
		targets = append(targets, part.planned.Targets...)
	}
	return targets
}

func stagedOf(parts []*partState) []release.Staged {
	var staged []release.Staged
	for _, part := range parts {
		staged = append(staged, part.staged.Parts...)
	}
	return staged
}
