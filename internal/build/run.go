package build

import (
	"cmp"
	"context"
	"os/exec"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"time"

	"github.com/ggmlpack/ggmlpack/internal/base/fault"
	"github.com/ggmlpack/ggmlpack/internal/build/cache"
	"github.com/ggmlpack/ggmlpack/internal/build/cmake"
	"github.com/ggmlpack/ggmlpack/internal/build/launch/budget"
	"github.com/ggmlpack/ggmlpack/internal/term/ui"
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

// resolveLauncher makes the launcher's path absolute: a locked build has a PATH of its own, and runs in another folder.
func (r *Request) resolveLauncher() error {
	if r.Launcher == "" {
		return nil
	}
	path, err := exec.LookPath(r.Launcher)
	if err != nil {
		return fault.Inputf("the launcher %q was not found; install it, or give its path", r.Launcher)
	}
	r.Launcher, err = filepath.Abs(path)
	return err
}

// Run builds what the request selects and adds it to the release. A part that fails is in the result, not the error.
func (b *Builder) Run(ctx context.Context, request Request) (*Result, error) {
	letGo := cache.Hold(ctx, b.cache)
	result, err := b.run(ctx, request)
	letGo()
	if err == nil && slices.ContainsFunc(result.Parts, func(part Outcome) bool { return part.Status == Built }) {
		cache.Trim(ctx, b.progress)
	}
	return result, err
}

func (b *Builder) run(ctx context.Context, request Request) (*Result, error) {
	if err := request.resolveLauncher(); err != nil {
		return nil, err
	}
	run := cmake.Run{
		Budget: budget.New(filepath.Join(b.cache, "budget"),
			request.Jobs),
		Launcher:   request.Launcher,
		Fresh:      request.Verify,
		DeviceCode: b.parts,
		Progress:   b.progress,
		Warn:       b.sayOnce,
		Stepped:    func(tree string, compiled []string, reused int) { b.reportSteps(request, tree, compiled, reused) },
	}
	p, err := b.planFor(ctx, request)
	if err != nil {
		return nil, err
	}
	if early := p.result(request); request.DryRun || early.Err() != nil {
		if request.DryRun {
			early.Commands = p.script(run)
			if request.Explain {
				b.announce(ctx, p, request)
			}
		}
		return early, nil
	}
	out, err := b.openOutput(p, request)
	if err != nil {
		return nil, err
	}
	var shared *cache.Remote
	if request.CacheTo != "" {
		if shared, err = cache.Connect(ctx, request.CacheTo, true, b.progress.Printf); err != nil {
			return nil, err
		}
	}
	b.announce(ctx, p, request)
	if err := b.execute(ctx, &gate{Builder: b, plan: p, output: out}, request, run); err != nil {
		return nil, err
	}
	result := p.result(request)
	if err := out.finish(ctx, p, result); err != nil {
		return nil, err
	}
	if shared != nil {
		err = b.push(ctx, p, shared)
	}
	return result, err
}

// planFor plans a request, and marks the parts that a cache holds.
func (b *Builder) planFor(ctx context.Context, request Request) (*plan, error) {
	s, err := b.selectCells(ctx, request.Selectors)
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
	p, err := b.makePlan(ctx, s, tree)
	if err != nil {
		return nil, err
	}
	p.shared = b.sharedCachesOf(ctx, request)
	return p, b.lookUpAll(ctx, p, request)
}

func (b *Builder) announce(ctx context.Context, p *plan, request Request) {
	var cost time.Duration
	var lines []string
	hasDeviceCode := map[string]bool{}
	for _, j := range p.jobs {
		if hasDeviceCode[j.sharedWork()] {
			cost += hostHalf(j.cost())
		} else {
			cost += j.cost()
			hasDeviceCode[j.sharedWork()] = j.SplitsCUDA() && len(j.pending()) > 0
		}
		var names []string
		for _, pb := range j.pending() {
			names = append(names, pb.part.Level)
			if request.Explain && !request.Verify {
				b.progress.Printf("%s: %s", pb.part.ID, b.whyNotCached(ctx, p, j, pb))
			}
		}
		if len(names) > 0 {
			lines = append(lines, strings.TrimRight("  "+j.Name+" "+strings.Join(names, " "), " "))
		}
	}
	if len(lines) == 0 {
		b.progress.Printf("ggml %s: nothing to compile", p.tree.Version)
		return
	}
	cores := cmp.Or(request.Jobs, runtime.GOMAXPROCS(0))
	wall := cost / time.Duration(cores)
	b.progress.Printf("ggml %s: to compile, in about %.0f minutes of CPU time, or %s on %d cores:\n%s",
		p.tree.Version, cost.Minutes(), ui.Rough(wall), cores, strings.Join(lines, "\n"))
	if wall > time.Hour {
		b.progress.Printf(
			"to shorten it, name fewer cells or fewer gpu-targets, or use --cache-from; `ggmlpack matrix` gives each cost",
		)
	}
}
