// Package toolchains finds or installs compilers and SDKs.
package toolchains

import (
	"strings"

	"github.com/ggmlpack/ggmlpack/matrix"
)

// wish is what a set asks the solver for. The lock file holds the answer.
type wish struct {
	conda []string
	// wheels are pip's requirements, for platform. Their dependencies are not followed.
	wheels   []string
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
	"cuda12":         {conda: cudaPackages("12.9")},
	"cuda13":         {conda: cudaPackages("13.0")},
	"openblas":       {conda: []string{"openblas=*=pthreads*"}},
	"opencl-headers": {conda: []string{"opencl-headers"}},
	"python":         {conda: []string{"python=3.13"}},
}

// specName returns the package that a specification such as "zig=0.15.2" names.
func specName(spec string) string {
	name, _, _ := strings.Cut(spec, "=")
	return name
}

func cudaPackages(release string) []string {
	return []string{"cuda-version=" + release, "cuda-nvcc-impl", "cuda-cudart-dev", "cuda-driver-dev", "libcublas-dev"}
}
