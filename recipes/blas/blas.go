// Package blas is the recipe for ggml's BLAS backend: OpenBLAS, which it ships, on Linux, and Accelerate on macOS.
package blas

import (
	"errors"
	"path/filepath"
	"time"

	"github.com/ggmlpack/ggmlpack/bundles"
	"github.com/ggmlpack/ggmlpack/matrix"
	"github.com/ggmlpack/ggmlpack/recipes"
	"github.com/ggmlpack/ggmlpack/toolchains"
)

// Recipe builds the blas module.
type Recipe struct{}

// Backend implements recipes.Recipe.
func (Recipe) Backend() matrix.Backend { return matrix.BLAS }

// Needs implements recipes.Recipe.
func (Recipe) Needs(platform matrix.Platform) (recipes.Needs, error) {
	needs := recipes.Needs{NativeOnly: true, Cost: 15 * time.Second, MemoryPerJob: 500 << 20}
	switch platform {
	case matrix.OSXArm64, matrix.OSXX64:
	case matrix.LinuxX64, matrix.LinuxArm64:
		needs.SDK = recipes.SDK{
			Name:     "OpenBLAS",
			Locked:   []string{"openblas"},
			Variable: "OPENBLAS_ROOT",
			Folders:  []string{"/opt/OpenBLAS", "/usr/local", "/usr"},
			Markers: [][]string{
				{"lib/libopenblas.so", "lib64/libopenblas.so", "lib/*-linux-gnu/libopenblas.so"},
				{"include/openblas_config.h", "include/openblas/openblas_config.h", "include/*-linux-gnu/openblas_config.h"},
			},
			Remedy: "install your distribution's OpenBLAS development package",
		}
		if platform == matrix.LinuxArm64 {
			needs.SDK.Locked = []string{"openblas-linux-arm64"}
			needs.CrossWhenLocked = true
		}
	default:
		return recipes.Needs{}, errors.New(
			"blas is built for glibc Linux and macOS only; `ggmlpack import` takes a build for any other platform",
		)
	}
	return needs, nil
}

// Module implements recipes.Recipe.
func (Recipe) Module(target recipes.Target) (recipes.Module, error) {
	if target.Platform.OS() == "darwin" {
		return recipes.Module{Options: map[string]string{"GGML_BLAS": "ON", "GGML_BLAS_VENDOR": "Apple"}}, nil
	}
	library := filepath.Join(target.SDK[0], "lib", "libopenblas.so")
	headers := filepath.Join(target.SDK[0], "include")
	if !target.Locked {
		library = target.Found[0]
		headers = filepath.Dir(target.Found[1])
	}
	return recipes.Module{
		Options: map[string]string{
			"GGML_BLAS":        "ON",
			"GGML_BLAS_VENDOR": "OpenBLAS",
			// With both given, neither CMake nor pkg-config searches the build machine.
			"BLAS_LIBRARIES":    library,
			"BLAS_INCLUDE_DIRS": headers,
		},
		Runtime: []string{"libopenblas.so.0"},
	}, nil
}

// Profile implements recipes.Profiled.
func (Recipe) Profile() recipes.Profile {
	return recipes.Profile{
		Traits: bundles.Traits{Priority: -200},
		Switch: "GGML_BLAS", OnByDefault: true,
		Catalog: toolchains.Catalog{
			Sets: map[string]toolchains.Set{
				"openblas":             {Conda: []string{"openblas=*=pthreads*"}},
				"openblas-linux-arm64": {Platform: matrix.LinuxArm64, Conda: []string{"openblas=*=pthreads*"}},
			},
			Runtimes: []toolchains.Runtime{
				{Platform: matrix.LinuxX64, Imports: "libopenblas.so.0", Sets: []string{"openblas"}},
			},
		},
		Vendor: recipes.Vendor{Packages: []recipes.Package{
			{
				Name:     "OpenBLAS",
				Files:    `libopenblas*.so* libopenblas*.dylib openblas.dll libopenblas*.dll`,
				From:     "the libopenblas conda package",
				Licensor: []string{"openblas"},
			},
		}},
	}
}
