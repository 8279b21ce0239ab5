package recipes

import (
	"fmt"
	"regexp"

	"github.com/ggmlpack/ggmlpack/internal/base"
)

var backendName = regexp.MustCompile(`^[a-z][a-z0-9]*$`)

// Register adds a backend to the matrix of this program, or replaces the recipe of a built-in one.
// Call it from an init function. The backend's name is that of its folder under ggml's src, less "ggml-".
func Register(recipe Recipe) {
	name := string(recipe.Backend())
	if !backendName.MatchString(name) {
		panic(fmt.Sprintf("recipes.Register: backend %q must be lower-case letters and digits", name))
	}
	added := base.AddedBackend{Name: name, Recipe: recipe}
	if profiled, ok := recipe.(Profiled); ok {
		profile := profiled.Profile()
		added.Family = profile.Traits.Family
		added.Aliases = profile.Aliases
	}
	base.AddedBackends = append(base.AddedBackends, added)
}
