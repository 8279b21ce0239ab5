// Package backends is where the configuration, the builder and the audit look up what the recipes declare.
package backends

import (
	"errors"
	"slices"

	"github.com/ggmlpack/ggmlpack/internal/base"
	"github.com/ggmlpack/ggmlpack/matrix"
	"github.com/ggmlpack/ggmlpack/recipes"
	"github.com/ggmlpack/ggmlpack/recipes/all"
)

// Recipes lists the registered recipes, latest first, and then the built-in ones, even those that are replaced.
func Recipes() []recipes.Recipe {
	var added []recipes.Recipe
	for _, backend := range slices.Backward(base.AddedBackends) {
		added = append(added, backend.Recipe.(recipes.Recipe))
	}
	return append(added, all.Recipes()...)
}

func find[R recipes.Recipe](backend matrix.Backend) (none R, ok bool) {
	for _, recipe := range Recipes() {
		if found, ok := recipe.(R); ok && recipe.Backend() == backend {
			return found, true
		}
	}
	return none, false
}

// Recipe returns the recipe of one of [matrix.Backends].
func Recipe(backend matrix.Backend) recipes.Recipe {
	recipe, _ := find[recipes.Recipe](backend)
	return recipe
}

// Needs returns what a backend takes to build for a platform, or why it does not exist there.
func Needs(platform matrix.Platform, backend matrix.Backend) (recipes.Needs, error) {
	if recipe := Recipe(backend); recipe != nil {
		return recipe.Needs(platform)
	}
	return recipes.Needs{}, errors.New("no recipe builds " + string(backend))
}

// Profile returns a backend's profile, which is empty if no recipe gives one.
func Profile(backend matrix.Backend) recipes.Profile {
	if recipe, ok := find[recipes.Profiled](backend); ok {
		return recipe.Profile()
	}
	return recipes.Profile{}
}

// Profiles returns every profile, in the order of [Recipes].
func Profiles() []recipes.Profile {
	var profiles []recipes.Profile
	for _, recipe := range Recipes() {
		if profiled, ok := recipe.(recipes.Profiled); ok {
			profiles = append(profiles, profiled.Profile())
		}
	}
	return profiles
}

// Installer returns the [recipes.SDK.Installer] of a backend. A recipe that replaces a built-in one inherits it.
func Installer(platform matrix.Platform, backend matrix.Backend) string {
	for _, recipe := range Recipes() {
		if recipe.Backend() != backend {
			continue
		}
		if needs, err := recipe.Needs(platform); err == nil && needs.SDK.Installer != "" {
			return needs.SDK.Installer
		}
	}
	return ""
}
