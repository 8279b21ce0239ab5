package packer

import (
	"context"
	"fmt"
	"slices"

	"github.com/ggmlpack/ggmlpack/bundles"
	"github.com/ggmlpack/ggmlpack/internal/base"
	"github.com/ggmlpack/ggmlpack/internal/base/platforms"
	"github.com/ggmlpack/ggmlpack/internal/build/cache"
	"github.com/ggmlpack/ggmlpack/internal/build/cmake"
	"github.com/ggmlpack/ggmlpack/internal/build/harvest"
	"github.com/ggmlpack/ggmlpack/internal/build/plan"
	"github.com/ggmlpack/ggmlpack/internal/release"
)

// Stager turns the compiled parts of one plan into archived ones.
type Stager struct {
	Packer Packer
	Plan   *plan.Plan
	// Say may be given the same line many times.
	Say func(format string, args ...any)
}

// Compiled is a part that is in the cache, with what it rests on.
type Compiled struct {
	Spec   *cmake.Spec
	Part   *plan.Part
	Key    cache.Key
	Output *harvest.Output
	// Core is what staging the platform's core gave. The core itself has none.
	Core *Staged
	// Chooser is the libggml that a core ships in place of its own, or nil.
	Chooser *harvest.Output
}

// Staged is all that one compiled part gives.
type Staged struct {
	// Parts has the compiled part's own first.
	Parts []release.Staged
	// Notices is the cache entry of the licence notices that they carry, or nil.
	Notices *cache.Entry

	// A core has these. They are without the chooser, which a linked core does not get.
	output     *harvest.Output
	files      []release.Input
	components []bundles.Component
}

// contents is a part with the files that go into it.
type contents struct {
	part  bundles.Part
	files []release.Input
}

// Stage signs and archives a compiled part, and the parts that come with it.
func (s Stager) Stage(ctx context.Context, c Compiled) (Staged, error) {
	if c.Part.Kind == plan.KindChooser {
		return Staged{}, nil
	}
	part := c.Part.Part
	part.ABI = c.Output.ABI(c.Spec)
	part.Components = c.Spec.Compiler.WithPURLs(c.Output.Components)
	part.Options = c.Spec.RecordedOptions()
	part.Toolchain = slices.Compact(
		slices.Concat(c.Spec.Compiler.Components, c.Spec.SDK.Components, c.Spec.Headers.Components),
	)
	files, importLibraries := inputsOf(part.Platform, c.Output)
	files, err := s.Packer.Sign(ctx, part.Platform, files)
	if err != nil {
		return Staged{}, err
	}
	own := contents{part, files}
	switch {
	case part.Variant == bundles.Linked:
		return s.stageLinkedCore(c, own)
	case part.Kind == bundles.KindCore:
		return s.stageCore(ctx, c, own, importLibraries)
	case part.Kind == bundles.KindProject:
		return s.stageProject(c, own, importLibraries)
	default:
		return s.stageModule(ctx, c, own)
	}
}

func (s Stager) stageCore(ctx context.Context, c Compiled, core contents, dev []release.Input) (Staged, error) {
	core, entry, err := s.withNotices(ctx, c, core)
	if err != nil {
		return Staged{}, err
	}
	core.files = slices.Concat(core.files, licensesOf(s.Plan.Source))
	staged := Staged{Notices: entry, output: c.Output, files: core.files, components: core.part.Components}
	if c.Chooser != nil {
		core, dev, err = s.withChooser(ctx, c.Chooser, core, dev)
		if err != nil {
			return Staged{}, err
		}
	}
	dev, err = withMSVCImportLibraries(dev, core.files)
	if err != nil {
		return Staged{}, err
	}
	devPart := *c.Part.Dev
	devPart.ABI = core.part.ABI
	dev = slices.Concat(harvest.DevFiles(c.Spec, devPart.ABI), dev)
	staged.Parts, err = s.archive(c.Spec, core, contents{devPart, dev})
	return staged, err
}

// stageModule stages a CPU level or a backend's module.
func (s Stager) stageModule(ctx context.Context, c Compiled, module contents) (Staged, error) {
	module, entry, err := s.withNotices(ctx, c, module)
	if err != nil {
		return Staged{}, err
	}
	all := []contents{module}
	if c.Part.Linked != nil {
		all = append(all, linkedLevel(module))
	}
	parts, err := s.archive(c.Spec, all...)
	if err != nil {
		return Staged{}, err
	}
	if module.part.Kind == bundles.KindBackend {
		vendors, err := s.stageRuntime(ctx, c, parts[0].Part)
		if err != nil {
			return Staged{}, err
		}
		targets, err := s.Packer.archiveModuleTargets(ctx, parts[0].Part, module.files, c.Output.ModulePath())
		if err != nil {
			return Staged{}, err
		}
		parts = slices.Concat(parts, withModuleAmong(vendors, targets), targets)
	}
	return Staged{Parts: parts, Notices: entry}, nil
}

// archive archives each part, and its symbols.
func (s Stager) archive(spec *cmake.Spec, all ...contents) ([]release.Staged, error) {
	var parts []release.Staged
	for _, one := range all {
		staged, err := s.Packer.Archive(one.part, one.files)
		if err != nil {
			return nil, err
		}
		if err := s.Packer.AddSymbols(&staged, one.files); err != nil {
			return nil, err
		}
		if spec.WholeLocked() {
			if err := checkGlibc(staged.Part); err != nil {
				return nil, err
			}
		}
		parts = append(parts, staged)
	}
	return parts, nil
}

func checkGlibc(part bundles.Part) error {
	for _, requirement := range part.Requires {
		if requirement.Type == bundles.RequireGlibc && base.CompareVersions(requirement.Min, platforms.Glibc) > 0 {
			return fmt.Errorf("it needs glibc %s, above the %s that the locked toolchain promises; "+
				"check the extra CMake options and the lock", requirement.Min, platforms.Glibc)
		}
	}
	return nil
}
