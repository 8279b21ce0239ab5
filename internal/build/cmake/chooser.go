package cmake

import (
	"fmt"
	"io/fs"
	"path"
	"regexp"
	"strings"

	"github.com/ggmlpack/ggmlpack/bundles"
	"github.com/ggmlpack/ggmlpack/internal/base/libnames"
	"github.com/ggmlpack/ggmlpack/internal/chooser"
	"github.com/ggmlpack/ggmlpack/matrix"
)

// Chooser returns the spec for the libggml that holds the chooser's layer. It links to the core as a module does,
// so neither the core's key nor any module's depends on it.
func (s Setup) Chooser(core *Spec) (*Spec, error) {
	d, err := s.coreDraft(core.Tools, "chooser")
	if err != nil {
		return nil, err
	}
	d.LinksCore = true
	d.hooked = "ggml"
	d.lastly, err = layerCode(d.Platform)
	if err != nil {
		return nil, err
	}
	return d.finish(), nil
}

// layerCode returns the CMake code that writes the layer's files and adds them to libggml.
func layerCode(platform matrix.Platform) (string, error) {
	var code strings.Builder
	code.WriteString(writeLayerFile("platform.h", platformHeader(platform)))
	files, err := fs.Glob(chooser.Layer, "layer/*")
	if err != nil {
		return "", err
	}
	var renames []string
	for _, name := range files {
		text, err := chooser.Layer.ReadFile(name)
		if err != nil {
			return "", err
		}
		code.WriteString(writeLayerFile(path.Base(name), string(text)))
		if path.Base(name) == "stock.h" {
			for _, match := range stockFunction.FindAllStringSubmatch(string(text), -1) {
				renames = append(renames, match[1]+"=stock_"+match[1])
			}
		}
	}
	fmt.Fprintf(&code, addLayer, strings.Join(renames, " "))
	return code.String(), nil
}

func platformHeader(platform matrix.Platform) string {
	var levels []string
	for _, level := range matrix.Levels(platform) {
		module := libnames.Module(platform, libnames.LevelTarget(platform, level.Name))
		levels = append(levels, fmt.Sprintf("{%q, %q}", level.Name, module))
	}
	return fmt.Sprintf("#define GGMLPACK_INDEX %q\n#define GGMLPACK_COMPANION %q\n#define GGMLPACK_LEVELS %s\n",
		bundles.InstalledFile, chooser.Program(platform), strings.Join(levels, ", "))
}

var stockFunction = regexp.MustCompile(`\bstock_(\w+)\(`)

// writeLayerFile puts the text into the hook, and so into the cache key. The copy keeps its time while its
// text stays the same.
func writeLayerFile(name, text string) string {
	return fmt.Sprintf(`
file(WRITE "${CMAKE_BINARY_DIR}/chooser/new" %s)
configure_file("${CMAKE_BINARY_DIR}/chooser/new" "${CMAKE_BINARY_DIR}/chooser/%s" COPYONLY)
list(APPEND layer "${CMAKE_BINARY_DIR}/chooser/%[2]s")`, cmakeText(strings.ReplaceAll(text, "\r\n", "\n")), name)
}

const addLayer = `
get_target_property(registry ggml SOURCES)
list(FILTER registry INCLUDE REGEX "ggml-backend-reg[.]cpp$")
if(NOT registry)
  message(FATAL_ERROR "This ggml has no ggml-backend-reg.cpp, which the chooser builds on; set chooser: false in ggmlpack.yaml")
endif()
get_target_property(folder ggml SOURCE_DIR)
get_filename_component(registry "${registry}" ABSOLUTE BASE_DIR "${folder}")
set_property(SOURCE "${registry}" TARGET_DIRECTORY ggml APPEND PROPERTY COMPILE_DEFINITIONS %s)
set_property(TARGET ggml APPEND PROPERTY SOURCES ${layer})
set_target_properties(ggml PROPERTIES CXX_VISIBILITY_PRESET hidden VISIBILITY_INLINES_HIDDEN ON)
`
