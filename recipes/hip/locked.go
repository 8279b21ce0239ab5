package hip

import (
	"path/filepath"
	"slices"
	"strings"

	"github.com/ggmlpack/ggmlpack/matrix"
	"github.com/ggmlpack/ggmlpack/recipes"
	"github.com/ggmlpack/ggmlpack/recipes/internal/gpulang"
	"github.com/ggmlpack/ggmlpack/toolchains"
)

// llvmMajor is the release that Debian's device libraries and comgr are built with.
const llvmMajor = "22"

var catalog = toolchains.Catalog{Sets: map[string]toolchains.Set{
	// The launcher reads this clang's LLVM text, so a new major release needs testing.
	"hip-clang": {Conda: []string{"clang-" + llvmMajor, "lld=" + llvmMajor}},
	// Device code depends on this set and not on the runtime, so renewing that alone compiles no kernel.
	"rocm-headers": {
		Platform: matrix.LinuxX64,
		Debian:   ofROCm("libamdhip64-dev libhipblas-dev libhipblas-common-dev rocm-device-libs-" + llvmMajor),
	},
	"rocm-runtime-linux-x64": {
		Platform: matrix.LinuxX64,
		Debian: slices.Concat(
			ofROCm("libamdhip64-7 libhsa-runtime64-1 libamd-comgr3 libhipblas3 librocblas5 libroctx64-4"),
			// The stable release's builds ask for an older glibc. base-files has the texts that the licences refer to.
			withSuffix(" trixie", "libllvm"+llvmMajor+" libz3-4 libedit2 libbsd0 libmd0 libtinfo6 libffi8 libxml2 "+
				"liblzma5 libzstd1 zlib1g libelf1t64 libnuma1 base-files"),
		),
	},
}}

// ofROCm follows ROCm 7 on its way through Debian's suites.
func ofROCm(names string) []string { return withSuffix("=7.* experimental sid testing", names) }

func withSuffix(suffix, names string) (specs []string) {
	for name := range strings.FieldsSeq(names) {
		specs = append(specs, name+suffix)
	}
	return specs
}

// The places of the folders in a locked SDK. For Windows the user's own follows them.
const (
	lockedClang = iota
	lockedHeaders
	lockedGCC
	lockedRuntime
	usersRuntime
)

func lockedSets(platform matrix.Platform) []string {
	sets := []string{"hip-clang", "rocm-headers", "gcc-linux-x64"}
	if platform == matrix.WinX64 {
		// AMD's DLLs import the Visual C++ runtime, which its SDK does not hold.
		return append(sets, "vc-runtime-win-x64")
	}
	return append(sets, "rocm-runtime-linux-x64")
}

// windowsRuntime must have the major version of the locked headers. No registry has AMD's DLLs.
var windowsRuntime = recipes.SDK{
	Name:     "AMD's HIP SDK 7 for Windows",
	Variable: "HIP_PATH",
	Markers:  [][]string{{"bin/amdhip64_7.dll"}, {"bin/hipblas.dll", "bin/libhipblas.dll"}, {"bin/rocblas.dll"}},
	Remedy:   "build on a Windows machine that has it",
}

// useLockedSets has the device code compiled once for both platforms, as for Linux.
func useLockedSets(module *recipes.Module, target recipes.Target) {
	module.Options["CMAKE_HIP_COMPILER"] = filepath.Join(target.SDK[lockedClang], "bin", "clang++-"+llvmMajor)
	module.Options["CMAKE_HIP_ARCHITECTURES"] = module.Options["GPU_TARGETS"]
	module.Options["CMAKE_HIP_PLATFORM"] = "amd"
	module.Options["GGMLPACK_HIP_HEADERS"] = target.SDK[lockedHeaders]
	module.Options["GGMLPACK_HIP_GCC"] = target.SDK[lockedGCC]
	// The compiler has a libLLVM and a zlib under the same names, which are not those that ROCm was linked to.
	module.RuntimeFolders = target.SDK[lockedRuntime:]
	module.SplitHIP = &recipes.SplitHIP{MachineCXX: filepath.Join(target.SDK[lockedGCC], "bin", triple+"-g++")}
	module.CMake = gpulang.AsOnLinux(enableHIP) + describeROCm + gpulang.LinkAsCXX("ggml-hip")
	if target.Platform == matrix.WinX64 {
		module.Options["GGMLPACK_HIP_RUNTIME"] = filepath.Join(target.SDK[usersRuntime], "bin")
		module.CMake += forWindows
		module.Runtime[0] = "amdhip64_7.dll"
		return
	}
	module.Options["GGMLPACK_HIP_RUNTIME"] = filepath.Join(target.SDK[lockedRuntime], "lib", "x86_64-linux-gnu")
	module.CMake += forLinux
	module.KernelsFor = lockedKernels
	module.Flags = &recipes.Flags{Link: linuxLinkFlags}
}
