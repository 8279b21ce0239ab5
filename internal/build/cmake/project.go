package cmake

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/ggmlpack/ggmlpack/internal/base/fault"
	"github.com/ggmlpack/ggmlpack/internal/source"
	"github.com/ggmlpack/ggmlpack/internal/toolchains"
)

// ForProject returns the tree for the libraries and programs of a project that carries ggml.
// It compiles a scratch copy of the core to link against, since a project may use ggml's targets in any way it likes.
func ForProject(core *Tree, history source.History) (*Tree, error) {
	t := core.sibling("project")
	t.IsProject = true
	t.commit = core.commit
	t.tellHistory(history)
	for _, name := range slices.Sorted(maps.Keys(t.config.Project.CMake)) {
		if strings.HasPrefix(name, "GGML_") || name == "BUILD_SHARED_LIBS" {
			return nil, fault.Inputf(
				"%s: project.cmake has %s, which ggml's own parts must share; move it to the top-level cmake",
				t.config.Path, name,
			)
		}
		value := t.config.Project.CMake[name]
		if strings.HasSuffix(name, "_FLAGS") {
			value = strings.TrimSpace(t.Options[name] + " " + value)
		}
		t.Options[name] = value
	}
	if t.Platform.OS() == "windows" && t.Compiler.ABI == toolchains.ABIGNU {
		// A large C++ file has more sections than a plain COFF object holds. Projects allow for that only under MSVC.
		t.Options["CMAKE_CXX_FLAGS"] += " -Wa,-mbig-obj"
	}
	linkFlags := t.Compiler.LinkFlags
	if t.Platform.OS() == "linux" && t.Compiler.ABI == toolchains.ABIGNU {
		// The linker does not look for the compiler's libgomp on ggml-base's behalf. The audit checks those symbols.
		linkFlags += " -Wl,--allow-shlib-undefined"
	}
	t.Options["CMAKE_EXE_LINKER_FLAGS"] = strings.TrimSpace(linkFlags + " " + t.Options["CMAKE_EXE_LINKER_FLAGS"])
	t.lastly = fmt.Sprintf(projectTargets, cmakeText(strings.Join(t.config.Project.Targets(), ";")),
		cmakeText(strings.Join(t.config.Project.Libraries, ";")))
	t.lastly += cpuCallsHook()
	return t, nil
}

// projectTargets checks the chosen targets, gathers their files in one folder and writes down their names and
// the definitions that their users need.
const projectTargets = `
set(targets %s)
set(libraries %s)
foreach(target IN LISTS targets)
  if(NOT TARGET ${target})
    message(FATAL_ERROR "The project has no target named ${target}; correct it under project in ggmlpack.yaml, or set the option that adds it under cmake")
  endif()
  get_target_property(type ${target} TYPE)
  if(target IN_LIST libraries AND NOT type STREQUAL "SHARED_LIBRARY")
    message(FATAL_ERROR "${target} is a ${type}, not a shared library; set the project's option for shared libraries under cmake in ggmlpack.yaml")
  endif()
  if(WIN32)
    set_property(TARGET ${target} PROPERTY PREFIX "")
  endif()
  foreach(kind IN ITEMS RUNTIME LIBRARY ARCHIVE)
    set_property(TARGET ${target} PROPERTY ${kind}_OUTPUT_DIRECTORY "${CMAKE_BINARY_DIR}/bin")
  endforeach()
  file(GENERATE OUTPUT "${CMAKE_BINARY_DIR}/ggmlpack/${target}" CONTENT "$<TARGET_FILE_NAME:${target}>")
  get_property(definitions TARGET ${target} PROPERTY INTERFACE_COMPILE_DEFINITIONS)
  file(WRITE "${CMAKE_BINARY_DIR}/ggmlpack/${target}.definitions" "${definitions}")
endforeach()
`
