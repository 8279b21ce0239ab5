// Package opencl is the recipe for ggml's OpenCL backend: for Intel GPUs on x64, and for Adreno on Arm.
// It ships no runtime: the loader and ICDs belong to the driver.
package opencl

import (
	"errors"
	"path/filepath"
	"time"

	"github.com/ggmlpack/ggmlpack/bundles"
	"github.com/ggmlpack/ggmlpack/matrix"
	"github.com/ggmlpack/ggmlpack/recipes"
	"github.com/ggmlpack/ggmlpack/toolchains"
)

// Recipe builds the opencl module.
type Recipe struct{}

// Backend implements recipes.Recipe.
func (Recipe) Backend() matrix.Backend { return matrix.OpenCL }

var loaderNames = map[matrix.Platform]string{
	matrix.LinuxX64:     "libOpenCL.so.1",
	matrix.WinX64:       "OpenCL.dll",
	matrix.WinArm64:     "OpenCL.dll",
	matrix.AndroidArm64: "libOpenCL.so",
}

// Needs implements recipes.Recipe.
func (Recipe) Needs(platform matrix.Platform) (recipes.Needs, error) {
	if loaderNames[platform] == "" {
		return recipes.Needs{}, errors.New(
			"opencl is built for Intel GPUs on linux-x64 and win-x64, and for Adreno on win-arm64 and android-arm64",
		)
	}
	return recipes.Needs{
		SDK: recipes.SDK{
			Name: "the OpenCL SDK",
			// ggml embeds its kernels with a Python script. Python's own headers stay off the include path.
			Locked:   []string{"opencl-headers", "python"},
			Variable: "OCL_ROOT",
			Folders:  []string{"/usr/local", "/usr"},
			Markers:  [][]string{{"include/CL/cl.h"}},
			Remedy:   "install Python 3, and Khronos's SDK or your distribution's OpenCL headers",
		},
		Cost:         2 * time.Minute,
		MemoryPerJob: 2 << 30,
	}, nil
}

// Module implements recipes.Recipe.
func (Recipe) Module(target recipes.Target) (recipes.Module, error) {
	headers := filepath.Join(target.SDK[0], "include")
	module := recipes.Module{
		Options: map[string]string{
			"GGML_OPENCL":                    "ON",
			"OpenCL_INCLUDE_DIR":             headers,
			"GGML_OPENCL_EMBED_KERNELS":      "ON",
			"GGML_OPENCL_TARGET_VERSION":     "300",
			"GGML_OPENCL_USE_ADRENO_KERNELS": "OFF",
			// Qualcomm's binary kernels are a download under terms of their own.
			"GGML_OPENCL_USE_ADRENO_BIN_KERNELS":   "OFF",
			"GGML_OPENCL_ADRENO_BIN_KERNELS_FETCH": "OFF",
		},
		Stub: &recipes.Stub{
			File:    loaderNames[target.Platform],
			Header:  filepath.Join(headers, "CL", "cl.h"),
			Pattern: `CL_API_CALL\s+(cl\w+)\s*\(`,
			Option:  "OpenCL_LIBRARY",
		},
	}
	if target.Locked {
		module.Options["Python3_EXECUTABLE"] = filepath.Join(target.SDK[1], "bin", "python3")
	}
	if target.Platform.Arch() == "arm64" {
		module.Variant = "adreno"
		module.Options["GGML_OPENCL_USE_ADRENO_KERNELS"] = "ON"
		// The module then uses that library if the application puts one beside it.
		module.Options["GGML_OPENCL_USE_ADRENO_BIN_KERNELS"] = "ON"
	}
	if target.Platform == matrix.AndroidArm64 {
		// Adreno 6xx drivers stop at OpenCL 2.0, and Android refuses a module that imports a function they lack.
		module.Options["GGML_OPENCL_TARGET_VERSION"] = "200"
	}
	return module, nil
}

// Profile implements recipes.Profiled.
func (Recipe) Profile() recipes.Profile {
	return recipes.Profile{
		// OpenCL has been seen slower than the CPU on phones.
		Traits:  bundles.Traits{Driver: "opencl", Priority: -100},
		Switch:  "GGML_OPENCL",
		Serves:  func(gpu recipes.GPU) bool { return gpu.Vendor == "qualcomm" || gpu.Vendor == "intel" },
		Catalog: toolchains.Catalog{Sets: map[string]toolchains.Set{"opencl-headers": {Conda: []string{"opencl-headers"}}}},
		Vendor: recipes.Vendor{
			Drivers: []recipes.Driver{
				{From: "the OpenCL loader, which comes with the GPU driver", Loader: true, Files: `libOpenCL.so* OpenCL.dll`},
			},
		},
	}
}
