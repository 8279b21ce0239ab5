package cuda

import (
	"fmt"
	"path/filepath"
	"runtime"

	"github.com/ggmlpack/ggmlpack/matrix"
	"github.com/ggmlpack/ggmlpack/recipes"
	"github.com/ggmlpack/ggmlpack/recipes/internal/gpulang"
)

// The places of the locked sets in an SDK. A build for this machine has the first two, and only Windows has clang.
const (
	lockedToolkit = iota
	lockedNVML
	lockedRuntime
	lockedGCC
	lockedClang
)

// machine is the Linux that the locked toolkit runs on, with NVIDIA's name for it and its gcc.
var machine = map[string]struct {
	platform    matrix.Platform
	folder, cxx string
}{
	"amd64": {matrix.LinuxX64, "x86_64-linux", "x86_64-conda-linux-gnu-g++"},
	"arm64": {matrix.LinuxArm64, "sbsa-linux", "aarch64-conda-linux-gnu-g++"},
}[runtime.GOARCH]

func (r Recipe) lockedSets(platform matrix.Platform) []string {
	sets := r.list("cuda# nvml-headers")
	if platform != machine.platform {
		sets = append(sets, r.spell("cuda#-runtime-")+string(platform), "gcc-"+string(machine.platform))
	}
	if platform == matrix.WinX64 {
		sets = append(sets, "clang")
	}
	return sets
}

// useLockedToolkit has the device code compiled once for all platforms, by this machine's nvcc and gcc.
func (r Recipe) useLockedToolkit(module *recipes.Module, target recipes.Target) {
	headers := func(set int) string { return filepath.Join(target.SDK[set], "targets", machine.folder, "include") }
	module.Options["CMAKE_CUDA_STANDARD_INCLUDE_DIRECTORIES"] = headers(lockedNVML)
	module.SplitCUDA = &recipes.SplitCUDA{}
	module.CMake = namesWithoutTargets
	if target.Platform == machine.platform {
		return
	}
	module.Options["CMAKE_CUDA_HOST_COMPILER"] = filepath.Join(target.SDK[lockedGCC], "bin", machine.cxx)
	module.Options["GGMLPACK_CUDA_RUNTIME"] = target.SDK[lockedRuntime]
	driver := "libcuda.so.1"
	library := r.spell("lib${name}.so.#")
	if target.Platform == matrix.WinX64 {
		driver = "nvcuda.dll"
		library = r.spell("${name}64_#.dll")
		module.SplitCUDA.Clang = filepath.Join(target.SDK[lockedClang], "bin", "clang++-"+clangMajor)
	}
	module.CMake += fmt.Sprintf(forAnotherPlatform, library)
	module.Stub = &recipes.Stub{
		File: driver, Option: "CUDA_cuda_driver_LIBRARY",
		Header: filepath.Join(headers(lockedToolkit), "cuda.h"), Pattern: `\b(cu[A-Z]\w+)`,
	}
}

// CUB and Thrust would put the list of all GPU targets into the names of their kernels.
const namesWithoutTargets = `
add_compile_definitions(CUB_DISABLE_NAMESPACE_MAGIC CUB_IGNORE_NAMESPACE_MAGIC_ERROR THRUST_DISABLE_ABI_NAMESPACE THRUST_IGNORE_ABI_NAMESPACE_ERROR)
`

// forAnotherPlatform lets CMake write nvcc's commands as it does for Linux, since for Windows it would assume MSVC.
// ggml's own files still see the real platform. The platform's gcc links, straight to the libraries that are shipped.
var forAnotherPlatform = gpulang.AsOnLinux(`set(CMAKE_CUDA_COMPILER_FORCED ON)
set(CMAKE_CUDA_RUNTIME_LIBRARY None)
enable_language(CUDA)
foreach(name IN ITEMS cudart cublas cublasLt)
  file(GLOB_RECURSE library "${GGMLPACK_CUDA_RUNTIME}/%s")
  list(GET library 0 library)
  set(CUDA_${name}_LIBRARY "${library}" CACHE FILEPATH "")
endforeach()
set(CUDA_CUDART "${CUDA_cudart_LIBRARY}" CACHE FILEPATH "")
find_package(CUDAToolkit REQUIRED)
`) + gpulang.LinkAsCXX("ggml-cuda")
