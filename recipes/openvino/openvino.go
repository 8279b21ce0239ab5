// Package openvino is the recipe for ggml's OpenVINO backend, which reaches Intel's NPUs, GPUs and CPUs.
// It ships OpenVINO's runtime and device plug-ins.
package openvino

import (
	"errors"
	"path/filepath"
	"time"

	"github.com/ggmlpack/ggmlpack/matrix"
	"github.com/ggmlpack/ggmlpack/recipes"
)

// Recipe builds the openvino module.
type Recipe struct{}

// Backend implements recipes.Recipe.
func (Recipe) Backend() matrix.Backend { return matrix.OpenVINO }

// The order of the locked sets.
const (
	lockedWheel = iota
	lockedHeaders
	lockedCompiler
)

// Needs implements recipes.Recipe.
func (Recipe) Needs(platform matrix.Platform) (recipes.Needs, error) {
	if platform != matrix.LinuxX64 {
		return recipes.Needs{}, errors.New("openvino is built for linux-x64 only")
	}
	return recipes.Needs{
		SDK: recipes.SDK{
			Name: "OpenVINO",
			Locked: []string{
				lockedWheel:    "openvino-linux-x64",
				lockedHeaders:  "opencl-cxx-headers",
				lockedCompiler: "gcc11-linux-x64",
			},
			Variable: "INTEL_OPENVINO_DIR",
			Folders:  []string{"/opt/intel/openvino*"},
			// Intel's archive has the first layout, and its wheel the second.
			Markers: [][]string{{"runtime/cmake/OpenVINOConfig-version.cmake", "cmake/OpenVINOConfig-version.cmake"}},
			Remedy:  "install Intel's archive of it, and your distribution's OpenCL loader and C++ headers",
		},
		NativeOnly:   true,
		Optional:     true,
		Cost:         5 * time.Minute,
		MemoryPerJob: 2 << 30,
	}, nil
}

// Module implements recipes.Recipe.
func (Recipe) Module(target recipes.Target) (recipes.Module, error) {
	module := recipes.Module{
		// Only the core and the CPU levels use OpenMP.
		Options: map[string]string{"GGML_OPENVINO": "ON", "GGML_OPENMP": "OFF"},
		// ggml hands OpenVINO streams and catches what it throws, so both must use one libstdc++: the host's.
		Flags:   &recipes.Flags{Link: "-Wl,--build-id=sha1 -Wl,--enable-new-dtags"},
		Runtime: []string{"libopenvino.so.[0-9][0-9][0-9][0-9]"},
	}
	if !target.Locked {
		module.Options["OpenVINO_DIR"] = filepath.Dir(target.Found[0])
		return module, nil
	}
	headers := filepath.Join(target.SDK[lockedHeaders], "include")
	module.Options["OpenVINO_DIR"] = filepath.Join(target.SDK[lockedWheel], "openvino", "cmake")
	module.Options["OpenCL_INCLUDE_DIR"] = headers
	module.Options["CMAKE_CXX_COMPILER"] = filepath.Join(target.SDK[lockedCompiler], "bin", "x86_64-conda-linux-gnu-g++")
	module.Stub = &recipes.Stub{
		File:    "libOpenCL.so.1",
		Header:  filepath.Join(headers, "CL", "cl.h"),
		Pattern: `CL_API_CALL\s+(cl\w+)\s*\(`,
		Option:  "OpenCL_LIBRARY",
	}
	return module, nil
}
