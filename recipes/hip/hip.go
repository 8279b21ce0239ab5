// Package hip is the recipe for ggml's HIP backend. It uses the machine's ROCm, in AMD's layout or a distribution's.
package hip

import (
	"errors"
	"fmt"
	"path"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"time"

	"github.com/ggmlpack/ggmlpack/matrix"
	"github.com/ggmlpack/ggmlpack/recipes"
)

// Recipe builds the hip module.
type Recipe struct{}

// Backend implements recipes.Recipe.
func (Recipe) Backend() matrix.Backend { return matrix.HIP }

// The order of the SDK's markers.
const (
	foundDeviceLibrary = iota
	foundVersion
	foundHIPPackage
)

// Needs implements recipes.Recipe.
func (Recipe) Needs(platform matrix.Platform) (recipes.Needs, error) {
	if platform != matrix.LinuxX64 && platform != matrix.WinX64 {
		return recipes.Needs{}, errors.New("AMD makes ROCm for x86-64 Linux with glibc and for x86-64 Windows only")
	}
	sdk := recipes.SDK{
		Name:      "ROCm",
		Variable:  "ROCM_PATH",
		Installer: "rocm",
		Folders:   []string{"/opt/rocm", "/opt/rocm/core-*", "/opt/rocm-*", "/usr"},
		Markers: [][]string{
			// A distribution has many clangs. ROCm's is the one that has the device libraries.
			foundDeviceLibrary: {
				"lib/llvm/lib/clang/*/lib/amdgcn/bitcode/ocml.bc", "lib/llvm/amdgcn/bitcode/ocml.bc", "amdgcn/bitcode/ocml.bc",
				"lib/llvm-*/lib/clang/*/amdgcn/bitcode/ocml.bc", "lib64/rocm/llvm/lib/clang/*/amdgcn/bitcode/ocml.bc",
			},
			foundVersion:    {"include/hip/hip_version.h"},
			foundHIPPackage: inLibraryFolders("cmake/hip/hip-config.cmake"),
			inLibraryFolders("cmake/hipblas/hipblas-config-version.cmake"),
			inLibraryFolders("cmake/rocblas/rocblas-config-version.cmake"),
		},
		Remedy: "install AMD's rocm-hip-sdk, or your distribution's hipcc with the HIP, hipBLAS and rocBLAS development packages",
	}
	if platform == matrix.WinX64 {
		sdk.Name = "AMD's HIP SDK"
		sdk.Variable = "HIP_PATH"
		sdk.Installer = "hip-sdk"
		sdk.Folders = []string{"C:/Program Files/AMD/ROCm/*"}
		sdk.Remedy = "install it from AMD"
		// Visual Studio 2026's <cmath> clashes with the math headers of AMD's clang.
		sdk.MSVCBelow = "14.50"
	}
	needs := recipes.Needs{
		SDK:            sdk,
		NativeOnly:     true,
		MSVC:           platform == matrix.WinX64,
		Cost:           50 * time.Minute,
		DefaultTargets: len(radeonTargets),
		MemoryPerJob:   2 << 30,
	}
	if platform == matrix.LinuxX64 {
		needs.DefaultTargets += len(instinctTargets)
	}
	return needs, nil
}

func inLibraryFolders(name string) []string {
	return []string{"lib/" + name, "lib64/" + name, "lib/x86_64-linux-gnu/" + name}
}

// Module implements recipes.Recipe.
func (Recipe) Module(target recipes.Target) (recipes.Module, error) {
	gfx, err := gfxTargets(target)
	if err != nil {
		return recipes.Module{}, err
	}
	root := filepath.ToSlash(target.SDK[0])
	module := recipes.Module{
		Options: map[string]string{
			"GGML_HIP":    "ON",
			"GPU_TARGETS": gfx,
			// Each of these would otherwise need more of ROCm than a bundle carries.
			"GGML_HIP_RCCL":          "OFF",
			"GGML_HIP_ROCWMMA_FATTN": "OFF",
			"GGML_HIP_GRAPHS":        "ON",
			"GGML_HIP_NO_VMM":        "ON",
			// Only the core and the CPU levels use OpenMP, and ROCm's clang does not build those.
			"GGML_OPENMP": "OFF",
		},
		Env:           map[string]string{"ROCM_PATH": root, "HIP_PATH": root, "HIP_PLATFORM": "amd"},
		SourceDirs:    []string{"ggml-cuda"},
		TargetsOption: "GPU_TARGETS",
	}
	deviceLibrary := filepath.ToSlash(target.Found[foundDeviceLibrary])
	// With ROCM_PATH set, clang looks for the device libraries in AMD's layout only.
	module.Env["HIP_DEVICE_LIB_PATH"] = path.Dir(deviceLibrary)
	clang := path.Join(root, llvmFolder(target.Platform, strings.TrimPrefix(deviceLibrary, root)), "bin", "clang")
	if target.Platform == matrix.WinX64 {
		// CMake has no HIP language here, so ggml compiles the kernels as C++.
		module.Options["CMAKE_C_COMPILER"] = clang + ".exe"
		module.Options["CMAKE_CXX_COMPILER"] = clang + "++.exe"
		// That clang takes gcc's flags, not MSVC's.
		module.Flags = &recipes.Flags{Link: "-Wl,/Brepro"}
		module.Runtime = []string{"amdhip64*.dll", "rocblas.dll", "*hipblas.dll"}
		return module, nil
	}
	module.Options["CMAKE_C_COMPILER"] = clang
	module.Options["CMAKE_CXX_COMPILER"] = clang + "++"
	module.Options["CMAKE_HIP_COMPILER"] = clang + "++"
	module.Options["CMAKE_HIP_ARCHITECTURES"] = gfx
	// A distribution's ROCm lies where a locked build otherwise never looks.
	module.Options["CMAKE_IGNORE_PREFIX_PATH"] = ""
	// ROCm's libraries load the host's libstdc++ anyway, and a second copy would only split the exception state.
	// The rocm.cfg beside AMD's clang asks for this machine's ROCm in the run path. The command line wins over it.
	module.Flags = &recipes.Flags{Link: "-Wl,--build-id=sha1 -Wl,--enable-new-dtags -fno-rtlib-add-rpath"}
	module.Runtime = []string{"libamdhip64.so.[0-9]", "librocblas.so.[0-9]", "libhipblas.so.[0-9]"}
	return module, nil
}

// llvmFolder returns the LLVM installation that a device library belongs to. Both paths are relative to the SDK.
func llvmFolder(platform matrix.Platform, deviceLibrary string) string {
	folder, _, _ := strings.Cut(deviceLibrary, "/amdgcn/")
	folder, _, _ = strings.Cut(folder, "/lib/clang/")
	if folder == "" && platform == matrix.LinuxX64 {
		return "llvm"
	}
	return folder
}

// Radeon RX 6000 to 9000 and the Ryzen AI chips. AMD supports Instinct cards on Linux only.
var (
	radeonTargets   = []string{"gfx1030", "gfx1100", "gfx1101", "gfx1102", "gfx1150", "gfx1151", "gfx1200", "gfx1201"}
	instinctTargets = []string{"gfx908", "gfx90a", "gfx942"}
	gfxName         = regexp.MustCompile(`^gfx(\d{1,2}[0-9a-f]{2}|\d+(-\d)?-generic)(:(sramecc|xnack)[+-])*$`)
)

func gfxTarget(text string) (string, error) {
	if name := "gfx" + strings.TrimPrefix(strings.ToLower(text), "gfx"); gfxName.MatchString(name) {
		return name, nil
	}
	return "", fmt.Errorf(
		"%q is no GPU target of hip; write one like gfx1100, gfx90a or gfx11-generic, as rocminfo prints them", text,
	)
}

// gfxTargets returns a CMake list in a fixed order, so that the order of a configuration does not cause a compile.
func gfxTargets(target recipes.Target) (string, error) {
	var targets []string
	for _, text := range target.GPUTargets {
		name, err := gfxTarget(text)
		if err != nil {
			return "", err
		}
		targets = append(targets, name)
	}
	if len(targets) == 0 {
		targets = slices.Clone(radeonTargets)
		if target.Platform == matrix.LinuxX64 {
			targets = append(targets, instinctTargets...)
		}
	}
	slices.Sort(targets)
	return strings.Join(slices.Compact(targets), ";"), nil
}
