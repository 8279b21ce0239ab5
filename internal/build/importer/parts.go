package importer

import (
	"context"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"github.com/ggmlpack/ggmlpack/bundles"
	"github.com/ggmlpack/ggmlpack/internal/base/fault"
	"github.com/ggmlpack/ggmlpack/internal/base/libnames"
	"github.com/ggmlpack/ggmlpack/internal/build/collect"
	"github.com/ggmlpack/ggmlpack/internal/build/packer"
	"github.com/ggmlpack/ggmlpack/internal/build/plan"
	"github.com/ggmlpack/ggmlpack/internal/release"
	"github.com/ggmlpack/ggmlpack/matrix"
)

// stageAll archives the parts that the import adds, with any core first.
func (im *importing) stageAll(ctx context.Context) (added []release.Staged, err error) {
	if len(im.folder.Whole) > 0 {
		added, err = im.stageWhole(ctx)
	} else {
		added, err = im.stageModular(ctx)
	}
	if err != nil {
		return nil, err
	}
	shipped := fileNames(added)
	var left []string
	for _, l := range slices.Concat(im.folder.Project, im.folder.Others) {
		if !slices.Contains(shipped, l.ImportName()) {
			left = append(left, filepath.Base(l.Path))
		}
	}
	if len(left) > 0 {
		im.Say("left out, as %s does not need them: %s", im.bundle, strings.Join(left, ", "))
	}
	return added, nil
}

func (im *importing) stageModular(ctx context.Context) (added []release.Staged, err error) {
	core := im.existing(bundles.KindCore)
	// Only an import of the cpu backend replaces what the release's other bundles rest on.
	keepsCore := len(core) > 0 && im.bundle.Backend != matrix.CPU
	newCore := !keepsCore && len(im.folder.Core) > 0
	if newCore {
		if added, err = im.stageCore(ctx); err != nil {
			return nil, err
		}
		core = added[:1]
	}
	if !keepsCore {
		levels, err := im.stageLevels(ctx, fileNames(core))
		if err != nil {
			return nil, err
		}
		added = append(added, levels...)
	} else if len(im.folder.Core)+len(im.folder.CPU) > 0 {
		im.Say("%s keeps its core and CPU levels; --cell %s/cpu imports those of %s",
			im.request.Out, im.bundle.Platform, im.input.name)
	}
	if im.folder.Module != nil {
		parts, err := im.stageModule(ctx, fileNames(core), !newCore)
		if err != nil {
			return nil, err
		}
		added = append(added, parts...)
	}
	return added, nil
}

func fileNames(parts []release.Staged) []string {
	var names []string
	for _, part := range parts {
		for _, file := range part.Files {
			names = append(names, path.Base(file.Path))
		}
	}
	return names
}

// stageCore archives the folder's core, and then the project's libraries that were built with it.
func (im *importing) stageCore(ctx context.Context) ([]release.Staged, error) {
	if len(im.folder.CPU) == 0 && len(im.existing(bundles.KindLevel)) == 0 {
		return nil, fault.Inputf(
			"%s holds ggml's core but no ggml-cpu library, and every bundle needs one; add it to the folder", im.input.name)
	}
	own, err := im.ownCopies(ctx, im.folder.Core, nil)
	if err != nil {
		return nil, err
	}
	part := bundles.Part{Kind: bundles.KindCore, Platform: im.bundle.Platform, ABI: im.bundle.ABI}
	// With several levels, the core must run wherever the lowest does, and the audit holds it to that.
	if len(im.folder.CPU) == 1 && im.folder.CPU[0].Stem == "ggml-cpu" {
		if part.Requires, err = im.cpuFloor(im.folder.Core); err != nil {
			return nil, err
		}
	}
	// The levels share the core's copy of a library such as libgomp.
	users := slices.Concat(im.folder.Core, im.folder.CPU)
	core, err := im.stageWithImports(ctx, part, append(own, im.licenses()...), users, nil)
	if err != nil {
		return nil, err
	}
	core.Components = append(core.Components, im.origin.components()...)
	added := []release.Staged{core}
	project, err := im.stageProject(ctx, fileNames(added))
	return append(added, project...), err
}

// stageLevels archives the folder's CPU modules. core names the files of the core that they rest on.
func (im *importing) stageLevels(ctx context.Context, core []string) (added []release.Staged, err error) {
	for _, l := range im.folder.CPU {
		if len(core) == 0 {
			return nil, im.errNoCore(l)
		}
		level, err := l.Level(im.bundle.Platform)
		if err != nil {
			return nil, err
		}
		part, name := plan.LevelPart(im.bundle.Platform, level)
		if slices.ContainsFunc(added, func(other release.Staged) bool { return other.ID == release.PartID(part) }) {
			return nil, fault.Inputf("%s holds two CPU modules of level %s; take out %s or the other",
				im.input.name, level.Name, im.input.relative(l.Path))
		}
		part.ABI = im.bundle.ABI
		if l.Stem == "ggml-cpu" {
			name = l.Stem
		}
		source, err := im.patched(ctx, l)
		if err != nil {
			return nil, err
		}
		own := []release.Input{{Path: libnames.Module(im.bundle.Platform, name), Role: bundles.RoleModule, Source: source}}
		staged, err := im.stageWithImports(ctx, part, own, []library{l}, core)
		if err != nil {
			return nil, err
		}
		added = append(added, staged)
	}
	return added, nil
}

func (im *importing) errNoCore(l library) error {
	return fault.Inputf("%s needs ggml's core, and neither %s nor %s has one for %s; "+
		"put ggml, ggml-base and a ggml-cpu library beside it, or run `ggmlpack build %[4]s/cpu` first",
		filepath.Base(l.Path), im.input.name, im.request.Out, im.bundle.Platform)
}

// stageWithImports archives a part together with all that its users import and no other part provides.
func (im *importing) stageWithImports(
	ctx context.Context,
	part bundles.Part,
	own []release.Input,
	users []library,
	provided []string,
) (release.Staged, error) {
	provided = slices.Clone(provided)
	for _, input := range own {
		provided = append(provided, input.Path)
	}
	runtime, err := im.gather(ctx, users, provided, nil)
	if err != nil {
		return release.Staged{}, err
	}
	part.Components = runtime.Components
	if own, err = im.Packer.Sign(ctx, part.Platform, own); err != nil {
		return release.Staged{}, err
	}
	return im.Packer.Archive(part, packer.Placed(part.Platform, slices.Concat(runtime.Files, own)))
}

// stageModule archives the backend's module and its vendor runtime. core names the files of the core that it rests on.
func (im *importing) stageModule(ctx context.Context, core []string, withLicenses bool) ([]release.Staged, error) {
	l := *im.folder.Module
	stem := "ggml-" + im.bundle.Backend.Family()
	if len(core) == 0 {
		if slices.ContainsFunc(l.File.ImportNames(), func(name string) bool { return strings.Contains(name, baseStem) }) {
			return nil, im.errNoCore(l)
		}
		im.Say("warning: %s has no core for %s, so the bundle can be audited, packed and published, "+
			"but ggmlpack's loader cannot open it", im.request.Out, im.bundle.Platform)
	}
	name := filepath.Base(l.Path)
	if l.Stem == stem || l.File.Exported("ggml_backend_init") {
		name = libnames.Module(im.bundle.Platform, stem)
	}
	if !l.File.Exported("ggml_backend_init") {
		im.Say("warning: %s does not export ggml_backend_init, so ggml cannot load it as a module; "+
			"-DGGML_BACKEND_DL=ON builds one that does", name)
	}
	runtime, err := im.gatherFor(ctx, []library{l}, core)
	if err != nil {
		return nil, err
	}
	source, err := im.patched(ctx, l, runtime.Unreachable...)
	if err != nil {
		return nil, err
	}
	own := []release.Input{{Path: name, Role: bundles.RoleModule, Source: source}}
	if own, err = im.Packer.Sign(ctx, im.bundle.Platform, own); err != nil {
		return nil, err
	}
	if withLicenses {
		own = append(own, licenseFiles(im.input, im.origin, l.Path, stem)...)
	}
	floor, err := im.cpuFloor([]library{l})
	if err != nil {
		return nil, err
	}
	return im.stageBackend(own, floor, runtime)
}

// stageBackend archives the backend's own files as one part, and its vendor runtime as another.
func (im *importing) stageBackend(
	own []release.Input,
	floor []bundles.Requirement,
	runtime *collect.Runtime,
) ([]release.Staged, error) {
	part := bundles.Part{
		Kind:       bundles.KindBackend,
		Platform:   im.bundle.Platform,
		Backend:    im.bundle.Backend,
		Variant:    im.bundle.Variant,
		ABI:        im.bundle.ABI,
		Requires:   slices.Concat(im.folder.Requires, floor),
		Components: im.origin.components(),
	}
	staged, err := im.Packer.Archive(part, packer.Placed(part.Platform, own))
	if err != nil {
		return nil, err
	}
	parts, err := im.Packer.ArchiveRuntime(part, runtime, nil)
	return append([]release.Staged{staged}, parts...), err
}
