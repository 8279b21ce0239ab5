package hip

import (
	"path"
	"path/filepath"
	"strings"

	"github.com/ggmlpack/ggmlpack/matrix"
	"github.com/ggmlpack/ggmlpack/recipes"
)

// The order of the SDK's markers.
const (
	foundDeviceLibrary = iota
	foundVersion
	foundHIPPackage
)

// ownSDK describes the machine's ROCm, in AMD's layout or a distribution's.
func ownSDK(platform matrix.Platform) recipes.SDK {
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
	return sdk
}

func inLibraryFolders(name string) []string {
	return []string{"lib/" + name, "lib64/" + name, "lib/x86_64-linux-gnu/" + name}
}

// useOwnSDK has the SDK's own clang compile each file whole.
func useOwnSDK(module *recipes.Module, target recipes.Target) {
	root := filepath.ToSlash(target.SDK[0])
	module.Env = map[string]string{"ROCM_PATH": root, "HIP_PATH": root, "HIP_PLATFORM": "amd"}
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
		return
	}
	module.Options["CMAKE_C_COMPILER"] = clang
	module.Options["CMAKE_CXX_COMPILER"] = clang + "++"
	module.Options["CMAKE_HIP_COMPILER"] = clang + "++"
	module.Options["CMAKE_HIP_ARCHITECTURES"] = module.Options["GPU_TARGETS"]
	// A distribution's ROCm lies where a locked build otherwise never looks.
	module.Options["CMAKE_IGNORE_PREFIX_PATH"] = ""
	// The rocm.cfg beside AMD's clang asks for this machine's ROCm in the run path. The command line wins over it.
	module.Flags = &recipes.Flags{Link: linuxLinkFlags + " -fno-rtlib-add-rpath"}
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
