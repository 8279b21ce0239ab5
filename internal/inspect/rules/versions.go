package rules

import (
	"path"
	"regexp"
	"slices"
	"strings"

	"github.com/ggmlpack/ggmlpack/internal/inspect/inventory"
)

var ggmlVersioned = regexp.MustCompile(`^libggml(?:-[a-z0-9_-]+)?\.(?:so\.([0-9.]+)|([0-9.]+)\.dylib)$`)

// ggmlVersion returns the version in a name such as libggml-base.so.0.9.4, or "".
func ggmlVersion(name string) string {
	if match := ggmlVersioned.FindStringSubmatch(path.Base(name)); match != nil {
		return match[1] + match[2]
	}
	return ""
}

// ggmlVersionsOf returns all that a file says of the ggml that it is part of or was linked against, the
// most exact first.
func ggmlVersionsOf(file *inventory.File) []string {
	versions := []string{file.GGMLVersion, ggmlVersion(file.Name()), ggmlVersion(file.Binary.File.Name)}
	for _, imported := range file.Binary.File.Imports {
		versions = append(versions, ggmlVersion(imported.Name))
	}
	return slices.DeleteFunc(versions, func(version string) bool { return version == "" })
}

// agree reports whether two versions are the same as far as both go.
func agree(a, b string) bool {
	return strings.HasPrefix(a+".", b+".") || strings.HasPrefix(b+".", a+".")
}

func checkGGMLVersions(s subject, out *findings) {
	for _, folder := range byFolder(s.files.binaries) {
		// ggml-base comes first, as every other file is built against it.
		var first, rest []*inventory.File
		for _, file := range folder {
			if stem(file.Name()) == "ggml-base" {
				first = append(first, file)
			} else {
				rest = append(rest, file)
			}
		}
		var want, source string
		for _, file := range append(first, rest...) {
			versions := ggmlVersionsOf(file)
			// A core with a product's prefix is meant to lie beside another ggml.
			if name := ggmlName(file.Name()); len(versions) == 0 || name != "" && name != stem(file.Name()) {
				continue
			}
			if want == "" || agree(want, versions[0]) && len(versions[0]) > len(want) {
				want = versions[0]
				source = file.Name() + " beside it is of"
			}
			if i := slices.IndexFunc(versions, func(version string) bool { return !agree(version, want) }); i >= 0 {
				out.flag(RuleMixedGGML, file.Path, versions[i],
					"%s is of ggml %s, but %s ggml %s. Their structures differ; ship the files of one build only.",
					file.Path, versions[i], source, want)
			}
		}
	}
}
