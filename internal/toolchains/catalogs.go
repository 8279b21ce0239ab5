// Package toolchains finds or installs the compilers and SDKs that the exported package of this name and the recipes
// list.
package toolchains

import (
	"maps"
	"slices"
	"strings"

	"github.com/ggmlpack/ggmlpack/internal/backends"
	"github.com/ggmlpack/ggmlpack/internal/base"
	"github.com/ggmlpack/ggmlpack/matrix"
	"github.com/ggmlpack/ggmlpack/toolchains"
)

// catalogs lists the recipes' catalogs and then the compilers'. Of two sets with one name, the earlier counts.
func catalogs() (all []toolchains.Catalog) {
	for _, profile := range backends.Profiles() {
		all = append(all, profile.Catalog)
	}
	return append(all, toolchains.Base())
}

// declaredSets returns what each set asks the solver for. The lock holds the answer.
func declaredSets() map[string]toolchains.Set {
	sets := map[string]toolchains.Set{}
	for _, catalog := range slices.Backward(catalogs()) {
		maps.Copy(sets, catalog.Sets)
	}
	return sets
}

// specName returns the package that a specification such as "zig=0.15.2" or "zig >=0.15" names.
func specName(spec string) string { return spec[:strings.IndexAny(spec+" ", "=<>!~[ ")] }

// RuntimeSource is the locked sets that hold one release of a runtime, for libraries that were built some other way.
type RuntimeSource struct {
	Sets []string
}

// RuntimeSourceFor returns a source of one of the missing libraries, from a catalog that none of the chosen ones is in.
func RuntimeSourceFor(platform matrix.Platform, missing []string, chosen []RuntimeSource) (RuntimeSource, bool) {
	isChosen := func(runtime toolchains.Runtime) bool {
		return slices.ContainsFunc(
			chosen,
			func(source RuntimeSource) bool { return slices.Equal(source.Sets, runtime.Sets) },
		)
	}
	for _, catalog := range catalogs() {
		for _, runtime := range catalog.Runtimes {
			if runtime.Platform == platform && slices.ContainsFunc(missing, base.ParseGlobs(runtime.Imports).Match) &&
				!slices.ContainsFunc(catalog.Runtimes, isChosen) {
				return RuntimeSource{Sets: runtime.Sets}, true
			}
		}
	}
	return RuntimeSource{}, false
}
