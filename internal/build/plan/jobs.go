package plan

import (
	"context"
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/ggmlpack/ggmlpack/bundles"
	"github.com/ggmlpack/ggmlpack/internal/build/cmake"
	"github.com/ggmlpack/ggmlpack/internal/source"
	"github.com/ggmlpack/ggmlpack/matrix"
)

// jobMaker makes the jobs for one source.
type jobMaker struct {
	planner Planner
	setup   cmake.Setup
	history source.History
	forHost map[matrix.Backend]bool
}

// platformJobs returns the jobs for some cells of one platform: the core, the levels, the project, the chooser, and
// then each module. In linked mode the levels and each module are followed by their libggml.
func (m jobMaker) platformJobs(ctx context.Context, cells []matrix.Cell) ([]*Job, error) {
	platform := cells[0].Platform
	jobs, err := m.commonJobs(ctx, cells)
	if err != nil {
		return nil, err
	}
	core := jobs[0]
	levels := jobs[1]
	var seen []matrix.Backend
	for _, cell := range slices.Concat([]matrix.Cell{{Backend: matrix.CPU}}, cells) {
		if slices.Contains(seen, cell.Backend) {
			continue
		}
		seen = append(seen, cell.Backend)
		restsOn := RestsOn{Core: core.Parts[0], Levels: levels.Parts}
		if cell.Backend != matrix.CPU {
			module, err := m.moduleJob(ctx, platform, cell.Backend, restsOn)
			if err != nil {
				return nil, err
			}
			jobs = append(jobs, module)
			restsOn.Module = module.Parts[0]
		}
		if m.links(platform) {
			linked, err := m.linkedJob(core.Spec, cell.Backend, restsOn)
			if err != nil {
				return nil, err
			}
			jobs = append(jobs, linked)
		}
	}
	return jobs, nil
}

// commonJobs returns the jobs that every bundle of the cells' platform needs. The core and the levels come first.
func (m jobMaker) commonJobs(ctx context.Context, cells []matrix.Cell) ([]*Job, error) {
	platform := cells[0].Platform
	cpu, levelCost, err := m.moduleSpec(ctx, platform, matrix.CPU)
	if err != nil {
		return nil, err
	}
	core, err := m.coreJob(cpu)
	if err != nil {
		return nil, err
	}
	levels, err := m.newJob(cpu, levelCost, RestsOn{Core: core.Parts[0]}, m.levelParts(cells)...)
	if err != nil {
		return nil, err
	}
	jobs := []*Job{core, levels}
	restsOn := RestsOn{Core: core.Parts[0], Levels: levels.Parts}
	if len(m.setup.Config.Project.Targets()) > 0 {
		project, err := m.projectJob(core.Spec, restsOn)
		if err != nil {
			return nil, err
		}
		jobs = append(jobs, project)
	}
	if m.hasChooser(platform) {
		layer, err := m.chooserJob(core.Spec, restsOn)
		if err != nil {
			return nil, err
		}
		core.RestsOn.Chooser = layer.Parts[0]
		jobs = append(jobs, layer)
	}
	return jobs, nil
}

func (m jobMaker) coreJob(cpu *cmake.Spec) (*Job, error) {
	spec, err := m.setup.Core(cpu)
	if err != nil {
		return nil, err
	}
	return m.newJob(spec, spec.Needs.Cost, RestsOn{}, Part{
		Part:    bundles.Part{Kind: bundles.KindCore, Platform: spec.Platform},
		Targets: []string{"ggml-base", "ggml"},
		Dev:     new(withID(bundles.Part{Kind: bundles.KindDev, Platform: spec.Platform})),
	})
}

func (m jobMaker) levelParts(cells []matrix.Cell) []Part {
	platform := cells[0].Platform
	var parts []Part
	for _, level := range matrix.Levels(platform) {
		if !slices.ContainsFunc(cells, func(cell matrix.Cell) bool { return cell.Level == level.Name }) {
			continue
		}
		described, target := LevelPart(platform, level)
		part := Part{Part: described, Targets: []string{target}}
		if m.links(platform) {
			described.Variant = bundles.Linked
			part.Linked = new(withID(described))
		}
		parts = append(parts, part)
	}
	return parts
}

func (m jobMaker) hasChooser(platform matrix.Platform) bool {
	if m.setup.Config.Chooser && platform.OS() == "android" {
		m.planner.Say("%s gets no chooser: Go cannot load libraries there without cgo", platform)
		return false
	}
	return m.setup.Config.Chooser
}

func (m jobMaker) chooserJob(core *cmake.Spec, restsOn RestsOn) (*Job, error) {
	spec, err := m.setup.Chooser(core)
	if err != nil {
		return nil, err
	}
	part := Part{Part: bundles.Part{Kind: KindChooser, Platform: spec.Platform}, Targets: []string{"ggml"}}
	return m.newJob(spec, spec.Needs.Cost, restsOn, part)
}

// links reports whether the platform gets linked bundles, which serve programs that never load backends.
func (m jobMaker) links(platform matrix.Platform) bool {
	if m.setup.Config.Linked && platform.OS() == "darwin" {
		m.planner.Say("%s gets no linked bundles: macOS cannot link to a module", platform)
		return false
	}
	return m.setup.Config.Linked
}

// linkedJob compiles libggml's two sources again, so that it imports the modules and registers them itself.
// The modules are the very same files as in any other bundle.
func (m jobMaker) linkedJob(core *cmake.Spec, backend matrix.Backend, restsOn RestsOn) (*Job, error) {
	spec, err := m.setup.Linked(core, backend)
	if err != nil {
		return nil, err
	}
	return m.newJob(spec, spec.Needs.Cost, restsOn, Part{
		Part:    bundles.Part{Kind: bundles.KindCore, Platform: spec.Platform, Backend: backend, Variant: bundles.Linked},
		Targets: []string{"ggml"},
	})
}

// newJob gives each part its ID and its inputs.
func (m jobMaker) newJob(spec *cmake.Spec, cost time.Duration, restsOn RestsOn, parts ...Part) (*Job, error) {
	common, err := treeInputs(m.planner.Parts, spec, parts[0].Kind)
	if err != nil {
		return nil, err
	}
	job := &Job{Spec: spec, RestsOn: restsOn, Cost: cost, SharesDeviceCode: len(spec.Launchers.DeviceTargets()) > 0}
	switch {
	case spec.Generator != nil:
		job.SharedWork = string(spec.Generator.Folder)
	case job.SharesDeviceCode && len(spec.SDK.Dirs) > 0:
		job.SharedWork = spec.SDK.Dirs[0]
	}
	for _, part := range parts {
		part.Part = withID(part.Part)
		part.Inputs = maps.Clone(common)
		part.Inputs["targets"] = strings.Join(part.Targets, " ")
		maps.Copy(part.Inputs, spec.Launchers.PartInputs(part.Part))
		job.Parts = append(job.Parts, &part)
	}
	return job, nil
}
