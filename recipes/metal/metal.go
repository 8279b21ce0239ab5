// Package metal is the recipe for ggml's Metal backend, which needs only macOS's own frameworks.
package metal

import (
	"errors"
	"time"

	"github.com/ggmlpack/ggmlpack/bundles"
	"github.com/ggmlpack/ggmlpack/matrix"
	"github.com/ggmlpack/ggmlpack/recipes"
)

// Recipe builds the metal module.
type Recipe struct{}

// Backend implements recipes.Recipe.
func (Recipe) Backend() matrix.Backend { return matrix.Metal }

// Needs implements recipes.Recipe. Only Xcode has the frameworks, so a Mac must build it.
func (Recipe) Needs(platform matrix.Platform) (recipes.Needs, error) {
	if platform.OS() != "darwin" {
		return recipes.Needs{}, errors.New("only macOS has Metal")
	}
	return recipes.Needs{NativeOnly: true, Cost: time.Minute, MemoryPerJob: 1 << 30}, nil
}

// Module implements recipes.Recipe.
func (Recipe) Module(recipes.Target) (recipes.Module, error) {
	// Embedded shaders are found wherever the module is moved. A separate library is looked for beside the executable.
	return recipes.Module{Options: map[string]string{"GGML_METAL": "ON", "GGML_METAL_EMBED_LIBRARY": "ON"}}, nil
}

// Profile implements recipes.Profiled.
func (Recipe) Profile() recipes.Profile {
	return recipes.Profile{
		Traits:      bundles.Traits{Driver: "metal", Priority: 300, Registry: "MTL"},
		Switch:      "GGML_METAL",
		OnByDefault: true,
	}
}
