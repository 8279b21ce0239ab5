package build

import (
	"context"
	"slices"
	"strings"
	"time"

	"github.com/ggmlpack/ggmlpack/bundles"
	"github.com/ggmlpack/ggmlpack/internal/build/cmake"
	"github.com/ggmlpack/ggmlpack/internal/build/harvest"
	"github.com/ggmlpack/ggmlpack/internal/build/launch/budget"
	"github.com/ggmlpack/ggmlpack/internal/build/launch/objects"
	"github.com/ggmlpack/ggmlpack/internal/build/launch/offline"
	"github.com/ggmlpack/ggmlpack/internal/build/tools"
	"github.com/ggmlpack/ggmlpack/internal/term/ui"
)

// compiler compiles what the caches lack, and hands every part to the gate.
type compiler struct {
	tasks  []*task
	caches caches
	gate   *gate
	tools  *tools.Finder
	budget budget.Budget
	run    cmake.Run
}

// compileAll returns an error only if the run must stop. A part's own failure lands in that part.
func (c compiler) compileAll(ctx context.Context) error {
	stopWatching := c.budget.Watch(c.run.Progress.Printf)
	defer stopWatching()
	first, rest := stages(c.tasks, c.tools.Machine().Platform)
	for _, stage := range [][]*task{first, rest} {
		c.compileStage(ctx, stage)
		// With their cores at hand, the cached modules can be checked.
		if err := c.caches.checkCached(ctx, c.tasks); err != nil {
			return err
		}
	}
	c.compileStage(ctx, c.tasks)
	return ctx.Err()
}

func (c compiler) compileStage(ctx context.Context, tasks []*task) {
	c.gate.judgeReady(ctx)
	installTools(ctx, withWork(tasks), c.run.Progress)
	tasks = cheapestFirst(tasks, c.tools.Machine().Platform)
	run, stopSharing := c.withObjectCaches(ctx)
	defer stopSharing()
	c.gate.expect(ctx, tasks)
	// One tree's serial stretches, CMake and the link, are filled by the others.
	// More trees would only delay the first bundles.
	schedule(tasks, c.budget.Cores/2+1, func(t *task) {
		if ctx.Err() == nil {
			err := c.compile(ctx, t, run)
			fail(t.pending(), err)
		}
		if failed := where(t.parts, (*partState).failed); len(failed) > 0 && ctx.Err() == nil {
			run.Progress.Printf("%s failed; the closing table says why", failed[0].id())
		}
		c.gate.finished(ctx, t)
	})
}

// installTools fetches and checks every tool before the first compile, so that a missing one shows at once.
func installTools(ctx context.Context, tasks []*task, progress *ui.Progress) {
	installed := map[string]error{}
	for _, t := range tasks {
		sets := t.job.Spec.Sets()
		if generator := t.job.Spec.Generator; generator != nil {
			sets = append(sets, generator.Sets()...)
		}
		for _, set := range sets {
			if _, tried := installed[set.Prefix()]; !tried {
				installed[set.Prefix()] = set.Install(ctx, progress)
			}
			fail(t.pending(), installed[set.Prefix()])
		}
	}
}

// withObjectCaches returns a run that takes objects from this machine's earlier builds and from the shared caches,
// until stop. Whatever stands in the way costs only time, so it is a warning.
func (c compiler) withObjectCaches(ctx context.Context) (run cmake.Run, stop func()) {
	run = c.run
	stop = func() {}
	if run.Launch.Fresh || !cmake.StepsUseSelf || len(withWork(c.tasks)) == 0 {
		return run, stop
	}
	shared := c.caches.shared
	ccache, err := c.tools.Ccache(ctx, run.Progress)
	if err != nil && (!c.tools.System() || shared != nil) {
		run.Warn("warning: objects are not reused between folders or machines: %v", err)
	}
	run.Launch.Ccache = ccache
	if shared == nil {
		return run, stop
	}
	socket, stopServing, err := objects.Serve(ctx, shared)
	if err != nil {
		run.Warn(
			"warning: the shared cache's objects are not used; set TMPDIR to a short path that can hold a socket: %v", err,
		)
		return run, stop
	}
	run.Launch.Socket = socket
	return run, stopServing
}

// compile builds the task's pending parts. It returns an error that all of them share; one part's own lands in it.
func (c compiler) compile(ctx context.Context, t *task, run cmake.Run) error {
	core := t.linkedCore()
	if core != nil && !core.compiled() {
		return core.failure()
	}
	unlock, err := t.workdir.Claim(ctx, run.Progress)
	if err != nil {
		return err
	}
	defer unlock()
	// This also shows a file that the SDK lacks now, and not after an hour.
	if err := c.caches.findForcedImports(ctx, t); err != nil {
		return err
	}
	// Whoever held the tree may have built the same parts.
	c.caches.lookUp(t)
	parts := t.pending()
	if len(parts) == 0 {
		return nil
	}

	tree := harvest.Tree{Spec: t.job.Spec, Kind: t.job.Kind()}
	request := cmake.Request{Targets: targetsOf(parts)}
	if core != nil {
		tree.Core = &core.output
		request.CoreLibrary = core.output.Path(core.output.Link)
	}
	if t.forcedImports != nil {
		tree.ForcedImports = *t.forcedImports
		request.ForcedImports = t.forcedImports.Paths
	}
	started := time.Now()
	buildErr := buildTree(ctx, t, run, request)
	for _, part := range parts {
		part.elapsed = time.Since(started) / time.Duration(len(parts))
		if t.workdir.Finished(ctx, buildErr, part.planned.Targets) {
			part.err = c.caches.keep(ctx, tree, part)
		} else {
			part.err = buildErr
		}
	}
	return nil
}

// buildTree keeps a locked build from downloading, and says what it tried.
func buildTree(ctx context.Context, t *task, run cmake.Run, request cmake.Request) error {
	if !t.job.Spec.Compiler.Locked() {
		return t.workdir.Build(ctx, run, request)
	}
	var refused []string
	request.Offline = &cmake.Offline{
		// A user's launcher may hand compiles to other machines.
		Isolate: run.Launch.UserLauncher == "" && offline.CanIsolate(),
		Refused: func(name string) {
			if !slices.Contains(refused, name) {
				refused = append(refused, name)
			}
		},
	}
	if t.job.Kind() == bundles.KindProject && !request.Offline.Isolate {
		run.Warn("note: the project's build has this machine's network, because of --launcher or the system's rules; " +
			"a download is stopped only if it heeds https_proxy")
	}
	err := t.workdir.Build(ctx, run, request)
	if len(refused) > 0 {
		run.Progress.Printf("warning: %s tried to download from %s, which a locked build refuses; "+
			"turn that off under cmake, or supply the files with add", t.job.Spec.Name, strings.Join(refused, " and "))
	}
	return err
}
