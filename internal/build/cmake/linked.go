package cmake

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/ggmlpack/ggmlpack/internal/backends"
	"github.com/ggmlpack/ggmlpack/matrix"
)

// Linked returns the spec for the libggml that imports the CPU module and, unless backend is the CPU, that backend's.
func (s Setup) Linked(core *Spec, backend matrix.Backend) (*Spec, error) {
	d, err := s.coreDraft(core.Tools, "linked/"+string(backend))
	if err != nil {
		return nil, err
	}
	d.LinksCore = true
	d.hooked = "ggml"
	d.Options["GGML_BACKEND_DL"] = "OFF"
	for _, linked := range slices.Compact([]matrix.Backend{matrix.CPU, backend}) {
		family := linked.Family()
		profile := backends.Profile(linked)
		symbol := cmp.Or(profile.Symbol, "ggml_backend_"+family+"_reg")
		macro := cmp.Or(profile.Macro, "GGML_USE_"+strings.ToUpper(family))
		d.lastly += fmt.Sprintf(importModule, family, symbol, macro)
	}
	return d.finish(), nil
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
set_property(TARGET ggml APPEND PROPERTY COMPILE_DEFINITIONS %[3]s)
`

// nameModule gives a module the SONAME that the linked libggml asks for. LLamaSharp opens the CPU module from one
// folder and libggml from another, and the system must see that it already has it.
func nameModule(family string) string {
	return fmt.Sprintf("\nset_property(TARGET ${target} APPEND PROPERTY LINK_OPTIONS LINKER:-soname,libggml-%s.so)\n",
		family)
}
