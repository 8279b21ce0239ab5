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

// Project returns the spec for the libraries and programs of a project that carries ggml. openSSL may be nil.
// It compiles a scratch copy of the core to link against, since a project may use ggml's targets in any way it likes.
func (s Setup) Project(core *Spec, history source.History, openSSL *toolchains.Set) (*Spec, error) {
	d, err := s.coreDraft(core.Tools, "project")
	if err != nil {
		return nil, err
	}
	d.commit = s.Source.Commit
	d.hidesOpenSSL = false
	d.tellHistory(history)
	// Otherwise a unity file holds the cache's path, and its object serves no other machine. CMake 4 knows this.
	d.Module.CMake += "set(CMAKE_UNITY_BUILD_RELOCATABLE ON)\n"
	if openSSL != nil {
		d.useOpenSSL(*openSSL)
	}
	for _, name := range slices.Sorted(maps.Keys(d.Config.Project.CMake)) {
		if strings.HasPrefix(name, "GGML_") || name == "BUILD_SHARED_LIBS" {
			return nil, fault.Inputf(
				"%s: project.cmake has %s, which ggml's own parts must share; move it to the top-level cmake",
				d.Config.Path, name,
			)
		}
		value := d.Config.Project.CMake[name]
		if strings.HasSuffix(name, "_FLAGS") {
			value = strings.TrimSpace(d.Options[name] + " " + value)
		}
		d.Options[name] = value
	}
	if d.Platform.OS() == "windows" && d.Compiler.ABI == toolchains.ABIGNU {
		// A large C++ file has more sections than a plain COFF object holds. Projects allow for that only under MSVC.
		d.Options["CMAKE_CXX_FLAGS"] += " -Wa,-mbig-obj"
	}
	linkFlags := d.Compiler.LinkFlags
	if d.Platform.OS() == "linux" && d.Compiler.ABI == toolchains.ABIGNU {
		// The linker does not look for the compiler's libgomp on ggml-base's behalf. The audit checks those symbols.
		linkFlags += " -Wl,--allow-shlib-undefined"
	}
	d.Options["CMAKE_EXE_LINKER_FLAGS"] = strings.TrimSpace(linkFlags + " " + d.Options["CMAKE_EXE_LINKER_FLAGS"])
	d.lastly = fmt.Sprintf(projectTargets, cmakeText(strings.Join(d.Config.Project.Targets(), ";")),
		cmakeText(strings.Join(d.Config.Project.Libraries, ";")))
	d.lastly += cpuCallsHook()
	return d.finish(), nil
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
