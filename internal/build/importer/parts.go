package importer

import (
	"context"
	"io/fs"
	"os"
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
	"github.com/ggmlpack/ggmlpack/internal/inspect/licenses"
	"github.com/ggmlpack/ggmlpack/internal/inspect/needs"
	"github.com/ggmlpack/ggmlpack/internal/release"
	"github.com/ggmlpack/ggmlpack/matrix"
)

// stageAll archives the parts that the import adds, with any core first.
func (im *importing) stageAll(ctx context.Context) (added []release.Staged, err error) {
	core := im.existing(bundles.KindCore)
	// Only an import of the cpu backend replaces what the release's other bundles rest on.
	if len(core) == 0 || im.bundle.Backend == matrix.CPU {
		if added, err = im.stageCPU(ctx, core); err != nil {
			return nil, err
		}
		if len(im.folder.Core) > 0 {
			core = added[:1]
		}
	} else if len(im.folder.Core)+len(im.folder.CPU) > 0 {
		im.Say("%s keeps its core and CPU levels; --cell %s/cpu imports those of %s",
			im.request.Out, im.bundle.Platform, im.request.Dir)
	}
	if im.folder.Module != nil {
		parts, err := im.stageModule(ctx, fileNames(core), !slices.ContainsFunc(added, isCore))
		if err != nil {
			return nil, err
		}
		added = append(added, parts...)
	}
	shipped := fileNames(added)
	if left := slices.DeleteFunc(
		slices.Clone(im.folder.Others),
		func(name string) bool { return slices.Contains(shipped, name) },
	); len(
		left,
	) > 0 {
		im.Say("left out, as %s does not need them: %s", im.bundle, strings.Join(left, ", "))
	}
	return added, nil
}

func isCore(part release.Staged) bool { return part.Kind == bundles.KindCore }

func fileNames(parts []release.Staged) []string {
	var names []string
	for _, part := range parts {
		for _, file := range part.Files {
			names = append(names, path.Base(file.Path))
		}
	}
	return names
}

// stageCPU archives the folder's core and levels. Levels without a core join the release's.
func (im *importing) stageCPU(ctx context.Context, core []release.Staged) (added []release.Staged, err error) {
	if len(im.folder.Core) > 0 {
		if len(im.folder.CPU) == 0 && len(im.existing(bundles.KindLevel)) == 0 {
			return nil, fault.Inputf(
				"%s holds ggml's core but no ggml-cpu library, and every bundle needs one; add it to the folder",
				im.request.Dir,
			)
		}
		part := bundles.Part{Kind: bundles.KindCore, Platform: im.bundle.Platform, ABI: im.bundle.ABI}
		var own []release.Input
		for _, l := range im.folder.Core {
			source, err := im.mended(ctx, l)
			if err != nil {
				return nil, err
			}
			own = append(own, release.Input{Path: l.ImportName(), Role: bundles.RoleLibrary, Source: source})
		}
		// The levels share the core's copy of a library such as libgomp.
		staged, err := im.stageWithImports(ctx, part, append(own, im.licenses("ggml")...),
			slices.Concat(im.folder.Core, im.folder.CPU), nil)
		if err != nil {
			return nil, err
		}
		added = append(added, staged)
		core = []release.Staged{staged}
	}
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
				im.request.Dir, level.Name, l.Path)
		}
		part.ABI = im.bundle.ABI
		if l.Stem == "ggml-cpu" {
			name = l.Stem
		}
		source, err := im.mended(ctx, l)
		if err != nil {
			return nil, err
		}
		own := []release.Input{{Path: libnames.Module(im.bundle.Platform, name), Role: bundles.RoleModule, Source: source}}
		staged, err := im.stageWithImports(ctx, part, own, []library{l}, fileNames(core))
		if err != nil {
			return nil, err
		}
		added = append(added, staged)
	}
	return added, nil
}

func (im *importing) errNoCore(l library) error {
	return fault.Inputf(
		"%s needs ggml's core, and neither %s nor %s has one for %s; put ggml, ggml-base and a ggml-cpu library beside it, or run `ggmlpack build %[4]s/cpu` first",
		filepath.Base(l.Path),
		im.request.Dir,
		im.request.Out,
		im.bundle.Platform,
	)
}

// stageWithImports archives a part together with all that its users import and no other part provides.
func (im *importing) stageWithImports(
	ctx context.Context,
	part bundles.Part,
	own []release.Input,
	users []library,
	provided []string,
) (release.Staged, error) {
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

func (im *importing) stageModule(ctx context.Context, provided []string, withLicenses bool) ([]release.Staged, error) {
	l := *im.folder.Module
	family := im.bundle.Backend.Family()
	if len(provided) == 0 {
		if slices.ContainsFunc(
			l.File.ImportNames(),
			func(name string) bool { return strings.Contains(name, "ggml-base") },
		) {
			return nil, im.errNoCore(l)
		}
		im.Say(
			"warning: %s has no core for %s, so the bundle can be audited, packed and published, but ggmlpack's loader cannot open it",
			im.request.Out,
			im.bundle.Platform,
		)
	}
	name := filepath.Base(l.Path)
	if l.Stem == "ggml-"+family || l.File.Exported("ggml_backend_init") {
		name = libnames.Module(im.bundle.Platform, "ggml-"+family)
	}
	if !l.File.Exported("ggml_backend_init") {
		im.Say(
			"warning: %s does not export ggml_backend_init, so ggml cannot load it as a module; -DGGML_BACKEND_DL=ON builds one that does",
			name,
		)
	}
	required, err := needs.Of(im.bundle.Platform, []string{l.Path})
	if err != nil {
		return nil, err
	}
	runtime, err := im.gather(ctx, []library{l}, provided, collect.GPUTargetsOf(bundles.Part{Requires: required}))
	if err != nil {
		return nil, err
	}
	source, err := im.mended(ctx, l, runtime.Unreachable...)
	if err != nil {
		return nil, err
	}
	own, err := im.Packer.Sign(ctx, im.bundle.Platform,
		[]release.Input{{Path: name, Role: bundles.RoleModule, Source: source}})
	if err != nil {
		return nil, err
	}
	if withLicenses {
		own = append(own, im.licenses("ggml-"+family)...)
	}
	part := bundles.Part{
		Kind:     bundles.KindBackend,
		Platform: im.bundle.Platform,
		Backend:  im.bundle.Backend,
		Variant:  im.bundle.Variant,
		ABI:      im.bundle.ABI,
	}
	part.Requires = im.folder.Requires
	module, err := im.Packer.Archive(part, packer.Placed(part.Platform, own))
	if err != nil {
		return nil, err
	}
	parts, err := im.Packer.ArchiveRuntime(part, runtime, nil)
	return append([]release.Staged{module}, parts...), err
}

// licenses returns the licence texts at the top of the folder, or where our bundles, npm and Linux distributions keep them.
func (im *importing) licenses(owner string) []release.Input {
	var inputs []release.Input
	packaged, _ := fs.Glob(os.DirFS(im.request.Dir), "usr/share/*/*ggml*")
	for _, place := range slices.Concat([]string{"licenses/ggml", ".", "package"}, packaged) {
		dir := filepath.Join(im.request.Dir, place)
		entries, _ := os.ReadDir(dir)
		for _, entry := range entries {
			if entry.Type().IsRegular() && licenses.Named(entry.Name()) {
				inputs = append(
					inputs,
					release.Input{
						Path:   path.Join("licenses", owner, entry.Name()),
						Role:   bundles.RoleLicense,
						Source: filepath.Join(dir, entry.Name()),
					},
				)
			}
		}
		if len(inputs) > 0 {
			return inputs
		}
	}
	if owner == "ggml" {
		im.Say(
			"warning: %s holds no licence text; put ggml's LICENSE there, as its terms ask for it to go with the libraries",
			im.request.Dir,
		)
	}
	return nil
}
