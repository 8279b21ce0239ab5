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
func (d *draft) layerOptions(recipe map[string]string, backend matrix.Backend) (map[string]string, error) {
	options := maps.Clone(defaultOptions)
	user := d.Config.CMakeOptions(d.Platform, backend)
	switches := map[string]bool{}
	for _, profile := range backends.Profiles() {
		switches[profile.Switch] = true
		if profile.OnByDefault {
			options[profile.Switch] = "OFF"
		}
	}
	for _, layer := range []map[string]string{shapeOptions, d.Compiler.Options, recipe} {
		maps.Copy(options, layer)
	}
	undeclared := func(name, _ string) bool { return strings.HasPrefix(name, "GGML_") && !d.Source.HasOption(name) }
	maps.DeleteFunc(options, undeclared)
	for _, name := range slices.Sorted(maps.Keys(user)) {
		if _, fixed := shapeOptions[name]; fixed || switches[name] {
			return nil, fault.Inputf(
				"%s: ggmlpack sets the CMake option %s itself; choose with `backends`, `levels` or a selector instead",
				d.Config.Path, name,
			)
		}
		options[name] = user[name]
	}
	return options, nil
}

// RecordedOptions are the options that the index records: ggml's own, less any that name a place on this machine.
func (s *Spec) RecordedOptions() map[string]string {
	recorded := map[string]string{}
	for name, value := range s.Options {
		wanted := strings.HasPrefix(name, "GGML_") || strings.HasSuffix(name, "_ARCHITECTURES") ||
			name == "CMAKE_BUILD_TYPE"
		namesPlace := strings.ContainsAny(value, `/\`) || strings.HasSuffix(name, "_TOOLCHAIN")
		if wanted && !namesPlace {
			recorded[name] = value
		}
	}
	return recorded
}
