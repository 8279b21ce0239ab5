package build

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/ggmlpack/ggmlpack/bundles"
	"github.com/ggmlpack/ggmlpack/internal/build/cmake"
	"github.com/ggmlpack/ggmlpack/internal/build/companion"
	"github.com/ggmlpack/ggmlpack/internal/chooser"
	"github.com/ggmlpack/ggmlpack/internal/release"
)

// With the chooser, libggml is compiled a second time, with the layer in it. That file and the companion program go
// into the core's part, so every way of publishing carries them.

// kindChooser marks that compile. No part of this kind reaches a release.
const kindChooser bundles.Kind = "chooser"

func (b *Builder) planChooser(ctx context.Context, p *plan, coreTree *cmake.Tree, core *partBuild) error {
	if !b.config.Chooser {
		return nil
	}
	if core.part.Platform.OS() == "android" {
		b.sayOnce("%s gets no chooser: Go cannot load libraries there without cgo", core.part.Platform)
		return nil
	}
	tree, err := cmake.ForChooser(coreTree)
	if err == nil && b.golang == nil {
		b.golang, err = companion.FindGo(ctx, b.lock, b.cache, b.system)
	}
	if err != nil {
		return err
	}
	core.chooser = &partBuild{
		part:    bundles.Part{ID: tree.Name, Kind: kindChooser, Platform: tree.Platform},
		targets: []string{"ggml"},
	}
	p.jobs = append(p.jobs, newJob(tree, core, core.chooser))
	return nil
}

// addChooser turns the files of a core and of its dev part into those with the chooser.
func (b *Builder) addChooser(
	ctx context.Context,
	layer *partBuild,
	core *bundles.Part,
	files, dev []release.Input,
) (_, _ []release.Input, err error) {
	if layer == nil {
		return files, dev, nil
	}
	if layer.err != nil {
		return nil, nil, fmt.Errorf("%s failed", layer.part.ID)
	}
	program, err := b.golang.Build(ctx, b.parts, core.Platform, b.progress)
	if err != nil {
		return nil, nil, err
	}
	if len(program.Notices.Lacking) > 0 {
		b.sayOnce(
			"warning: %s was not found; add it to the bundle before you publish, or build with the locked toolchain",
			strings.Join(program.Notices.Lacking, " and "),
		)
	}
	header, err := chooser.Layer.ReadFile(chooser.Header)
	if err != nil {
		return nil, nil, err
	}
	own, importLibraries := layer.compiledInputs()
	own, err = b.packer.Sign(ctx, core.Platform,
		append(own, release.Input{Path: chooser.Program(core.Platform), Role: bundles.RoleProgram, Source: program.Path}))
	core.Components = slices.Concat(core.Components, program.Notices.Components)
	dev = append(overlay(dev, importLibraries),
		release.Input{Path: "include/ggmlpack.h", Role: bundles.RoleDev, Data: header})
	return append(overlay(files, own), program.Notices.Inputs()...), dev, err
}
