package vendors

import (
	"path"
	"slices"
	"strings"

	"github.com/ggmlpack/ggmlpack/internal/backends"
	"github.com/ggmlpack/ggmlpack/internal/base"
	"github.com/ggmlpack/ggmlpack/matrix"
	"github.com/ggmlpack/ggmlpack/recipes"
)

// BackendOf returns the backend that a library is built for, going by the vendors' libraries that it imports, or "".
func BackendOf(imports []string) matrix.Backend {
	// A vendor's other libraries, such as its compiler's runtime, also serve builds for the CPU.
	signs := []func(recipes.Vendor, string) bool{isMainLibrary, isBLAS, isDriver}
	for _, sign := range signs {
		for _, recipe := range backends.Recipes() {
			profile := backends.Profile(recipe.Backend())
			found := slices.ContainsFunc(imports, func(name string) bool { return sign(profile.Vendor, path.Base(name)) })
			if found && accepts(profile, imports) {
				return recipe.Backend()
			}
		}
	}
	return ""
}

func isMainLibrary(vendor recipes.Vendor, name string) bool {
	return base.ParseGlobs(vendor.Versioned).Match(name)
}

func isBLAS(vendor recipes.Vendor, name string) bool {
	return strings.Contains(strings.ToLower(name), "blas") &&
		slices.ContainsFunc(vendor.Packages, func(p recipes.Package) bool { return base.ParseGlobs(p.Files).Match(name) })
}

func isDriver(vendor recipes.Vendor, name string) bool {
	return slices.ContainsFunc(
		vendor.Drivers,
		func(d recipes.Driver) bool { return base.ParseGlobs(d.Files).Match(name) },
	)
}

// accepts tells apart the recipes of one vendor, such as cuda12 and cuda13.
func accepts(profile recipes.Profile, imports []string) bool {
	if profile.Imported == nil {
		return true
	}
	_, err := profile.Imported(imports)
	return err == nil
}

// IsLocked reports whether `import` can fetch a vendor's library by itself, for a module with the given imports.
// It can if a locked runtime serves those imports, and has a wheel that the vendor's table names as the library's source.
func IsLocked(platform matrix.Platform, backend matrix.Backend, imports []string, library string) bool {
	catalog := backends.Profile(backend).Catalog
	p, _ := PackageOf(library)
	sources := strings.FieldsFunc(p.From, func(r rune) bool { return r == ' ' || r == ',' })
	for _, runtime := range catalog.Runtimes {
		served := base.ParseGlobs(runtime.Imports)
		if runtime.Platform != platform || !slices.ContainsFunc(imports, served.Match) {
			continue
		}
		if served.Match(library) {
			return true
		}
		for _, set := range runtime.Sets {
			for _, wheel := range catalog.Sets[set].Wheels {
				if name, _, _ := strings.Cut(wheel, "="); slices.Contains(sources, name) {
					return true
				}
			}
		}
	}
	return false
}
