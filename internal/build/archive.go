package build

import (
	"cmp"
	"context"
	"fmt"
	"path"
	"slices"
	"strings"

	"github.com/ggmlpack/ggmlpack/bundles"
	"github.com/ggmlpack/ggmlpack/internal/base"
	"github.com/ggmlpack/ggmlpack/internal/base/platforms"
	"github.com/ggmlpack/ggmlpack/internal/build/cmake"
	"github.com/ggmlpack/ggmlpack/internal/build/implib"
	"github.com/ggmlpack/ggmlpack/internal/build/packer"
	"github.com/ggmlpack/ggmlpack/internal/release"
	"github.com/ggmlpack/ggmlpack/internal/source"
)

// archivePart turns a compiled part into archived parts: its own first, then any that come with it.
func (b *Builder) archivePart(ctx context.Context, j *job, pb *partBuild, tree *source.Tree) error {
	part := pb.part
	if part.Kind == kindChooser {
		return nil
	}
	part.ABI = j.ABI(pb.output)
	part.Components = j.Compiler.WithPURLs(pb.output.Components)
	part.Options = j.RecordedOptions()
	part.Toolchain = slices.Compact(slices.Concat(j.Compiler.Components, j.SDK.Components))
	own, importLibraries := pb.compiledInputs()
	own, err := b.packer.Sign(ctx, part.Platform, own)
	if err != nil {
		return err
	}
	if part.Kind != bundles.KindProject && part.Variant != bundles.Linked {
		notices, err := b.noticesOf(ctx, j, pb, tree)
		if err != nil {
			return err
		}
		own = append(own, notices.Inputs()...)
		part.Components = slices.Concat(part.Components, notices.Components)
	}
	archive := func(part bundles.Part, inputs []release.Input) error { return b.stage(j, pb, part, inputs) }
	switch {
	case part.Variant == bundles.Linked:
		part.Components = j.core.components
		return archive(part, overlay(j.core.files, own))
	case part.Kind == bundles.KindCore:
		pb.files = slices.Concat(own, licensesOf(tree))
		pb.components = part.Components
		dev := bundles.Part{Kind: bundles.KindDev, Platform: part.Platform, ABI: part.ABI}
		files, importLibraries, err := b.addChooser(ctx, pb.chooser, &part, pb.files, importLibraries)
		if err == nil {
			importLibraries, err = withMSVCImportLibraries(importLibraries, files)
		}
		if err != nil {
			return err
		}
		return cmp.Or(archive(part, files), archive(dev, append(j.DevFiles(part.ABI), importLibraries...)))
	case part.Kind == bundles.KindProject:
		return b.archiveProject(j, pb, tree, part, own, importLibraries)
	case part.Kind == bundles.KindLevel && b.links(part.Platform):
		return cmp.Or(archive(part, own), archive(linkedLevel(part, own)))
	case part.Kind == bundles.KindBackend:
		if err := archive(part, own); err != nil {
			return err
		}
		return b.archiveRuntime(ctx, j, pb)
	default:
		return archive(part, own)
	}
}

// stage archives one of the parts that pb gives, and its symbols.
func (b *Builder) stage(j *job, pb *partBuild, part bundles.Part, inputs []release.Input) error {
	staged, err := b.packer.Archive(part, inputs)
	if err == nil {
		err = b.packer.AddSymbols(&staged, inputs)
	}
	pb.staged = append(pb.staged, staged)
	return cmp.Or(err, j.checkGlibc(staged.Part))
}

func (pb *partBuild) compiledInputs() (own, importLibraries []release.Input) {
	for _, file := range pb.output.Files {
		input := release.Input{
			Path:    file.Path,
			Role:    file.Role,
			Source:  pb.output.Path(file.Path),
			Symbols: pb.output.SymbolsPath(file.Path),
		}
		if file.Role == bundles.RoleDev {
			importLibraries = append(importLibraries, input)
		} else {
			own = append(own, input)
		}
	}
	return packer.Placed(pb.part.Platform, own), importLibraries
}

// withMSVCImportLibraries adds NAME.lib for each DLL that has only gcc's libNAME.dll.a, which Microsoft's linker misreads.
func withMSVCImportLibraries(dev, binaries []release.Input) ([]release.Input, error) {
	for _, binary := range binaries {
		stem, isDLL := strings.CutSuffix(binary.Path, ".dll")
		if !isDLL ||
			!slices.ContainsFunc(dev, func(input release.Input) bool { return input.Path == "lib"+stem+".dll.a" }) {
			continue
		}
		library, err := implib.For(binary.Source, binary.Path)
		if err != nil {
			return nil, err
		}
		dev = append(dev, release.Input{Path: stem + ".lib", Role: bundles.RoleDev, Data: library})
	}
	return dev, nil
}

func (j *job) checkGlibc(part bundles.Part) error {
	for _, requirement := range part.Requires {
		if j.WholeLocked() && requirement.Type == bundles.RequireGlibc &&
			base.CompareVersions(requirement.Min, platforms.Glibc) > 0 {
			return fmt.Errorf(
				"it needs glibc %s, above the %s that the locked toolchain promises; check the extra CMake options and the lock",
				requirement.Min,
				platforms.Glibc,
			)
		}
	}
	return nil
}

func licensesOf(tree *source.Tree) []release.Input {
	// A project that carries ggml often keeps one licence for both at its root.
	for _, name := range []string{path.Join(tree.GGMLDir, "LICENSE"), "LICENSE"} {
		if slices.Contains(tree.Files(), name) {
			return []release.Input{cmake.SourceFile(tree, name, "licenses/ggml/", bundles.RoleLicense)}
		}
	}
	return nil
}
