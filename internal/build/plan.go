package build

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/ggmlpack/ggmlpack/bundles"
	"github.com/ggmlpack/ggmlpack/internal/build/cmake"
	"github.com/ggmlpack/ggmlpack/internal/build/packer"
	"github.com/ggmlpack/ggmlpack/internal/source"
	"github.com/ggmlpack/ggmlpack/matrix"
)

// plan is the parts that a selection needs. The matrix is a sum: each is here once, however many cells share it.
type plan struct {
	tree *source.Tree
	identity
	// jobs are in the order of work: each platform's core comes before its modules.
	jobs    []*job
	skipped []Outcome
	// home is this machine's platform.
	home matrix.Platform
	// shared is nil unless the build takes from a registry.
	shared *sharedCaches
}

func (p *plan) parts() []*partBuild {
	var parts []*partBuild
	for _, j := range p.jobs {
		parts = append(parts, j.parts...)
	}
	return parts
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
	if _, err := b.toolsFor(ctx, cell.Platform, cell.Backend); err != nil {
		return err
	}
	// The level's compiler may not be the module's.
	found, err := b.toolsFor(ctx, cell.Platform, matrix.CPU)
	if err != nil {
		return err
	}
	if tree != nil && cell.Platform != matrix.WinArm64 && !slices.Contains(tree.Levels(), cell.Level) {
		return fmt.Errorf("this ggml has no level %s", cell.Level)
	}
	return found.Compiler.Lacks(cell.Level)
}

func (b *Builder) makePlan(ctx context.Context, s *selection, tree *source.Tree) (*plan, error) {
	identity, err := b.identify(tree)
	if err != nil {
		return nil, err
	}
	p := &plan{tree: tree, identity: identity, home: b.machine.platform}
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
	cpu, err := b.moduleJob(ctx, p.tree, platform, matrix.CPU, false)
	if err != nil {
		return err
	}
	core := newPartBuild(bundles.Part{Kind: bundles.KindCore, Platform: platform}, "ggml-base", "ggml")
	coreTree := cmake.ForCore(cpu.Tree)
	cpu.core = core
	cpu.Core = &core.output
	for _, level := range matrix.Levels(platform) {
		if slices.ContainsFunc(cells, func(c matrix.Cell) bool { return c.Level == level.Name }) {
			cpu.parts = append(cpu.parts, newPartBuild(packer.LevelPart(platform, level)))
		}
	}
	p.jobs = append(p.jobs, newJob(coreTree, nil, core), cpu)
	if len(b.config.Project.Targets()) > 0 {
		project, err := b.projectJob(p, coreTree)
		if err != nil {
			return err
		}
		p.jobs = append(p.jobs, project)
	}
	if err := b.planChooser(ctx, p, coreTree, core); err != nil {
		return err
	}
	link := func(backend matrix.Backend) {
		if b.links(platform) {
			part := bundles.Part{Kind: bundles.KindCore, Platform: platform, Backend: backend, Variant: bundles.Linked}
			p.jobs = append(p.jobs, newJob(cmake.ForLinked(coreTree, backend), core, newPartBuild(part, "ggml")))
		} else if b.config.Linked {
			b.sayOnce("%s gets no linked bundles: macOS cannot link to a module", platform)
		}
	}
	link(matrix.CPU)
	for _, cell := range slices.CompactFunc(slices.Clone(cells), func(a, b matrix.Cell) bool { return a.Backend == b.Backend }) {
		if cell.Backend == matrix.CPU {
			continue
		}
		j, err := b.moduleJob(ctx, p.tree, platform, cell.Backend, s.forHost[cell.Backend])
		if err != nil {
			return err
		}
		if j.Module.SharedGeneration {
			generator, err := b.moduleJob(ctx, p.tree, b.machine.platform, cell.Backend, false)
			if err != nil {
				return err
			}
			j.UseGenerator(generator.Tree)
		}
		part := bundles.Part{
			Kind:     bundles.KindBackend,
			Platform: platform,
			Backend:  cell.Backend,
			Variant:  j.Module.Variant,
			Requires: j.Module.Requires,
		}
		j.core = core
		j.Core = &core.output
		j.parts = []*partBuild{newPartBuild(part, "ggml-"+j.Family)}
		p.jobs = append(p.jobs, j)
		link(cell.Backend)
	}
	return nil
}
