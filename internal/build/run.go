package build

import (
	"context"
	"os/exec"
	"path/filepath"
	"slices"

	"github.com/ggmlpack/ggmlpack/internal/base/fault"
	"github.com/ggmlpack/ggmlpack/internal/build/cache"
	"github.com/ggmlpack/ggmlpack/internal/build/cache/sharing"
	"github.com/ggmlpack/ggmlpack/internal/build/cmake"
	"github.com/ggmlpack/ggmlpack/internal/build/launch"
	"github.com/ggmlpack/ggmlpack/internal/build/launch/budget"
	"github.com/ggmlpack/ggmlpack/internal/build/packer"
	"github.com/ggmlpack/ggmlpack/internal/build/plan"
	"github.com/ggmlpack/ggmlpack/internal/build/proof"
)

// Request is one run of the builder.
type Request struct {
	Selectors []string
	// Out is the release folder.
	Out string
	// Replace drops a release of another source that is in Out.
	Replace bool
	// Strict makes every skip an error.
	Strict bool
	// DryRun stops after planning, with the commands in the result.
	DryRun bool
	// Explain says why each part that is compiled was not in the cache.
	Explain bool
	// Verify compiles everything afresh and compares it with the cache.
	Verify bool
	// Jobs is how many compile steps run at once. Zero fits them to cores and memory.
	Jobs int
	// Launcher is a program that each compile is handed to, such as ccache or distcc.
	Launcher string
	// CacheFrom and CacheTo are oci:// repositories that share compiled parts and objects between machines.
	CacheFrom, CacheTo string
}

// Run builds what the request selects and adds it to the release. A part that fails is in the result, not the error.
func (b *Builder) Run(ctx context.Context, request Request) (*Result, error) {
	letGo := cache.Hold(ctx, b.cacheDir)
	result, err := b.run(ctx, request)
	letGo()
	if err == nil && slices.ContainsFunc(result.Parts, func(part Outcome) bool { return part.Status == Built }) {
		cache.Trim(ctx, b.progress)
	}
	return result, err
}

// run holds the stages: plan, look up, open the destinations, compile through the gate, write the release, share.
func (b *Builder) run(ctx context.Context, request Request) (*Result, error) {
	userLauncher, err := findLauncher(request.Launcher)
	if err != nil {
		return nil, err
	}
	planned, err := b.plan(ctx, request.Selectors)
	if err != nil {
		return nil, err
	}

	tasks := newTasks(planned.Jobs)
	shared := b.sharedCaches(ctx, request)
	lookup := caches{
		local:    b.parts,
		shared:   shared,
		files:    proof.NewView(proof.Places{Cache: b.cacheDir, SourceFiles: planned.Source.Hashes(nil)}),
		verify:   request.Verify,
		progress: b.progress,
		say:      b.say,
	}
	if err := lookup.lookUpAll(ctx, tasks); err != nil {
		return nil, err
	}

	records := inputRecords{dir: filepath.Join(b.cacheDir, "inputs"), shared: shared}
	report := reporter{request: request, records: records, progress: b.progress}
	cores := budget.New(filepath.Join(b.cacheDir, "budget"), request.Jobs)
	steps := launch.Run{Budget: cores, UserLauncher: userLauncher, Fresh: request.Verify, Parts: b.parts}
	result := newResult(planned, tasks, request.Strict)
	if request.DryRun {
		result.Commands = script(tasks, b.tools.Machine().Platform, steps)
		if request.Explain {
			report.announce(ctx, planned.Source.Version, tasks)
		}
	}
	if request.DryRun || result.Err() != nil {
		return result, nil
	}

	out, err := openOutput(request, planned, tasks, b.progress)
	if err != nil {
		return nil, err
	}
	var remote *sharing.Remote
	if request.CacheTo != "" {
		remote, err = sharing.Connect(ctx, request.CacheTo, true, b.progress.Printf)
		if err != nil {
			return nil, err
		}
	}

	report.announce(ctx, planned.Source.Version, tasks)
	stager := packer.Stager{Packer: b.packer, Plan: planned, Say: b.say}
	err = compiler{
		tasks:  tasks,
		caches: lookup,
		gate:   &gate{tasks: tasks, stager: stager, records: records, output: out},
		tools:  b.tools,
		budget: cores,
		run:    cmake.Run{Launch: steps, Progress: b.progress, Warn: b.say, AfterNinja: report.reportObjects},
	}.compileAll(ctx)
	if err != nil {
		return nil, err
	}

	result = newResult(planned, tasks, request.Strict)
	if err := out.finish(ctx, result); err != nil {
		return nil, err
	}
	if remote == nil {
		return result, nil
	}
	defer b.progress.Start("share the parts and their objects").End()
	return result, pusher{remote: remote, local: b.parts, records: records}.push(ctx, tasks)
}

func (b *Builder) plan(ctx context.Context, selectors []string) (*plan.Plan, error) {
	selection, err := b.planner.Select(ctx, selectors)
	if err != nil {
		return nil, err
	}
	tree, err := b.getSource(ctx)
	if err != nil {
		return nil, err
	}
	for _, warning := range b.config.UnknownOptions(tree.Options()) {
		b.progress.Printf("warning: %s", warning)
	}
	return b.planner.Plan(ctx, selection, tree)
}

// sharedCaches returns nil if the request takes from none.
func (b *Builder) sharedCaches(ctx context.Context, request Request) *sharing.Shared {
	references := where([]string{request.CacheFrom, request.CacheTo}, func(text string) bool { return text != "" })
	if len(references) == 0 || request.Verify {
		return nil
	}
	return sharing.NewShared(ctx, slices.Compact(references), b.parts, b.progress)
}

// findLauncher returns the absolute path of the user's launcher, since a locked build has a PATH of its own and runs in
// another folder.
func findLauncher(name string) (string, error) {
	if name == "" {
		return "", nil
	}
	found, err := exec.LookPath(name)
	if err != nil {
		return "", fault.Inputf("the launcher %q was not found; install it, or give its path", name)
	}
	return filepath.Abs(found)
}
