package cmake

import (
	"maps"
	"slices"
	"strings"

	"github.com/ggmlpack/ggmlpack/internal/backends"
	"github.com/ggmlpack/ggmlpack/internal/base/fault"
	"github.com/ggmlpack/ggmlpack/matrix"
)

// shapeOptions make every part a module of its own that runs on any machine. A configuration cannot change them.
var shapeOptions = map[string]string{
	"BUILD_SHARED_LIBS": "ON",
	"GGML_BACKEND_DL":   "ON",
	"GGML_NATIVE":       "OFF",
	// Each tree turns on only its own backend.
	"GGML_CPU":              "OFF",
	"GGML_CPU_ALL_VARIANTS": "OFF",
}

var defaultOptions = map[string]string{
	"CMAKE_BUILD_TYPE":    "Release",
	"GGML_BUILD_TESTS":    "OFF",
	"GGML_BUILD_EXAMPLES": "OFF",
	"GGML_ALL_WARNINGS":   "OFF",
	"GGML_OPENMP":         "ON",
	// ggml would use any ccache that it finds on the machine.
	"GGML_CCACHE": "OFF",
}

// layerOptions layers the options that decide what is compiled: ours, the compiler's, the recipe's, then the user's.
func (t *Tree) layerOptions(recipe map[string]string, backend matrix.Backend) (map[string]string, error) {
	options := maps.Clone(defaultOptions)
	user := t.config.CMakeOptions(t.Platform, backend)
	switches := map[string]bool{}
	for _, profile := range backends.Profiles() {
		switches[profile.Switch] = true
		if profile.OnByDefault {
			options[profile.Switch] = "OFF"
		}
	}
	for _, layer := range []map[string]string{shapeOptions, t.Compiler.Options, recipe} {
		maps.Copy(options, layer)
	}
	maps.DeleteFunc(
		options,
		func(name, _ string) bool { return strings.HasPrefix(name, "GGML_") && !t.source.HasOption(name) },
	)
	for _, name := range slices.Sorted(maps.Keys(user)) {
		if _, fixed := shapeOptions[name]; fixed || switches[name] {
			return nil, fault.Inputf(
				"%s: ggmlpack sets the CMake option %s itself; choose with `backends`, `levels` or a selector instead",
				t.config.Path, name,
			)
		}
		options[name] = user[name]
	}
	return options, nil
}

// RecordedOptions are the options worth recording in the index: ggml's own, less any that name a place on this machine.
func (t *Tree) RecordedOptions() map[string]string {
	recorded := maps.Clone(t.Options)
	maps.DeleteFunc(recorded, func(name, value string) bool {
		telling := strings.HasPrefix(name, "GGML_") || strings.HasSuffix(name, "_ARCHITECTURES") ||
			name == "CMAKE_BUILD_TYPE"
		return !telling || strings.ContainsAny(value, `/\`) || strings.HasSuffix(name, "_TOOLCHAIN")
	})
	return recorded
}
