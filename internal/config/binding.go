package config

import (
	"fmt"
	"slices"

	"github.com/ggmlpack/ggmlpack/internal/projects"
	"github.com/ggmlpack/ggmlpack/internal/projects/bindings"
	"github.com/ggmlpack/ggmlpack/internal/source"
)

type bindingRelease struct{ bindings.Release }

func (b *bindingRelease) UnmarshalText(text []byte) (err error) {
	b.Release, err = bindings.Parse(string(text))
	if err == nil && b.Version == "" {
		return fmt.Errorf("%q has no version; write it as in %s@1.2.3", text, b.Name)
	}
	return err
}

// ForBinding is what a starting configuration says of a binding.
type ForBinding struct {
	bindings.Release
	// Source is the key's value, and Commit the project's where that does not tell it.
	Source, Commit string
}

// CreateFor is [Create] for a binding's libraries. tree is its source, or nil if that has not been fetched.
func CreateFor(dir string, binding ForBinding, tree *source.Tree) (string, error) {
	data, err := starterFor(tree)
	if err != nil {
		return "", err
	}
	libraries := slices.Clone(binding.Libraries)
	if tree != nil {
		declared := data.Preset.Libraries
		libraries = slices.DeleteFunc(libraries, func(name string) bool { return !slices.Contains(declared, name) })
	}
	data.Preset = projects.ForLibraries(libraries)
	data.For = &binding
	return data.write(dir)
}
