package build

import (
	"context"
	"fmt"
	"slices"
	"time"

	"github.com/ggmlpack/ggmlpack/internal/build/cmake"
)

// execute compiles what the caches lack, and hands every part to the gate.
func (b *Builder) execute(ctx context.Context, g *gate, request Request, run cmake.Run) error {
	defer run.Budget.Watch(b.progress.Printf)()
	first, rest := g.plan.stages()
	for _, jobs := range [][]*job{first, rest} {
		b.compilePending(ctx, g, jobs, run)
		// With their cores at hand, the cached modules can be checked.
		if err := b.checkCached(ctx, g.plan, request); err != nil {
			return err
		}
	}
	b.compilePending(ctx, g, g.plan.jobs, run)
	return ctx.Err()
}

func (b *Builder) checkCached(ctx context.Context, p *plan, request Request) error {
	stale := false
	for _, j := range p.jobs {
		if j.parts[0].status == Cached && j.parts[0].err == nil && j.lacksForcedImports() {
			fail(j.parts, b.keyForcedImports(ctx, j))
			stale = stale || len(j.pending()) > 0
		}
	}
	if !stale {
		return ctx.Err()
	}
	return b.lookUpAll(ctx, p, request)
}

func (b *Builder) compilePending(ctx context.Context, g *gate, jobs []*job, run cmake.Run) {
	g.judgeReady(ctx)
	// Every tool of a stage is fetched and checked before its first compile, so that a missing one does not show after an hour.
	installed := map[string]error{}
	for _, j := range withWork(jobs) {
		sets := j.Sets()
		if j.Generator != nil {
			sets = append(sets, j.Generator.Sets()...)
		}
		for _, set := range sets {
			if _, tried := installed[set.Prefix()]; !tried {
				installed[set.Prefix()] = set.Install(ctx, b.progress)
			}
			fail(j.pending(), installed[set.Prefix()])
		}
	}
	jobs = cheapestFirst(jobs, g.plan.home)
	defer b.reuseObjects(ctx, g.plan, &run)()
	g.expect(ctx, jobs)
	// One tree's serial stretches, CMake and the link, are filled by the others. More trees would only delay the first bundles.
	schedule(jobs, run.Budget.Cores/2+1, func(j *job) {
		if ctx.Err() == nil {
			fail(j.pending(), b.compile(ctx, j, run))
		}
		if i := slices.IndexFunc(j.parts, func(pb *partBuild) bool { return pb.err != nil }); i >= 0 && ctx.Err() == nil {
			b.progress.Printf("%s failed; the closing table says why", j.parts[i].part.ID)
		}
		g.finished(ctx, j)
	})
}

// lookUpAll marks the parts that the local cache holds, or that the shared one gives it.
func (b *Builder) lookUpAll(ctx context.Context, p *plan, request Request) error {
	if request.Verify || ctx.Err() != nil {
		return ctx.Err()
	}
	for _, j := range p.jobs {
		b.lookUp(j)
	}
	if p.shared != nil {
		return p.shared.pullParts(ctx, p)
	}
	return nil
}

func (b *Builder) lookUp(j *job) {
	for _, pb := range j.pending() {
		pb.output.Entry = b.parts.Get(pb.inputs.Key(), &pb.output)
		if pb.output.Entry != nil {
			pb.status = Cached
		}
	}
}

// compile builds the job's pending parts. It returns an error that all of them share; one part's own lands in that part.
func (b *Builder) compile(ctx context.Context, j *job, run cmake.Run) error {
	if j.core != nil && j.core.output.Entry == nil {
		return fmt.Errorf("%s failed", j.core.part.ID)
	}
	unlock, err := j.Claim(ctx, b.progress)
	if err != nil {
		return err
	}
	defer unlock()
	// This also shows a file that the SDK lacks now, and not after an hour.
	if err := b.keyForcedImports(ctx, j); err != nil {
		return err
	}
	if !run.Fresh {
		// Whoever held the tree may have built the same parts.
		b.lookUp(j)
	}
	parts := j.pending()
	if len(parts) == 0 {
		return nil
	}
	started := time.Now()
	report := b.keepOffline(j, run)
	err = j.Build(ctx, run, targetsOf(parts))
	report()
	for _, pb := range parts {
		pb.elapsed = time.Since(started) / time.Duration(len(parts))
		if !j.Finished(ctx, err, pb.targets) {
			pb.err = err
		} else if pb.err = b.addToCache(ctx, j, pb, run.Fresh); pb.err == nil {
			pb.status = Built
		}
	}
	return nil
}

// addToCache keeps a finished part. With verify set, the part must equal what the cache already holds.
func (b *Builder) addToCache(ctx context.Context, j *job, pb *partBuild, verify bool) error {
	if earlier := b.parts.Get(pb.inputs.Key(), &cmake.Output{}); verify && earlier != nil {
		if err := j.CompareOutput(ctx, pb.targets, earlier); err != nil {
			return err
		}
	}
	entry, err := b.parts.Put(pb.inputs.Key(), func(dir string) (_ any, err error) {
		pb.output, err = j.CopyOutput(ctx, dir, pb.targets)
		return pb.output, err
	})
	if err != nil {
		return err
	}
	pb.output.Entry = entry
	return nil
}

// script returns the commands that a run would execute, in a POSIX shell's notation. Cached parts have none.
func (p *plan) script(run cmake.Run) []string {
	var lines []string
	for _, j := range withWork(slices.Concat(p.stages())) {
		if g := j.Generator; g != nil && !slices.Contains(lines, "# "+g.Name) {
			lines = append(lines, g.Script(run, nil)...)
		}
		lines = append(lines, j.Script(run, targetsOf(j.pending()))...)
	}
	return lines
}
