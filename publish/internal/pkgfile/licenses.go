package pkgfile

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/ggmlpack/ggmlpack/bundles"
	"github.com/ggmlpack/ggmlpack/internal/release"
)

// Licenses returns the text that says under which licences the named package's parts are, and which of its files hold
// those.
func Licenses(name string, index *bundles.Index, parts []bundles.Part, files []bundles.File) []byte {
	var lines []string
	for _, part := range parts {
		if !part.Kind.IsVendors() {
			lines = append(lines, release.GGMLName(index.GGML.Version)+": MIT")
		}
		for _, c := range part.Components {
			lines = append(lines, fmt.Sprintf("%s %s: %s", c.Name, c.Version, cmp.Or(c.License, "its vendor's terms")))
		}
	}
	for _, file := range files {
		if file.Role == bundles.RoleLicense {
			lines = append(lines, "see "+file.Path)
		}
	}
	slices.Sort(lines)
	return fmt.Appendf(
		nil,
		"The files of %s are under their makers' licences, whose texts are copied with them:\n\n%s\n",
		name,
		strings.Join(slices.Compact(lines), "\n"),
	)
}
