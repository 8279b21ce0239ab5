// Package all lists the recipes that ggmlpack brings.
package all

import (
	"github.com/ggmlpack/ggmlpack/recipes"
	"github.com/ggmlpack/ggmlpack/recipes/cpu"
	"github.com/ggmlpack/ggmlpack/recipes/metal"
	"github.com/ggmlpack/ggmlpack/recipes/vulkan"
)

// Recipes returns one recipe for each backend.
func Recipes() []recipes.Recipe {
	return []recipes.Recipe{
		cpu.Recipe{},
		vulkan.Recipe{},
		metal.Recipe{},
	}
}
