package build

import (
	"slices"

	"github.com/ggmlpack/ggmlpack/bundles"
	"github.com/ggmlpack/ggmlpack/internal/build/cmake"
	"github.com/ggmlpack/ggmlpack/internal/release"
	"github.com/ggmlpack/ggmlpack/matrix"
)

// Linked mode serves programs that never load backends. The modules are the very same files: only libggml's two
// sources are compiled again, for each backend, so that libggml imports the modules and registers them itself.

func (b *Builder) links(platform matrix.Platform) bool {
	return b.config.Linked && platform.OS() != "darwin"
}

// linkedLevel is a level's module under the one name that the linked libggml imports.
func linkedLevel(part bundles.Part, inputs []release.Input) (bundles.Part, []release.Input) {
	part.Variant = bundles.Linked
	inputs = slices.Clone(inputs)
	for i, input := range inputs {
		if input.Role == bundles.RoleModule {
			inputs[i].Path = cmake.BinaryPath(part.Platform, cmake.ModuleName(part.Platform, "ggml-cpu"))
		}
	}
	return part, inputs
}

// overlay is the core's files with another libggml in place of the usual one.
func overlay(core, others []release.Input) []release.Input {
	inputs := slices.Clone(core)
	for _, input := range others {
		if i := slices.IndexFunc(inputs, func(other release.Input) bool { return other.Path == input.Path }); i >= 0 {
			inputs[i] = input
		} else {
			inputs = append(inputs, input)
		}
	}
	return inputs
}
