package cmake

import (
	"fmt"
	"path/filepath"
	"strings"

	"github.com/ggmlpack/ggmlpack/internal/toolchains"
)

// hook returns the CMake code that runs inside ggml's unpatched project, through CMAKE_PROJECT_INCLUDE.
// It is part of the cache key, so it holds only what this tree needs.
func (t *Tree) hook() string {
	var code strings.Builder
	code.WriteString("include_guard(GLOBAL)\n" + t.defines())
	for file := range strings.FieldsFuncSeq(t.Options["CMAKE_PROJECT_INCLUDE"], func(r rune) bool { return r == ';' }) {
		fmt.Fprintf(&code, "include(%s)\n", cmakeText(file))
	}
	if t.Compiler.ABI != toolchains.ABIMSVC {
		// ggml's assertions hold __FILE__, which must not tell where the build ran. The last match wins.
		for _, dir := range []string{t.cache, t.Dir} {
			fmt.Fprintf(&code, "add_compile_options(%s)\n",
				cmakeText("$<$<COMPILE_LANGUAGE:C,CXX,HIP>:-ffile-prefix-map="+genexText(dir)+"/=>"))
			// nvcc splits what it passes on at commas and spaces.
			if t.Module.Options["CMAKE_CUDA_COMPILER"] != "" && !strings.ContainsAny(dir, ", ") {
				fmt.Fprintf(&code, "add_compile_options(%s)\n",
					cmakeText("$<$<COMPILE_LANGUAGE:CUDA>:-Xcompiler=-ffile-prefix-map="+genexText(dir)+"/=>"))
			}
		}
	}
	code.WriteString(t.symbolsHook() + t.emptyOpenSSL() + t.Compiler.Prelude + t.Module.CMake)
	perTarget := t.Compiler.AdjustTarget + t.eachTarget
	if t.Core != nil {
		perTarget += fmt.Sprintf(linkBuiltCore, cmakeText(filepath.ToSlash(t.corePath())))
	}
	if len(t.Module.Runtime) > 0 {
		perTarget += fmt.Sprintf("include(%s)\n", cmakeText(filepath.ToSlash(t.runtimeLinksPath())))
	}
	if t.Generator != nil {
		perTarget += fmt.Sprintf(useGeneratedSources, cmakeText(filepath.ToSlash(t.Generator.buildDir())))
	}
	if t.Naming.prefix != "" {
		// gcc's unique symbols are one to a process, whichever library they are in.
		code.WriteString("add_compile_options($<$<COMPILE_LANG_AND_ID:CXX,GNU>:-fno-gnu-unique>)\n")
	}
	if perTarget != "" {
		fmt.Fprintf(&code, forEachTarget, t.hooked, strings.ReplaceAll(perTarget, "\n", "\n    "))
	}
	if t.lastly != "" {
		fmt.Fprintf(&code, runLastly, strings.ReplaceAll(t.lastly, "\n", "\n  "))
	}
	return code.String()
}

const runLastly = `
function(ggmlpack_finish)%s
endfunction()
cmake_language(DEFER DIRECTORY "${CMAKE_SOURCE_DIR}" CALL ggmlpack_finish)
`

// gatherOutputs undoes a project's own choice of output folders.
const gatherOutputs = `
foreach(kind IN ITEMS RUNTIME LIBRARY ARCHIVE)
  set_property(TARGET ${target} PROPERTY ${kind}_OUTPUT_DIRECTORY "${CMAKE_BINARY_DIR}/bin")
endforeach()
`

// privateName renames a library. On Linux it also versions the symbols by that name, so that a program
// can link to two such libraries and each module still calls its own.
const privateName = `
set_property(TARGET ${target} PROPERTY OUTPUT_NAME %s${target})
if(CMAKE_SYSTEM_NAME STREQUAL "Linux" AND CMAKE_C_COMPILER_ID STREQUAL "GNU")
  set_property(TARGET ${target} APPEND PROPERTY LINK_OPTIONS LINKER:--default-symver)
endif()
`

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
