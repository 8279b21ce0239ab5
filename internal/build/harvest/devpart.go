package harvest

import (
	_ "embed"
	"fmt"
	"maps"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"github.com/ggmlpack/ggmlpack/bundles"
	"github.com/ggmlpack/ggmlpack/internal/base/libnames"
	"github.com/ggmlpack/ggmlpack/internal/build/cmake"
	"github.com/ggmlpack/ggmlpack/internal/release"
	"github.com/ggmlpack/ggmlpack/internal/source"
)

// DevFiles are what a C or C++ program needs to compile and link against a bundle.
func DevFiles(spec *cmake.Spec, abi bundles.ABI) []release.Input {
	tree := spec.Source
	var inputs []release.Input
	for _, name := range tree.Files() {
		if path.Dir(name) == path.Join(tree.GGMLDir, "include") && path.Ext(name) == ".h" {
			inputs = append(inputs, SourceFile(tree, name, "include/", bundles.RoleDev))
		}
	}
	definitions := []string{"GGML_SHARED", "GGML_BACKEND_DL"}
	for _, name := range slices.Sorted(maps.Keys(abi.Defines)) {
		definitions = append(definitions, name+"="+abi.Defines[name])
	}
	var targets strings.Builder
	for _, target := range []string{"ggml-base", "ggml"} {
		library := spec.Library(target)
		link := spec.Link(target)
		if spec.Platform.OS() == "windows" {
			link = spec.Naming.Stem(target) + ".lib"
		}
		fmt.Fprintf(
			&targets,
			cmakeTarget,
			target,
			libnames.InBundle(spec.Platform, library),
			link,
			strings.Join(definitions, ";"),
		)
		if spec.Platform.OS() != "windows" && link != library {
			inputs = append(inputs, release.Input{Path: link, Role: bundles.RoleDev, Link: library})
		}
	}
	major, _, _ := strings.Cut(tree.Version, ".")
	const noCPU = "libggml-cpu.a"
	if spec.Platform.OS() == "windows" {
		inputs = append(inputs, devFile("cmake/ggml-cpu.lib", emptyArchive))
	}
	cmakeFile := strings.NewReplacer("@TARGETS@", targets.String(), "@EMPTY@", noCPU, "\r\n", "\n").Replace(cmakePackage)
	pc := pkgConfig{
		name:        "ggml",
		version:     tree.Version,
		definitions: definitions,
		libraries:   []string{spec.Naming.Stem("ggml"), spec.Naming.Stem("ggml-base")},
	}
	return append(inputs,
		pc.file(spec.Platform),
		devFile("cmake/"+noCPU, emptyArchive),
		devFile("cmake/ggml-config.cmake", cmakeFile),
		devFile("cmake/ggml-config-version.cmake", fmt.Sprintf(cmakeVersion, tree.Version, major)),
	)
}

func devFile(name, text string) release.Input {
	return release.Input{Path: name, Role: bundles.RoleDev, Data: []byte(text)}
}

// ggml's own package file is not used: it records the build machine's paths and asks for OpenMP's development files.
//
//go:embed ggml-config.cmake
var cmakePackage string

// emptyArchive is a static library without members, for every linker.
const emptyArchive = "!<arch>\n"

const cmakeTarget = `
  add_library(ggml::%[1]s SHARED IMPORTED)
  set_target_properties(ggml::%[1]s PROPERTIES
    IMPORTED_LOCATION "${GGML_BACKEND_DIR}/%[2]s"
    IMPORTED_IMPLIB "${GGML_BACKEND_DIR}/%[3]s"
    INTERFACE_INCLUDE_DIRECTORIES "${GGML_BACKEND_DIR}/include"
    INTERFACE_COMPILE_DEFINITIONS "%[4]s")`

const cmakeVersion = `set(PACKAGE_VERSION "%s")
if(PACKAGE_FIND_VERSION_MAJOR EQUAL %s AND PACKAGE_FIND_VERSION VERSION_LESS_EQUAL PACKAGE_VERSION)
  set(PACKAGE_VERSION_COMPATIBLE TRUE)
endif()
if(PACKAGE_FIND_VERSION VERSION_EQUAL PACKAGE_VERSION)
  set(PACKAGE_VERSION_EXACT TRUE)
endif()
`

// SourceFile ships one of the tree's files in a folder of the bundle.
func SourceFile(tree *source.Tree, name, folder string, role bundles.Role) release.Input {
	return release.Input{
		Path:   folder + path.Base(name),
		Role:   role,
		Source: filepath.Join(tree.Dir, filepath.FromSlash(name)),
	}
}
