// Package toolchains finds or installs compilers and SDKs.
package toolchains

import (
	"strings"

	"github.com/ggmlpack/ggmlpack/matrix"
)

// wish is what a set asks the solver for. The lock file holds the answer.
type wish struct {
	conda []string
	// wheels are pip's requirements. Their dependencies are not followed.
	wheels []string
	// platform is what the packages are for, on any machine. Conda's are otherwise for the machine that installs them.
	platform matrix.Platform
}

// wishes names each set of packages that is installed into a prefix of its own.
var wishes = map[string]wish{
	"cmake": {conda: []string{"cmake", "ninja"}},
	// The gxx_impl packages are the compilers without conda's activation scripts and default flags.
	"gcc-linux-x64": {conda: []string{"gxx_impl_linux-64=13", "sysroot_linux-64=2.28"}},
	// gcc 14 is the first with SME, which the armv9.2 levels use.
	"gcc-linux-arm64": {conda: []string{"gxx_impl_linux-aarch64=14", "sysroot_linux-aarch64=2.28"}},
	"gcc-win-x64":     {conda: []string{"gxx_impl_win-64=14"}},
	// A SYCL module uses the host's libstdc++. With gcc 11's headers it runs on RHEL 9; with gcc 13's, not even on Debian 12.
	"dpcpp": {conda: []string{"dpcpp_impl_linux-64=2025.3.2", "gxx_impl_linux-64=11", "sysroot_linux-64=2.28"}},
	"onemkl-linux-x64": {platform: matrix.LinuxX64, wheels: []string{
		"mkl==2025.3.1", "mkl-devel==2025.3.1", "mkl-include==2025.3.1", "onemkl-sycl-blas==2025.3.1", "onemkl-sycl-include==2025.3.1",
		"onednn==2025.3.0", "onednn-devel==2025.3.0", "tbb==2022.3.1", "tbb-devel==2022.3.1",
	}},
	// Bundles take the compiler's runtime from Intel's wheels: conda-forge's needs a newer libstdc++, and libxml2 and ICU.
	"sycl-runtime-linux-x64": {platform: matrix.LinuxX64, wheels: []string{
		"intel-sycl-rt==2025.3.2", "intel-cmplr-lib-rt==2025.3.2", "intel-cmplr-lib-ur==2025.3.2", "intel-cmplr-lic-rt==2025.3.2",
		"umf==1.0.*", "tcmlib==1.4.*",
	}},
	"zig": {conda: []string{"zig=0.15.2"}},
	// With the older spirv-tools that the solver would take, glslc fails on "Invalid capability operand: 5447".
	"vulkan":        {conda: []string{"shaderc=2026.3", "spirv-tools=2026.3", "libvulkan-headers"}},
	"spirv-headers": {conda: []string{"spirv-headers"}},
	// 12.9 is the last release for cards below sm_75. PTX from 13.0 runs on the first driver of that major, 580.
	"cuda12": {conda: cudaPackages("12.9")},
	"cuda13": {conda: cudaPackages("13.0")},
	// None is packaged for 13.0. ggml needs only the header, as it opens the driver's NVML at run time.
	"nvml-headers":   {conda: []string{"cuda-nvml-dev=12.9"}},
	"openblas":       {conda: []string{"openblas=*=pthreads*"}},
	"opencl-headers": {conda: []string{"opencl-headers"}},
	"python":         {conda: []string{"python=3.13"}},

	// Imported libraries take their runtime from these. Each is the newest of its generation, which serves older builds too.
	"cuda12-runtime-linux-x64": {platform: matrix.LinuxX64, wheels: cuda12Wheels},
	"cuda13-runtime-linux-x64": {platform: matrix.LinuxX64, wheels: cuda13Wheels},
	"cuda12-runtime-win-x64":   {platform: matrix.WinX64, wheels: cuda12Wheels},
	"cuda13-runtime-win-x64":   {platform: matrix.WinX64, wheels: cuda13Wheels},
	"oneapi2024-runtime-win-x64": {platform: matrix.WinX64, wheels: []string{
		"intel-sycl-rt==2024.2.1", "intel-cmplr-lib-rt==2024.2.1", "intel-cmplr-lib-ur==2024.2.1", "intel-openmp==2024.2.1",
		"mkl==2024.2.2", "onemkl-sycl-blas==2024.2.2", "tbb==2021.13.1",
	}},
	"oneapi2025-runtime-win-x64": {platform: matrix.WinX64, wheels: []string{
		"intel-sycl-rt==2025.3.2", "intel-cmplr-lib-rt==2025.3.2", "intel-cmplr-lib-ur==2025.3.2", "intel-openmp==2025.3.2",
		"mkl==2025.3.1", "onemkl-sycl-blas==2025.3.1", "tbb==2022.3.1", "umf==1.0.*", "tcmlib==1.4.*",
		// On Windows it is the development wheel that holds dnnl.dll.
		"onednn-devel==2025.3.0",
	}},
	// Intel's DLLs import the Visual C++ runtime, which no wheel of theirs holds.
	"vc-runtime-win-x64": {platform: matrix.WinX64, conda: []string{"vc14_runtime", "vcomp14"}},
}

var (
	cuda12Wheels = []string{"nvidia-cuda-runtime-cu12==12.9.*", "nvidia-cublas-cu12==12.9.*"}
	cuda13Wheels = []string{"nvidia-cuda-runtime==13.*", "nvidia-cublas==13.*"}
)

// specName returns the package that a specification such as "zig=0.15.2" names.
func specName(spec string) string {
	name, _, _ := strings.Cut(spec, "=")
	return name
}

func cudaPackages(release string) []string {
	return []string{"cuda-version=" + release, "cuda-nvcc-impl", "cuda-cudart-dev", "cuda-driver-dev", "libcublas-dev"}
}
