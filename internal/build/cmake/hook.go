package cmake

import (
	"fmt"
	"path/filepath"
	"strings"

	"github.com/ggmlpack/ggmlpack/internal/backends"
	"github.com/ggmlpack/ggmlpack/internal/config"
	"github.com/ggmlpack/ggmlpack/internal/toolchains"
)

// makeHook returns the CMake code that runs inside ggml's unpatched project, through CMAKE_PROJECT_INCLUDE.
// It is part of the cache key, so it holds only what this tree needs.
func (d *draft) makeHook() string {
	var code strings.Builder
	code.WriteString("include_guard(GLOBAL)\n")
	code.WriteString(definesCode(d.Config.Defines))
	for file := range strings.SplitSeq(d.Options["CMAKE_PROJECT_INCLUDE"], ";") {
		if file != "" {
			fmt.Fprintf(&code, "include(%s)\n", cmakeText(file))
		}
	}
	if d.Compiler.ABI != toolchains.ABIMSVC {
		// The last match wins.
		code.WriteString(hideFolder(d.cache, d.Module.Options))
		code.WriteString(hideFolder(string(d.Folder), d.Module.Options))
	}
	code.WriteString(d.symbolsCode())
	if d.hidesOpenSSL {
		code.WriteString(emptyOpenSSL())
	}
	code.WriteString(d.Compiler.Prelude)
	code.WriteString(d.Module.CMake)
	if d.Naming.prefix != "" {
		// gcc's unique symbols are one to a process, whichever library they are in.
		code.WriteString("add_compile_options($<$<COMPILE_LANG_AND_ID:CXX,GNU>:-fno-gnu-unique>)\n")
	}
	if perTarget := d.perTargetCode(); perTarget != "" {
		fmt.Fprintf(&code, forEachTarget, d.hooked, strings.ReplaceAll(perTarget, "\n", "\n    "))
	}
	if d.lastly != "" {
		fmt.Fprintf(&code, runLastly, strings.ReplaceAll(d.lastly, "\n", "\n  "))
	}
	return code.String()
}

// perTargetCode adjusts ${target}, once ggml has declared it.
func (d *draft) perTargetCode() string {
	quoted := func(path string) string { return cmakeText(filepath.ToSlash(path)) }
	code := d.Compiler.AdjustTarget + d.eachTarget
	if d.LinksCore {
		code += fmt.Sprintf(linkBuiltCore, quoted(d.Folder.core(d.Compiler)))
	}
	if len(d.Module.Runtime) > 0 {
		code += fmt.Sprintf("include(%s)\n", quoted(d.Folder.forcedImports()))
	}
	if d.Generator != nil {
		code += fmt.Sprintf(useGeneratedSources, quoted(d.Generator.Folder.Build()))
	}
	return code
}

// hideFolder keeps dir out of __FILE__, which ggml's assertions hold. options are the recipe's.
func hideFolder(dir string, options map[string]string) string {
	option := func(languages, prefix string) string {
		flag := "$<$<COMPILE_LANGUAGE:" + languages + ">:" + prefix + "-ffile-prefix-map=" + genexText(dir) + "/=>"
		return "add_compile_options(" + cmakeText(flag) + ")\n"
	}
	direct := []string{"C", "CXX"}
	var passedOn strings.Builder
	for _, language := range backends.GPULanguages() {
		switch {
		case language.HostPrefix == "":
			direct = append(direct, language.Name)
		// Such a compiler splits what it passes on at commas and spaces.
		case options["CMAKE_"+language.Name+"_COMPILER"] != "" && !strings.ContainsAny(dir, ", "):
			passedOn.WriteString(option(language.Name, language.HostPrefix))
		}
	}
	return option(strings.Join(direct, ","), "") + passedOn.String()
}

// symbolsCode decides how much a link keeps. Function names need no compile flag, and lines hold no flag of a level's.
func (d *draft) symbolsCode() string {
	switch {
	case d.Compiler.Objcopy == "":
		return ""
	case d.Config.Symbols == config.LineSymbols:
		return `add_compile_options("$<$<COMPILE_LANGUAGE:C,CXX>:-g1;-gno-record-gcc-switches>")` + "\n"
	default:
		return "add_link_options(LINKER:--strip-debug)\n"
	}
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
