package importer

import (
	"context"
	"errors"
	"slices"
	"strings"

	"github.com/ggmlpack/ggmlpack/bundles"
	"github.com/ggmlpack/ggmlpack/internal/build/collect"
	"github.com/ggmlpack/ggmlpack/internal/release"
	"github.com/ggmlpack/ggmlpack/matrix"
)

// stageWhole archives a self-contained build as one part, and its vendor runtime as another.
func (im *importing) stageWhole(ctx context.Context) ([]release.Staged, error) {
	project, err := im.gatherable(ctx, im.folder.Project, importNames(im.folder.Whole))
	if err != nil {
		return nil, err
	}
	libraries := inLoadOrder(slices.Concat(im.folder.Whole, project))
	runtime, err := im.gatherFor(ctx, libraries, importNames(libraries))
	if err != nil {
		return nil, err
	}
	own, err := im.ownCopies(ctx, libraries, runtime.Unreachable)
	if err != nil {
		return nil, err
	}
	if own, err = im.Packer.Sign(ctx, im.bundle.Platform, own); err != nil {
		return nil, err
	}
	floor, err := im.cpuFloor(libraries)
	if err != nil {
		return nil, err
	}
	im.Say("%s is self-contained: applications open its libraries themselves, and ggmlpack's loader cannot open it",
		im.bundle)
	return im.stageBackend(append(own, im.licenses()...), floor, runtime)
}

// stageProject archives the libraries that rest on a modular build's core, such as libllama.
func (im *importing) stageProject(ctx context.Context, core []string) ([]release.Staged, error) {
	libraries, err := im.gatherable(ctx, im.folder.Project, core)
	if err != nil || len(libraries) == 0 {
		return nil, err
	}
	own, err := im.ownCopies(ctx, libraries, nil)
	if err != nil {
		return nil, err
	}
	part := bundles.Part{Kind: bundles.KindProject, Platform: im.bundle.Platform, ABI: im.bundle.ABI}
	staged, err := im.stageWithImports(ctx, part, own, libraries, core)
	return []release.Staged{staged}, err
}

// gatherable returns those of the project's libraries whose imports can all be found. They are given in load order.
// The others, such as a Python extension, are not worth failing the import for.
func (im *importing) gatherable(ctx context.Context, project []library, provided []string) ([]library, error) {
	var kept, dropped []library
	for _, l := range project {
		if l.importsAny(dropped) {
			dropped = append(dropped, l)
			continue
		}
		_, err := im.gather(ctx, []library{l}, slices.Concat(provided, importNames(kept)), nil)
		missing, isMissing := errors.AsType[*collect.MissingError](err)
		switch {
		case isMissing:
			im.Say("warning: %s is left out, as it needs %s; --sdk names a folder or a package that has that",
				l.ImportName(), strings.Join(missing.Names, ", "))
			dropped = append(dropped, l)
		case err != nil:
			return nil, err
		default:
			kept = append(kept, l)
		}
	}
	return kept, nil
}

// ownCopies returns the libraries under the names that they are imported by, patched to load from a bundle.
func (im *importing) ownCopies(
	ctx context.Context,
	libraries []library,
	unreachable []string,
) ([]release.Input, error) {
	var inputs []release.Input
	for _, l := range libraries {
		var more []string
		if l.gpuFamily() != "" {
			more = unreachable
		}
		source, err := im.patched(ctx, l, more...)
		if err != nil {
			return nil, err
		}
		inputs = append(inputs, release.Input{Path: l.ImportName(), Role: bundles.RoleLibrary, Source: source})
	}
	return inputs, nil
}

func importNames(libraries []library) []string {
	var names []string
	for _, l := range libraries {
		names = append(names, l.ImportName())
	}
	return names
}

// cpuFloor returns the CPU features that libraries need beyond the platform's lowest level, as a requirement.
func (im *importing) cpuFloor(libraries []library) ([]bundles.Requirement, error) {
	level, err := lowestLevel(im.bundle.Platform, libraries...)
	if err != nil || level.Name == matrix.Levels(im.bundle.Platform)[0].Name {
		return nil, err
	}
	im.Say("the libraries need a CPU of level %s, and the release states that", level.Name)
	return []bundles.Requirement{{Type: bundles.RequireCPUFeatures, Names: level.Features}}, nil
}
