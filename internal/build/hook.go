package build

import (
	"fmt"
	"maps"
	"path/filepath"
	"slices"
	"strings"

	"github.com/ggmlpack/ggmlpack/internal/toolchains"
)

// hook returns the CMake code that runs inside ggml's unpatched project, through CMAKE_PROJECT_INCLUDE.
// It is part of the cache key, so it holds only what this job needs.
func (j *job) hook(cache string) string {
	var code strings.Builder
	code.WriteString("include_guard(GLOBAL)\n")
	for _, name := range slices.Sorted(maps.Keys(j.defines)) {
		fmt.Fprintf(&code, "add_compile_definitions(%s)\n", cmakeText(strings.TrimSuffix(name+"="+j.defines[name], "=")))
	}
	if j.compiler.ABI != toolchains.ABIMSVC {
		// ggml's assertions hold __FILE__, which must not tell where the build ran. The last match wins.
		for _, dir := range []string{cache, j.dir} {
			fmt.Fprintf(&code, "add_compile_options(%s)\n", cmakeText("$<$<COMPILE_LANGUAGE:C,CXX,HIP>:-ffile-prefix-map="+genexText(dir)+"/=>"))
		}
	}
	code.WriteString(j.module.CMake)
	perTarget := j.compiler.AdjustTarget
	if j.core != nil {
		perTarget += fmt.Sprintf(linkBuiltCore, cmakeText(filepath.ToSlash(j.corePath())))
	}
	if j.generator != nil {
		perTarget += fmt.Sprintf(useGeneratedSources, cmakeText(filepath.ToSlash(j.generator.buildDir())))
	}
	if perTarget != "" {
		fmt.Fprintf(&code, forEachTarget, j.hookedTargets(), strings.ReplaceAll(perTarget, "\n", "\n    "))
	}
	return code.String()
}

// hookedTargets never depends on which levels were asked for.
func (j *job) hookedTargets() string {
	if j.core == nil {
		return "ggml-base ggml"
	}
	return "${GGML_AVAILABLE_BACKENDS}"
}

const forEachTarget = `
function(ggmlpack_adjust)
  foreach(target IN ITEMS %s)%s
  endforeach()
endfunction()
cmake_language(DEFER DIRECTORY "${CMAKE_SOURCE_DIR}" CALL ggmlpack_adjust)
`

// linkBuiltCore swaps the ggml-base target for the very file that the bundle ships, so the core is compiled once.
const linkBuiltCore = `
get_target_property(libraries ${target} LINK_LIBRARIES)
list(REMOVE_ITEM libraries ggml-base)
set_property(TARGET ${target} PROPERTY LINK_LIBRARIES %s ${libraries})
foreach(property IN ITEMS INCLUDE_DIRECTORIES COMPILE_DEFINITIONS COMPILE_OPTIONS)
  set_property(TARGET ${target} APPEND PROPERTY ${property} "$<TARGET_PROPERTY:ggml-base,INTERFACE_${property}>")
endforeach()
`

// useGeneratedSources points the target at what another build tree generated. Its own rules for them then have no user.
const useGeneratedSources = `
foreach(property IN ITEMS SOURCES INCLUDE_DIRECTORIES)
  get_target_property(paths ${target} ${property})
  string(REPLACE "${CMAKE_BINARY_DIR}" %s paths "${paths}")
  set_property(TARGET ${target} PROPERTY ${property} "${paths}")
endforeach()
`

// cmakeText quotes text so that CMake expands nothing in it.
func cmakeText(text string) string {
	equals := "="
	for strings.Contains(text+"]", "]"+equals+"]") {
		equals += "="
	}
	return "[" + equals + "[" + text + "]" + equals + "]"
}

// genexText keeps a path whole inside a generator expression.
func genexText(path string) string {
	return strings.NewReplacer(">", "$<ANGLE-R>", ",", "$<COMMA>").Replace(filepath.ToSlash(path))
}
