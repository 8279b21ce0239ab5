package vendors

import (
	"slices"
	"strings"

	"github.com/ggmlpack/ggmlpack/internal/backends"
	"github.com/ggmlpack/ggmlpack/internal/base"
	"github.com/ggmlpack/ggmlpack/matrix"
	"github.com/ggmlpack/ggmlpack/recipes"
)

// Closure returns, from the tables alone, all the files that a library goes on to import or to open.
func Closure(name string) []string {
	names := []string{name}
	for i := 0; i < len(names); i++ {
		for _, opened := range OpenedBy(names[i]) {
			next := opened.Names[0]
			if opened.NeededWith(names) && opened.Necessity != recipes.Spare && !slices.Contains(names, next) {
				names = append(names, next)
			}
		}
		for _, next := range importsOf(names[i]) {
			if !slices.Contains(names, next) {
				names = append(names, next)
			}
		}
	}
	return names[1:]
}

func importsOf(name string) []string {
	imports, _ := joined().imports.find(name)
	return strings.Fields(imports)
}

// GatheredBy returns the backend whose runtime holds a library, or "".
// locked is set if `import` can fetch that runtime itself.
func GatheredBy(platform matrix.Platform, name string) (backend matrix.Backend, locked bool) {
	for _, recipe := range backends.Recipes() {
		profile := backends.Profile(recipe.Backend())
		for _, runtime := range profile.Catalog.Runtimes {
			if runtime.Platform == platform && base.ParseGlobs(runtime.Imports).Match(name) {
				return recipe.Backend(), true
			}
		}
		holdsIt := func(p recipes.Package) bool { return base.ParseGlobs(p.Files).Match(name) }
		if slices.ContainsFunc(profile.Vendor.Packages, holdsIt) {
			backend = recipe.Backend()
		}
	}
	return backend, false
}
