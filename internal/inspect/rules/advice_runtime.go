package rules

import (
	"fmt"
	"path"
	"slices"
	"strings"

	"github.com/ggmlpack/ggmlpack/internal/backends/vendors"
	"github.com/ggmlpack/ggmlpack/internal/inspect/needs"
	"github.com/ggmlpack/ggmlpack/matrix"
)

// runtimeAdvice names what a missing vendor library would need in turn, so that nobody learns the list one
// run at a time.
func (c *contents) runtimeAdvice(l loadedLibrary, missing string) string {
	missing = path.Base(missing)
	var text string
	if rest := slices.DeleteFunc(vendors.Closure(missing), c.holds); len(rest) > 0 {
		text = " It needs these in turn, which are missing too: " + strings.Join(rest, ", ") + "."
	}
	platforms := matrix.Platforms()
	i := slices.IndexFunc(platforms, func(p matrix.Platform) bool {
		return needs.SystemOf(p) == l.process.System && p.Arch() == l.File.Arch
	})
	if i < 0 || c.inRelease(l.file) {
		return text
	}
	switch backend, locked := vendors.GatheredBy(platforms[i], missing); {
	case locked:
		text += fmt.Sprintf(" `ggmlpack import FOLDER --cell %s/%s` gathers the whole runtime.", platforms[i], backend)
	case backend != "":
		text += fmt.Sprintf(" `ggmlpack import FOLDER --cell %s/%s --sdk SDK` gathers the whole runtime.",
			platforms[i], backend)
	}
	return text
}
