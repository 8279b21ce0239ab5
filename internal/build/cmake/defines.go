package cmake

import (
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strings"

	"github.com/ggmlpack/ggmlpack/internal/backends"
)

// mangledDefine matches a value that does not survive add_compile_definitions: CMake drops one with #, splits lists
// and expands $<> and $(), and nvcc splits at commas and undoes backslashes.
var mangledDefine = regexp.MustCompile(`[#;,\[\]\\]|\$[<(]`)

// definesCode returns the code that gives every source the configured definitions.
func definesCode(defines map[string]string) string {
	var code, header strings.Builder
	for _, name := range slices.Sorted(maps.Keys(defines)) {
		if value := defines[name]; mangledDefine.MatchString(value) {
			// The comment keeps a final backslash from joining two lines.
			fmt.Fprintf(&header, "#define %s %s /**/\n", name, value)
		} else {
			fmt.Fprintf(&code, "add_compile_definitions(%s)\n", cmakeText(name+"="+value))
		}
	}
	if header.Len() > 0 {
		code.WriteString(includeEverywhere(header.String()))
	}
	return code.String()
}

// includeEverywhere returns the code that makes each source start with a header.
func includeEverywhere(header string) string {
	var all, notMSVC []string
	for _, language := range backends.GPULanguages() {
		all = append(all, language.Name)
		// A compiler that drives the host's takes gcc's flag even beside MSVC.
		if language.HostPrefix != "" {
			notMSVC = append(notMSVC, language.Name)
		}
	}
	return fmt.Sprintf(includeDefines, cmakeText(header), strings.Join(notMSVC, ","), strings.Join(all, ","))
}

// The copy keeps its time while its text stays the same.
const includeDefines = `file(WRITE "${CMAKE_BINARY_DIR}/defines/new" %s)
configure_file("${CMAKE_BINARY_DIR}/defines/new" "${CMAKE_BINARY_DIR}/defines/ggmlpack-defines.h" COPYONLY)
include_directories("${CMAKE_BINARY_DIR}/defines")
if(MSVC)
  add_compile_options($<$<COMPILE_LANGUAGE:C,CXX>:/FIggmlpack-defines.h> "$<$<COMPILE_LANGUAGE:%s>:SHELL:-include ggmlpack-defines.h>")
else()
  add_compile_options("$<$<COMPILE_LANGUAGE:C,CXX,%s,OBJC,OBJCXX>:SHELL:-include ggmlpack-defines.h>")
endif()
`
