package build

import (
	"context"
	"errors"
	"slices"
	"sync"

	"github.com/ggmlpack/ggmlpack/bundles"
	"github.com/ggmlpack/ggmlpack/internal/build/packer"
	"github.com/ggmlpack/ggmlpack/internal/build/plan"
)

// gate archives and audits parts while others still compile, and marks as failed each part that has an audit error.
type gate struct {
	tasks   []*task
	stager  packer.Stager
	records inputRecords
	output  *output

	mu sync.Mutex
	// compiling holds the jobs whose parts another goroutine may still change.
	compiling map[*plan.Job]bool
}

// expect names the tasks that will each call [gate.finished], and first lets in what needs none of them.
func (g *gate) expect(ctx context.Context, tasks []*task) {
	g.judgeReady(ctx)
	g.compiling = map[*plan.Job]bool{}
	for _, t := range tasks {
		g.compiling[t.job] = true
	}
}

func (g *gate) finished(ctx context.Context, t *task) {
	g.mu.Lock()
	defer g.mu.Unlock()
	delete(g.compiling, t.job)
	g.judgeReady(ctx)
}

// waiting returns the task's parts that have been compiled or have failed to, and are not yet judged.
func (g *gate) waiting(t *task) []*partState {
	if g.compiling[t.job] {
		return nil
	}
	return where(t.parts, func(part *partState) bool {
		return !part.judged && (part.failed() || part.compiled() && !t.lacksForcedImports())
	})
}

// judgeReady judges each waiting part once all that it rests on has been judged.
func (g *gate) judgeReady(ctx context.Context) {
	for _, t := range g.tasks {
		if t.core != nil {
			g.judge(ctx, t)
			continue
		}
		// A core is audited with each part that rests on it. It holds the chooser's files, so it waits for them.
		if t.chooser == nil || len(g.waiting(t.chooser.task)) > 0 {
			g.stage(ctx, t, g.waiting(t))
		}
	}
}

// judge audits a task's waiting parts beside the core, one level and, in linked mode, the module that they import.
func (g *gate) judge(ctx context.Context, t *task) {
	beside := []*partState{t.core}
	lacksLevel := false
	switch good := passed(t.levels); {
	case t.job.Kind() == bundles.KindLevel:
		// Levels that come in two lots end with the audit that a warm build asks for, so its verdict is at hand.
		beside = append(beside, passed(t.parts)...)
	case len(good) > 0:
		beside = append(beside, good[0])
	case allJudged(t.levels):
		lacksLevel = true
	default:
		return
	}
	if t.module != nil {
		beside = append(beside, t.module)
	}
	parts := g.waiting(t)
	if len(parts) == 0 || !allJudged(beside) || ctx.Err() != nil {
		return
	}
	if t.core.failed() {
		fail(parts, t.core.failure())
	}
	g.stage(ctx, t, parts)
	switch {
	case t.module != nil && t.module.failed():
		fail(parts, t.module.failure())
	case lacksLevel:
		fail(parts, errors.New("no CPU level of this platform was built, and every bundle needs one"))
	default:
		g.audit(ctx, beside, passed(parts))
	}
	g.output.admit(ctx, t.job.Spec.Platform)
}

// stage marks the parts as judged, and archives those that have not failed.
func (g *gate) stage(ctx context.Context, t *task, parts []*partState) {
	for _, part := range parts {
		part.judged = true
		if part.err == nil {
			part.err = ctx.Err()
		}
		if part.err == nil {
			part.err = errors.Join(g.records.write(part), g.stagePart(ctx, t, part))
		}
	}
}

func (g *gate) stagePart(ctx context.Context, t *task, part *partState) error {
	compiled := packer.Compiled{Spec: t.job.Spec, Part: part.planned, Key: part.key(), Output: &part.output}
	if t.core != nil {
		compiled.Core = &t.core.staged
	}
	if t.chooser != nil {
		if t.chooser.failed() {
			return t.chooser.failure()
		}
		compiled.Chooser = &t.chooser.output
	}
	staged, err := g.stager.Stage(ctx, compiled)
	part.staged = staged
	return err
}

// audit audits parts together, and only if that fails each alone, so that one level's error spares the others.
func (g *gate) audit(ctx context.Context, beside, parts []*partState) {
	if len(parts) == 0 {
		return
	}
	check := func(parts ...*partState) error {
		return g.stager.Packer.Audit(ctx, g.stager.Plan.Head, stagedOf(slices.Concat(beside, parts)))
	}
	err := check(parts...)
	if err != nil && len(parts) > 1 {
		for _, part := range parts {
			part.err = check(part)
		}
		if len(passed(parts)) < len(parts) {
			g.audit(ctx, beside, passed(parts))
			return
		}
	}
	fail(parts, err)
}
