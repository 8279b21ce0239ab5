package build

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"sync"

	"github.com/ggmlpack/ggmlpack/bundles"
	"github.com/ggmlpack/ggmlpack/internal/build/cmake"
	"github.com/ggmlpack/ggmlpack/internal/release"
)

// gate archives and audits parts while others still compile, and marks as failed each part that has an audit error.
type gate struct {
	*Builder
	plan *plan

	mu sync.Mutex
	// compiling holds the trees whose parts another goroutine may still change.
	compiling map[*cmake.Tree]bool
	output    *output
}

// expect names the jobs that will each call [gate.finished], and first lets in what needs none of them.
func (g *gate) expect(ctx context.Context, jobs []*job) {
	g.judgeReady(ctx)
	g.compiling = map[*cmake.Tree]bool{}
	for _, j := range jobs {
		g.compiling[j.Tree] = true
	}
}

func (g *gate) finished(ctx context.Context, j *job) {
	g.mu.Lock()
	defer g.mu.Unlock()
	delete(g.compiling, j.Tree)
	g.judgeReady(ctx)
}

// compiled returns the job's parts that have been compiled or have failed to, and are not yet judged.
func (g *gate) compiled(j *job) []*partBuild {
	if g.compiling[j.Tree] {
		return nil
	}
	return slices.DeleteFunc(slices.Clone(j.parts), func(pb *partBuild) bool {
		return pb.judged || pb.err == nil && (pb.output.Entry == nil || j.lacksForcedImports())
	})
}

// judgeReady judges each compiled part beside the core, one level and, in linked mode, the module that it imports.
func (g *gate) judgeReady(ctx context.Context) {
	var core, module *partBuild
	var levels []*partBuild
	for _, j := range g.plan.jobs {
		part := j.parts[0].part
		if part.Kind == bundles.KindCore && j.core == nil {
			core = j.parts[0]
			levels = nil
			module = nil
			if g.chooserIsCompiled(core) {
				g.archive(ctx, j, g.compiled(j))
			}
			continue
		}
		good := passed(levels)
		beside := slices.Concat([]*partBuild{core}, good[:min(1, len(good))])
		switch {
		case part.Kind == bundles.KindLevel:
			// Levels that come in two lots end with the audit that a warm build asks for, so its verdict is at hand.
			levels = j.parts
			beside = append([]*partBuild{core}, passed(j.parts)...)
		case part.Kind == bundles.KindBackend:
			module = j.parts[0]
		case part.Variant == bundles.Linked && module != nil:
			beside = append(beside, module)
		}
		lacksLevel := part.Kind != bundles.KindLevel && len(good) == 0
		if !allJudged(beside) || lacksLevel && !allJudged(levels) {
			continue
		}
		if parts := g.compiled(j); len(parts) > 0 && ctx.Err() == nil {
			g.archive(ctx, j, parts)
			g.audit(ctx, beside, parts, lacksLevel)
			g.output.admit(ctx, g.plan, part.Platform)
		}
	}
}

// chooserIsCompiled tells whether the core has all its files, since the chooser's are among them.
func (g *gate) chooserIsCompiled(core *partBuild) bool {
	i := slices.IndexFunc(g.plan.jobs, func(j *job) bool { return j.parts[0] == core.chooser })
	return i < 0 || len(g.compiled(g.plan.jobs[i])) > 0
}

func (g *gate) archive(ctx context.Context, j *job, parts []*partBuild) {
	for _, pb := range parts {
		pb.judged = true
		if pb.err == nil {
			pb.err = ctx.Err()
		}
		if pb.err == nil {
			pb.err = errors.Join(g.noteInputs(g.plan.tree, j, pb), g.archivePart(ctx, j, pb, g.plan.tree))
		}
	}
}

func (g *gate) audit(ctx context.Context, beside, parts []*partBuild, lacksLevel bool) {
	if i := slices.IndexFunc(beside, func(pb *partBuild) bool { return pb.err != nil }); i >= 0 {
		fail(parts, fmt.Errorf("%s failed", beside[i].part.ID))
	} else if lacksLevel {
		fail(parts, errors.New("no CPU level of this platform was built, and every bundle needs one"))
	} else {
		g.auditParts(ctx, beside, passed(parts))
	}
}

// auditParts audits parts together, and only if that fails each alone, so that one level's error spares the others.
func (g *gate) auditParts(ctx context.Context, beside, parts []*partBuild) {
	if len(parts) == 0 {
		return
	}
	err := g.packer.Audit(ctx, g.plan.head, stagedOf(slices.Concat(beside, parts)))
	if err != nil && len(parts) > 1 {
		for _, pb := range parts {
			pb.err = g.packer.Audit(ctx, g.plan.head, stagedOf(slices.Concat(beside, []*partBuild{pb})))
		}
		if len(passed(parts)) < len(parts) {
			g.auditParts(ctx, beside, passed(parts))
			return
		}
	}
	fail(parts, err)
}

func passed(parts []*partBuild) []*partBuild {
	return slices.DeleteFunc(slices.Clone(parts), func(pb *partBuild) bool { return !pb.judged || pb.err != nil })
}

func allJudged(parts []*partBuild) bool {
	return !slices.ContainsFunc(parts, func(pb *partBuild) bool { return !pb.judged })
}

func fail(parts []*partBuild, err error) {
	for _, pb := range parts {
		if pb.err == nil {
			pb.err = err
		}
	}
}

func stagedOf(parts []*partBuild) []release.Staged {
	var staged []release.Staged
	for _, pb := range parts {
		staged = append(staged, pb.staged...)
	}
	return staged
}
