package build

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/ggmlpack/ggmlpack/bundles"
	"github.com/ggmlpack/ggmlpack/internal/fault"
	"github.com/ggmlpack/ggmlpack/internal/partcache"
	"github.com/ggmlpack/ggmlpack/internal/release"
	"github.com/ggmlpack/ggmlpack/internal/source"
	"github.com/ggmlpack/ggmlpack/matrix"
	"github.com/ggmlpack/ggmlpack/recipes"
)

// plan is the parts that a selection needs. The matrix is a sum: each is here once, however many cells share it.
type plan struct {
	tree *source.Tree
	// jobs are in the order of work: each platform's core comes before its modules.
	jobs    []*job
	skipped []Outcome
}

// job is one CMake build tree.
type job struct {
	name     string
	platform matrix.Platform
	tools
	module  recipes.Module
	target  recipes.Target
	options map[string]string
	defines map[string]string
	// family is the backend's folder under ggml's src, less "ggml-". The core has none.
	family string
	// core is the platform's core, against which every other job links.
	core *unit
	// generator makes the sources that this job shares with other platforms.
	generator *job
	// commit is stamped into the core alone, so that a new commit leaves the modules cached.
	commit string
	dir    string
	units  []*unit
}

// unit is one part that a job compiles.
type unit struct {
	part bundles.Part
	// targets are CMake's, dependencies first.
	targets []string
	inputs  partcache.Inputs

	entry    *partcache.Entry
	compiled compiled
	staged   []release.Staged
	status   Status
	err      error
	elapsed  time.Duration
}

func (p *plan) units() []*unit {
	var units []*unit
	for _, j := range p.jobs {
		units = append(units, j.units...)
	}
	return units
}

// knownSource is what decides whether a cell exists in a version of ggml.
type knownSource interface {
	Levels() []string
	HasBackend(family string) bool
}

// obstacle says why a cell cannot be built here, or nil if it can. tree may be nil when the source is not known.
func (b *Builder) obstacle(ctx context.Context, cell matrix.Cell, tree knownSource) error {
	if reason, excluded := b.config.Excluded(cell); excluded {
		return errors.New("excluded: " + reason)
	}
	if tree != nil && !tree.HasBackend(cell.Backend.Family()) {
		return fmt.Errorf("this ggml has no %s backend", cell.Backend.Family())
	}
	found, err := b.toolsFor(ctx, cell.Platform, cell.Backend)
	if err != nil {
		return err
	}
	if tree != nil && cell.Platform != matrix.WinArm64 && !slices.Contains(tree.Levels(), cell.Level) {
		return fmt.Errorf("this ggml has no level %s", cell.Level)
	}
	return found.compiler.Lacks(cell.Level)
}

func (b *Builder) makePlan(ctx context.Context, s *selection, tree *source.Tree) (*plan, error) {
	p := &plan{tree: tree}
	buildable := map[matrix.Platform][]matrix.Cell{}
	for _, cell := range s.cells {
		if err := b.obstacle(ctx, cell, tree); err != nil {
			p.skip(cell, err, s.outright[cell])
			continue
		}
		buildable[cell.Platform] = append(buildable[cell.Platform], cell)
	}
	for _, platform := range matrix.Platforms() {
		if cells := buildable[platform]; len(cells) > 0 {
			if err := b.planPlatform(ctx, p, cells, s); err != nil {
				return nil, err
			}
		}
	}
	return p, b.hashInputs(p)
}

// skip records a cell that will not be built. Cells of one backend that share a reason share a row.
func (p *plan) skip(cell matrix.Cell, reason error, outright bool) {
	name := string(cell.Platform) + "/" + string(cell.Backend)
	i := slices.IndexFunc(p.skipped, func(o Outcome) bool { return o.Part == name && o.Reason == reason.Error() })
	if i < 0 {
		i = len(p.skipped)
		p.skipped = append(p.skipped, Outcome{Part: name, Status: Skipped, Reason: reason.Error()})
	}
	p.skipped[i].Levels = append(p.skipped[i].Levels, cell.Level)
	p.skipped[i].required = p.skipped[i].required || outright
}

func (b *Builder) planPlatform(ctx context.Context, p *plan, cells []matrix.Cell, s *selection) error {
	platform := cells[0].Platform
	cpu, err := b.newJob(ctx, p.tree, platform, matrix.CPU, false)
	if err != nil {
		return err
	}
	core := b.coreJob(cpu, p.tree)
	cpu.core = core.units[0]
	for _, level := range matrix.Levels(platform) {
		if slices.ContainsFunc(cells, func(c matrix.Cell) bool { return c.Level == level.Name }) {
			cpu.units = append(cpu.units, levelUnit(platform, level))
		}
	}
	p.jobs = append(p.jobs, core, cpu)
	for _, cell := range slices.CompactFunc(slices.Clone(cells), func(a, b matrix.Cell) bool { return a.Backend == b.Backend }) {
		if cell.Backend == matrix.CPU {
			continue
		}
		j, err := b.newJob(ctx, p.tree, platform, cell.Backend, s.forHost[cell.Backend])
		if err != nil {
			return err
		}
		if j.module.SharedGeneration {
			if j.generator, err = b.newJob(ctx, p.tree, b.machine.platform, cell.Backend, false); err != nil {
				return err
			}
			j.generator.name = string(cell.Backend) + "/generated"
		}
		j.core = core.units[0]
		part := bundles.Part{Kind: bundles.KindBackend, Platform: platform, Backend: cell.Backend, Variant: j.module.Variant, Requires: j.module.Requires}
		j.units = []*unit{newUnit(part, "ggml-"+j.family)}
		p.jobs = append(p.jobs, j)
	}
	return nil
}

func newUnit(part bundles.Part, targets ...string) *unit {
	part.ID = release.PartID(part)
	return &unit{part: part, targets: targets}
}

func levelUnit(platform matrix.Platform, level matrix.Level) *unit {
	part := bundles.Part{Kind: bundles.KindLevel, Platform: platform, Level: level.Name, Rank: level.Rank}
	if len(level.Features) > 0 {
		part.Requires = []bundles.Requirement{{Type: bundles.RequireCPUFeatures, Names: level.Features}}
	}
	if platform == matrix.WinArm64 {
		return newUnit(part, "ggml-cpu")
	}
	return newUnit(part, "ggml-cpu-"+level.Name)
}

func (b *Builder) newJob(ctx context.Context, tree *source.Tree, platform matrix.Platform, backend matrix.Backend, forHost bool) (*job, error) {
	j := &job{name: string(platform) + "/" + string(backend), platform: platform, family: backend.Family(), defines: b.config.Defines}
	var err error
	if j.tools, err = b.toolsFor(ctx, platform, backend); err != nil {
		return nil, fmt.Errorf("%s: %w", j.name, err)
	}
	j.target = recipes.Target{Platform: platform, Locked: len(j.sdk.Sets) > 0, SDK: j.sdk.Dirs, Found: j.sdk.Found, CXX: j.compiler.CXX[len(j.compiler.CXX)-1]}
	if j.target.GPUTargets, err = b.gpuTargets(ctx, backend, forHost); err != nil {
		return nil, err
	}
	if j.module, err = recipeFor(backend).Module(j.target); err != nil {
		return nil, fault.Inputf("%s: %w", j.name, err)
	}
	j.options, err = b.cmakeOptions(tree, j.compiler, j.module.Options, b.config.CMakeOptions(platform, backend))
	return j, err
}

// coreJob builds ggml and ggml-base with the CPU backend's settings, and no backend at all.
func (b *Builder) coreJob(cpu *job, tree *source.Tree) *job {
	core := &job{name: string(cpu.platform) + "/core", platform: cpu.platform, tools: cpu.tools, defines: cpu.defines, commit: tree.Commit}
	core.module.Degraded = cpu.module.Degraded
	// The CPU job has already accepted these options.
	core.options, _ = b.cmakeOptions(tree, cpu.compiler, nil, b.config.CMakeOptions(cpu.platform, matrix.CPU))
	core.units = []*unit{newUnit(bundles.Part{Kind: bundles.KindCore, Platform: cpu.platform}, "ggml-base", "ggml")}
	return core
}

func (b *Builder) gpuTargets(ctx context.Context, backend matrix.Backend, forHost bool) ([]string, error) {
	configured := b.config.GPUTargets[backend]
	if len(configured) == 0 && forHost {
		return b.machine.gpus(ctx)[backend], nil
	}
	var targets []string
	for _, target := range configured {
		if !strings.EqualFold(target, "native") {
			targets = append(targets, target)
			continue
		}
		native := b.machine.gpus(ctx)[backend]
		if len(native) == 0 {
			return nil, fault.Inputf("the GPU target \"native\" needs a %s device on this machine, and there is none; name the targets instead", backend)
		}
		targets = append(targets, native...)
	}
	return targets, nil
}
