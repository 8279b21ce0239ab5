package hip

import (
	"github.com/ggmlpack/ggmlpack/bundles"
	"github.com/ggmlpack/ggmlpack/recipes"
)

// Profile implements recipes.Profiled.
func (Recipe) Profile() recipes.Profile {
	return recipes.Profile{
		Traits:          bundles.Traits{Driver: "hip", Priority: 500, Registry: "ROCm"},
		DividesByTarget: true,
		Switch:          "GGML_HIP",
		// ggml's HIP module is its CUDA one under another file name.
		Symbol: "ggml_backend_cuda_reg", Macro: "GGML_USE_CUDA",
		GPUTarget: gfxTarget,
		Catalog:   catalog,
		Vendor:    vendor,
	}
}

const (
	noComgr  = "HIP cannot load any kernel"
	noSolver = "hipBLAS's solver functions fail"
)

var amd = []string{"advanced micro devices", "rocm", "rocblas"}

var vendor = recipes.Vendor{
	Product: "ROCm", Versioned: `libamdhip64.so.* amdhip64_*.dll`, Known: `libamdhip64.so.[5-7] amdhip64_[67].dll`,
	FromDistribution: `libz.so.1 libzstd.so.1 libelf.so.1 libnuma.so.1 libtinfo.so.[56]`,
	Drivers: []recipes.Driver{
		{From: "the graphics driver's libdrm packages", Portable: true, Files: `libdrm.so.2* libdrm_amdgpu.so.1*`},
	},
	Packages: []recipes.Package{
		{
			Name:     "the HIP runtime",
			Files:    `libamdhip64.so* libhiprtc*.so* amdhip64*.dll hiprtc*.dll`,
			From:     "ROCm's hip-runtime-amd package or the HIP SDK",
			Licensor: amd,
		},
		{
			Name:     "the HSA runtime",
			Files:    `libhsa-runtime64.so* libhsakmt.so*`,
			From:     "ROCm's hsa-rocr package",
			Licensor: amd,
		},
		{
			Name:     "comgr",
			Files:    `libamd_comgr.so* amd_comgr*.dll`,
			From:     "ROCm's comgr package or the HIP SDK",
			Licensor: amd,
		},
		{
			Name:     "hipBLAS",
			Files:    `libhipblas.so* hipblas.dll libhipblas.dll`,
			From:     "ROCm's hipblas package or the HIP SDK",
			Licensor: amd,
		},
		{
			Name:     "hipBLASLt",
			Files:    `libhipblaslt.so* hipblaslt.dll libhipblaslt.dll librocroller.so*`,
			From:     "ROCm's hipblaslt package or the HIP SDK",
			Licensor: amd,
		},
		{
			Name:     "rocBLAS",
			Files:    `librocblas.so* rocblas.dll`,
			From:     "ROCm's rocblas package or the HIP SDK",
			Licensor: amd,
		},
		{
			Name:     "rocSOLVER",
			Files:    `librocsolver.so* rocsolver.dll`,
			From:     "ROCm's rocsolver package or the HIP SDK",
			Licensor: amd,
		},
		{
			Name:     "ROCm's tracing hooks",
			Files:    `librocprofiler-register.so* libroctx64.so*`,
			From:     "ROCm's rocprofiler-register and roctracer packages",
			Licensor: amd,
		},
	},
	Imports: []recipes.Import{
		{By: "libhipblas.so.2", Files: "librocblas.so.4"},
		{By: "libhipblas.so.3", Files: "librocblas.so.5"},
		{By: "librocblas.so.4", Files: "libamdhip64.so.6 rocblas/library"},
		{By: "librocblas.so.5", Files: "libamdhip64.so.7 rocblas/library"},
		{By: "libamdhip64.so.*", Files: "libhsa-runtime64.so.1"},
		{By: "hipblas.dll libhipblas.dll", Files: "rocblas.dll"},
		{By: "rocblas.dll", Files: "rocblas/library"},
	},
	Opens: []recipes.Opening{
		// ROCm 6.4 moved comgr from version 2 to 3.
		{By: `libamdhip64\.so\.[56](\..*)?`, Files: "libamd_comgr.so.3|libamd_comgr.so.2", Effect: noComgr, Searched: true},
		{
			By:       `libamdhip64\.so\.([7-9]|\d\d)(\..*)?`,
			Files:    "libamd_comgr.so.3|libamd_comgr.so.[4-9]",
			Effect:   noComgr,
			Searched: true,
		},
		{By: `amdhip64(_\d+)?\.dll`, Files: "amd_comgr*.dll", Effect: noComgr},
		{
			By:        `libhipblas\.so\..*`,
			Files:     "librocsolver.so.[0-9]",
			Necessity: recipes.Spare,
			Effect:    noSolver,
			Behind:    `^hipblas[SDCZ]ge(tr[fsi]|qrf|ls)`,
		},
		{By: `(lib)?hipblas\.dll`, Files: "rocsolver.dll", Necessity: recipes.Spare, Effect: noSolver},
	},
	Kernels: []recipes.Kernels{
		{
			Of:          `librocblas.so* rocblas.dll`,
			Folders:     []string{"rocblas/library", "rocblas/*/library", "library", "../rocblas/library"},
			EveryTarget: true,
			Lacking:     lackingKernels,
		},
		{
			Of:      `libhipblaslt.so* hipblaslt.dll libhipblaslt.dll`,
			Folders: []string{"hipblaslt/library", "hipblaslt/*/library", "../hipblaslt/library"},
		},
	},
}
