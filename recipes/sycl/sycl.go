// Package sycl is the recipe for ggml's SYCL backend, with Intel's compiler, oneMKL and oneDNN.
package sycl

import (
	"errors"
	"fmt"
	"maps"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"time"

	"github.com/ggmlpack/ggmlpack/matrix"
	"github.com/ggmlpack/ggmlpack/recipes"
)

// Recipe builds the sycl module.
type Recipe struct{}

// Backend implements recipes.Recipe.
func (Recipe) Backend() matrix.Backend { return matrix.SYCL }

// The order of the locked sets. The runtime comes first, so that a bundle takes it and not the compiler's own copy.
const (
	lockedRuntime = iota
	lockedLibraries
	lockedCompiler
)

// Needs implements recipes.Recipe.
func (Recipe) Needs(platform matrix.Platform) (recipes.Needs, error) {
	sdk := recipes.SDK{
		Name:     "Intel oneAPI",
		Variable: "ONEAPI_ROOT",
		Markers: [][]string{
			{"compiler/latest/bin/icpx", "compiler/latest/bin/icx.exe"},
			{"compiler/latest/include/sycl/version.hpp"},
			{"mkl/latest/include/mkl_version.h"},
			{"tbb/latest/lib/cmake/tbb/TBBConfigVersion.cmake"},
		},
		Remedy: "install Intel's oneAPI Base Toolkit or Deep Learning Essentials, 2024 or later",
	}
	switch platform {
	case matrix.LinuxX64:
		sdk.Locked = []string{
			lockedRuntime:   "sycl-runtime-linux-x64",
			lockedLibraries: "onemkl-linux-x64",
			lockedCompiler:  "dpcpp",
		}
		sdk.Folders = []string{"/opt/intel/oneapi"}
	case matrix.WinX64:
		sdk.Folders = []string{"C:/Program Files (x86)/Intel/oneAPI"}
		sdk.Installer = "oneapi"
	default:
		return recipes.Needs{}, errors.New("oneAPI exists for x86-64 Linux with glibc and for x86-64 Windows only")
	}
	return recipes.Needs{
		SDK:          sdk,
		NativeOnly:   true,
		MSVC:         platform == matrix.WinX64,
		Cost:         60 * time.Minute,
		MemoryPerJob: 3 << 30,
	}, nil
}

// Module implements recipes.Recipe.
func (Recipe) Module(target recipes.Target) (recipes.Module, error) {
	devices, err := aheadOfTimeDevices(target.GPUTargets)
	if err != nil {
		return recipes.Module{}, err
	}
	var module recipes.Module
	if target.Locked {
		module = withLockedSets(target.SDK)
	} else {
		module = withOneAPI(target.Platform, filepath.ToSlash(target.SDK[0]))
	}
	maps.Copy(module.Options, map[string]string{
		"GGML_SYCL":             "ON",
		"GGML_SYCL_TARGET":      "INTEL",
		"GGML_SYCL_DEVICE_ARCH": devices,
		"GGML_SYCL_DNN":         "ON",
		"GGML_SYCL_F16":         "OFF",
		// With it, the module would not load on a machine whose driver has only OpenCL.
		"GGML_SYCL_SUPPORT_LEVEL_ZERO_API": "OFF",
		// Only the core and the CPU levels use OpenMP, and Intel's compiler does not build those.
		"GGML_OPENMP": "OFF",
		// oneMKL would look for Intel's OpenMP, for targets that ggml does not use.
		"MKL_THREADING": "tbb_thread",
	})
	module.Degraded = map[string]string{`oneDNN not found`: "oneDNN is missing, which slows long prompts"}
	module.CMake += insistOnLevelZero
	if target.Platform == matrix.LinuxX64 {
		// ggml catches what libsycl throws, and passes it standard containers, so both must use one libstdc++: the host's.
		module.Flags = &recipes.Flags{Link: "-Wl,--build-id=sha1 -Wl,--enable-new-dtags"}
		module.CMake += dropAbsoluteRunPaths + insistOnOcloc
		// oneDNN is not here, as a configuration may turn it off. It is gathered if the module turns out to import it.
		module.Runtime = []string{
			"libsycl.so.[0-9]",
			"libmkl_sycl_blas.so.[0-9]",
			"libmkl_intel_ilp64.so.[0-9]",
			"libmkl_tbb_thread.so.[0-9]",
			"libmkl_core.so.[0-9]",
		}
	} else {
		module.Runtime = []string{"sycl[0-9].dll", "mkl_sycl_blas.[0-9].dll"}
	}
	return module, nil
}

func withLockedSets(sets []string) recipes.Module {
	compiler := sets[lockedCompiler]
	libraries := sets[lockedLibraries]
	const triple = "x86_64-conda-linux-gnu"
	return recipes.Module{
		Options: map[string]string{
			// Left to itself, icpx takes the C and C++ libraries of this machine, not those of its set.
			"CMAKE_CXX_COMPILER_TARGET":             triple,
			"CMAKE_CXX_COMPILER_EXTERNAL_TOOLCHAIN": compiler,
			"CMAKE_SYSROOT":                         compiler + "/" + triple + "/sysroot",
			"CMAKE_CXX_COMPILER":                    compiler + "/bin/icpx",
			"MKL_DIR":                               libraries + "/lib/cmake/mkl",
			"TBB_DIR":                               libraries + "/lib/cmake/tbb",
			"CMAKE_DISABLE_FIND_PACKAGE_IntelSYCL":  "ON",
		},
		Env:   map[string]string{"ONEAPI_ROOT": compiler},
		CMake: describeOneDNN,
	}
}

// withOneAPI needs no setvars script to have run.
func withOneAPI(platform matrix.Platform, root string) recipes.Module {
	module := recipes.Module{
		Options: map[string]string{
			"CMAKE_CXX_COMPILER": root + "/compiler/latest/bin/icpx",
			"MKL_DIR":            root + "/mkl/latest/lib/cmake/mkl",
			"TBB_DIR":            root + "/tbb/latest/lib/cmake/tbb",
			"DNNL_DIR":           root + "/dnnl/latest/lib/cmake/dnnl",
			// oneDNN's package looks for OpenCL, which comes with the compiler.
			"CMAKE_PREFIX_PATH": root + "/compiler/latest",
		},
		Env: map[string]string{"ONEAPI_ROOT": root, "MKLROOT": root + "/mkl/latest", "TBBROOT": root + "/tbb/latest"},
	}
	if platform == matrix.WinX64 {
		module.Options["CMAKE_CXX_COMPILER"] = root + "/compiler/latest/bin/icx.exe"
		// CMake links a test program before any hook runs, and icx looks for its own libraries only in LIB.
		// oneMKL also names sycl.lib and OpenCL.lib without a folder.
		module.Env["LIB"] = root + "/compiler/latest/lib"
		module.Env["PATH"] = root + "/compiler/latest/bin"
	}
	return module
}

// portable is the target that the driver compiles for whichever GPU it finds.
const portable = "spir64"

var deviceName = regexp.MustCompile(`^[a-z0-9][a-z0-9_.-]*$`)

func device(text string) (string, error) {
	if name := strings.ToLower(text); deviceName.MatchString(name) {
		return name, nil
	}
	return "", fmt.Errorf("%q is no GPU target of sycl; write %s, or one of ocloc's names such as dg2 or bmg_g21",
		text, portable)
}

// aheadOfTimeDevices returns the list that Intel's ocloc takes, or "" for SPIR-V.
func aheadOfTimeDevices(targets []string) (string, error) {
	var devices []string
	for _, text := range targets {
		name, err := device(text)
		if err != nil {
			return "", err
		}
		devices = append(devices, name)
	}
	slices.Sort(devices)
	devices = slices.Compact(devices)
	if !slices.Contains(devices, portable) {
		return strings.Join(devices, ","), nil
	}
	if len(devices) > 1 {
		return "", fmt.Errorf(
			"ggml builds either %s, which runs on every Intel GPU, or code for named devices; choose one", portable,
		)
	}
	return "", nil
}
