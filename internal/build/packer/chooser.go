package packer

import (
	"context"
	"slices"
	"strings"

	"github.com/ggmlpack/ggmlpack/bundles"
	"github.com/ggmlpack/ggmlpack/internal/build/harvest"
	"github.com/ggmlpack/ggmlpack/internal/chooser"
	"github.com/ggmlpack/ggmlpack/internal/release"
)

// withChooser puts the layer's libggml and the companion into a core, and the layer's header among the dev files.
func (s Stager) withChooser(
	ctx context.Context,
	layer *harvest.Output,
	core contents,
	dev []release.Input,
) (contents, []release.Input, error) {
	platform := core.part.Platform
	program, err := s.Plan.Go.Build(ctx, s.Packer.Parts, platform, s.Packer.Progress)
	if err != nil {
		return contents{}, nil, err
	}
	if len(program.Notices.Lacking) > 0 {
		s.Say(
			"warning: %s was not found; add it to the bundle before you publish, or build with the locked toolchain",
			strings.Join(program.Notices.Lacking, " and "),
		)
	}
	header, err := chooser.Layer.ReadFile(chooser.Header)
	if err != nil {
		return contents{}, nil, err
	}
	own, importLibraries := inputsOf(platform, layer)
	own = append(own, release.Input{Path: chooser.Program(platform), Role: bundles.RoleProgram, Source: program.Path})
	own, err = s.Packer.Sign(ctx, platform, own)
	if err != nil {
		return contents{}, nil, err
	}
	core.part.Components = slices.Concat(core.part.Components, program.Notices.Components)
	core.files = append(overlay(core.files, own), program.Notices.Inputs()...)
	dev = overlay(dev, importLibraries)
	dev = append(dev, release.Input{Path: "include/ggmlpack.h", Role: bundles.RoleDev, Data: header})
	return core, dev, nil
}
