package build

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/ggmlpack/ggmlpack/bundles"
	"github.com/ggmlpack/ggmlpack/internal/release"
	"github.com/ggmlpack/ggmlpack/matrix"
)

// Linked mode serves programs that never load backends. The modules are the very same files: only libggml's two
// sources are compiled again, for each backend, so that libggml imports the modules and registers them itself.

func (b *Builder) links(platform matrix.Platform) bool {
	return b.config.Linked && platform.OS() != "darwin"
}

// linkedJob builds the libggml that imports the CPU module and, unless backend is the CPU, that backend's.
func linkedJob(core *job, backend matrix.Backend) *job {
	j := core.sibling("linked/" + string(backend))
	j.core, j.hooked = core.units[0], "ggml"
	j.options["GGML_BACKEND_DL"] = "OFF"
	for _, family := range slices.Compact([]string{"cpu", backend.Family()}) {
		// ggml's HIP module is its CUDA one under another file name.
		name := cmp.Or(map[string]string{"hip": "cuda"}[family], family)
		entry := "ggml_backend_" + cmp.Or(map[string]string{"vulkan": "vk"}[name], name) + "_reg"
		j.lastly += fmt.Sprintf(importModule, family, entry, strings.ToUpper(name))
	}
	j.units = []*unit{newUnit(bundles.Part{Kind: bundles.KindCore, Platform: core.platform, Backend: backend, Variant: bundles.Linked}, "ggml")}
	return j
}

// importModule links to a stub of the module's name, so that one libggml serves every CPU level.
const importModule = `
file(CONFIGURE OUTPUT "${CMAKE_BINARY_DIR}/stubs/%[1]s.c" CONTENT "void %[2]s(void) {}")
add_library(stub-%[1]s SHARED "${CMAKE_BINARY_DIR}/stubs/%[1]s.c")
set_target_properties(stub-%[1]s PROPERTIES OUTPUT_NAME ggml-%[1]s WINDOWS_EXPORT_ALL_SYMBOLS ON C_VISIBILITY_PRESET default)
if(WIN32)
  set_property(TARGET stub-%[1]s PROPERTY PREFIX "")
endif()
set_property(TARGET ggml APPEND PROPERTY LINK_LIBRARIES stub-%[1]s)
set_property(TARGET ggml APPEND PROPERTY COMPILE_DEFINITIONS GGML_USE_%[3]s)
`

// nameModule gives a module the SONAME that the linked libggml asks for. LLamaSharp opens the CPU module from one
// folder and libggml from another, and the system must see that it already has it.
func nameModule(family string) string {
	return fmt.Sprintf("\nset_property(TARGET ${target} APPEND PROPERTY LINK_OPTIONS LINKER:-soname,libggml-%s.so)\n", family)
}

// linkedLevel is a level's module under the one name that the linked libggml imports.
func linkedLevel(part bundles.Part, inputs []release.Input) (bundles.Part, []release.Input) {
	part.Variant, inputs = bundles.Linked, slices.Clone(inputs)
	for i, input := range inputs {
		if input.Role == bundles.RoleModule {
			inputs[i].Path = binaryPath(part.Platform, moduleName(part.Platform, "ggml-cpu"))
		}
	}
	return part, inputs
}

// linkedCore is the core's files with the linked libggml in place of the usual one.
func linkedCore(core, linked []release.Input) []release.Input {
	inputs := slices.Clone(core)
	for _, input := range linked {
		if i := slices.IndexFunc(inputs, func(other release.Input) bool { return other.Path == input.Path }); i >= 0 {
			inputs[i] = input
		} else {
			inputs = append(inputs, input)
		}
	}
	return inputs
}
