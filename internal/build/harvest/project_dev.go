package harvest

import (
	"cmp"
	"fmt"
	"path"
	"strings"

	"github.com/ggmlpack/ggmlpack/bundles"
	"github.com/ggmlpack/ggmlpack/internal/base/libnames"
	"github.com/ggmlpack/ggmlpack/internal/release"
	"github.com/ggmlpack/ggmlpack/internal/toolchains"
	"github.com/ggmlpack/ggmlpack/matrix"
)

// ProjectDevFiles are a CMake package and a pkg-config file for each configured library,
// and each library's name without its version, which
// linkers and yzma look for.
func ProjectDevFiles(platform matrix.Platform, out *Output, binaries []release.Input, version string) []release.Input {
	var inputs []release.Input
	for _, binary := range binaries {
		_, isCompilers := toolchains.RuntimeOf(binary.Path)
		unversioned, isVersioned := libnames.Unversioned(binary.Path)
		if !isCompilers && binary.Role == bundles.RoleLibrary && isVersioned {
			inputs = append(inputs, release.Input{Path: unversioned, Role: bundles.RoleDev, Link: binary.Path})
		}
	}
	var targets strings.Builder
	for _, library := range out.Libraries {
		stem := strings.TrimSuffix(library.File, path.Ext(library.File))
		fmt.Fprintf(&targets, projectTarget, library.Target, libnames.InBundle(platform, library.File), stem+".lib",
			strings.Join(library.Definitions, ";"))
	}
	major, _, _ := strings.Cut(version, ".")
	for _, library := range out.Libraries {
		pc := pkgConfig{
			name:        library.Target,
			version:     cmp.Or(version, "0"),
			requires:    "ggml",
			definitions: library.Definitions,
			libraries:   []string{linkName(library.File)},
		}
		inputs = append(inputs, pc.file(platform))
		stem := "cmake/" + strings.ToLower(library.Target)
		inputs = append(inputs, devFile(stem+"-config.cmake", projectPackage+targets.String()))
		if major != "" && strings.Trim(major, "0123456789") == "" {
			inputs = append(inputs, devFile(stem+"-config-version.cmake", fmt.Sprintf(cmakeVersion, version, major)))
		}
	}
	return inputs
}

// The project's own package file is not used: it expects an installed layout, and ggml's own package.
const projectPackage = `# Defines a target for each of the project's libraries, as NAME and as NAME::NAME.
include("${CMAKE_CURRENT_LIST_DIR}/ggml-config.cmake")
`

const projectTarget = `if(NOT TARGET %[1]s)
  add_library(%[1]s SHARED IMPORTED)
  add_library(%[1]s::%[1]s ALIAS %[1]s)
  set_target_properties(%[1]s PROPERTIES
    IMPORTED_LOCATION "${GGML_BACKEND_DIR}/%[2]s"
    IMPORTED_IMPLIB "${GGML_BACKEND_DIR}/%[3]s"
    INTERFACE_LINK_LIBRARIES ggml::ggml
    INTERFACE_COMPILE_DEFINITIONS "%[4]s")
endif()
`
