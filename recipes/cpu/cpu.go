// Package cpu is the recipe for ggml's CPU backend, which is built once for each level.
package cpu

import (
	"time"

	"github.com/ggmlpack/ggmlpack/matrix"
	"github.com/ggmlpack/ggmlpack/recipes"
)

// Recipe builds the CPU levels.
type Recipe struct{}

// Backend implements recipes.Recipe.
func (Recipe) Backend() matrix.Backend { return matrix.CPU }

// Needs implements recipes.Recipe. The cost is that of one level.
func (Recipe) Needs(matrix.Platform) (recipes.Needs, error) {
	return recipes.Needs{Cost: time.Minute, MemoryPerJob: 700 << 20}, nil
}

// Module implements recipes.Recipe.
func (Recipe) Module(target recipes.Target) (recipes.Module, error) {
	options := map[string]string{
		"GGML_CPU":              "ON",
		"GGML_CPU_ALL_VARIANTS": "ON",
		"GGML_CPU_REPACK":       "ON",
		// Off in ggml alone, but on in llama.cpp's releases, whose batch speed depends on it.
		"GGML_LLAMAFILE": "ON",
	}
	if target.Platform == matrix.WinArm64 {
		// ggml has no levels here and refuses GGML_CPU_ALL_VARIANTS.
		options["GGML_CPU_ALL_VARIANTS"] = "OFF"
		options["GGML_CPU_ARM_ARCH"] = "armv8.2-a+dotprod+fp16"
	}
	return recipes.Module{
		Options: options,
		Degraded: map[string]string{
			"OpenMP not found": "the compiler has no OpenMP, without which small graphs are several times slower",
		},
	}, nil
}
