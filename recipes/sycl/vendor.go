package sycl

import "github.com/ggmlpack/ggmlpack/recipes"

const (
	noDevice     = `SYCL says only "No device of requested type" for the GPUs that it serves`
	noBfloat16   = "kernels that use bfloat16 fail to build on the device"
	noFallback   = "kernels that need this fallback library fail to build on the device"
	noMKL        = "oneMKL ends the process at its first computation on the CPU"
	slowMKL      = "oneMKL falls back to slower kernels, or fails in its vector mathematics"
	plainTBB     = "oneTBB uses the C library's allocator and its own scheduler"
	vcRuntime    = "msvcp140.dll vcruntime140.dll vcruntime140_1.dll"
	levelZero    = "libur_adapter_level_zero.so.0 libur_adapter_level_zero_v2.so.0"
	bfloat16     = "libsycl-fallback-bfloat16.spv libsycl-native-bfloat16.spv"
	syclFallback = "libsycl-fallback-cassert.spv libsycl-fallback-cmath.spv libsycl-fallback-cmath-fp64.spv " +
		"libsycl-fallback-complex.spv libsycl-fallback-complex-fp64.spv libsycl-fallback-cstring.spv " +
		"libsycl-fallback-imf.spv libsycl-fallback-imf-bf16.spv libsycl-fallback-imf-fp64.spv"
)

var intel = []string{"intel"}

var vendor = recipes.Vendor{
	Product:          "oneAPI",
	Versioned:        `libsycl.so.* sycl[0-9].dll sycl[0-9][0-9].dll`,
	Known:            `libsycl.so.[7-9] sycl[7-9].dll`,
	FromDistribution: `libz.so.1`,
	PlugIns: `libur_adapter_* ur_adapter_*.dll libpi_*.so
		pi_level_zero.dll pi_opencl.dll pi_unified_runtime.dll`,
	Drivers: []recipes.Driver{
		{
			From:   "the Level Zero loader, which comes with Intel's GPU driver",
			Loader: true,
			Files:  `libze_loader.so* ze_loader.dll`,
		},
		{From: "Intel's GPU driver", Files: `libze_intel_gpu.so* ze_intel_gpu64.dll libigdrcl.so* igdrcl64.dll`},
	},
	Packages: []recipes.Package{
		{
			Name: "the SYCL runtime",
			Files: `libsycl.so* libsycl-*.so* sycl[0-9].dll sycl[0-9][0-9].dll
				libpi_*.so* pi_*.dll ur_win_proxy_loader.dll`,
			From:       "oneAPI's compiler, or the intel-sycl-rt wheel or conda package",
			Licensor:   intel,
			Unmodified: true,
		},
		{Name: "the Unified Runtime", Files: `libur_loader.so* libur_adapter_*.so* ur_loader.dll ur_adapter_*.dll`,
			From: "oneAPI's compiler, or the intel-cmplr-lib-ur wheel or conda package", Licensor: intel, Unmodified: true},
		{
			Name:       "Intel's compiler runtime",
			Files:      `libsvml.so libimf.so libirng.so libirc.so libintlc.so* svml_dispmd.dll libmmd.dll libirngmd.dll`,
			From:       "oneAPI's compiler, or the intel-cmplr-lib-rt wheel or conda package",
			Licensor:   intel,
			Unmodified: true,
		},
		{
			Name:       "Intel's OpenMP runtime",
			Files:      `libiomp5.so libiomp5md.dll`,
			From:       "oneAPI's compiler or the intel-openmp wheel",
			Licensor:   intel,
			Unmodified: true,
		},
		{
			Name:       "oneMKL for SYCL",
			Files:      `libmkl_sycl*.so* mkl_sycl*.dll`,
			From:       "oneMKL or the onemkl-sycl-blas wheel",
			Licensor:   intel,
			Unmodified: true,
		},
		{
			Name:       "oneMKL",
			Files:      `libmkl_*.so* mkl_*.dll`,
			From:       "oneMKL, or the mkl wheel or conda package",
			Licensor:   intel,
			Unmodified: true,
		},
		{
			Name:     "oneDNN",
			Files:    `libdnnl.so* dnnl.dll`,
			From:     "oneAPI or the onednn wheel",
			Licensor: []string{"intel", "dnn"},
		},
		{
			Name:     "oneTBB",
			Files:    `libtbb*.so* tbb12.dll tbbmalloc*.dll tbbbind*.dll`,
			From:     "oneAPI, or the tbb wheel or conda package",
			Licensor: []string{"intel", "tbb"},
		},
		{
			Name:     "the Unified Memory Framework",
			Files:    `libumf.so* umf.dll`,
			From:     "oneAPI, or the umf wheel or conda package",
			Licensor: []string{"intel", "umf", "unified memory"},
		},
		{
			Name:       "the Thread Composability Manager",
			Files:      `libtcm.so* tcm.dll`,
			From:       "oneAPI or the tcmlib wheel",
			Licensor:   intel,
			Unmodified: true,
		},
		{
			Name:     "hwloc",
			Files:    `libhwloc.so* libhwloc-15.dll`,
			From:     "the tcmlib wheel or the libhwloc conda package",
			Licensor: []string{"hwloc", "inria", "intel"},
		},
	},
	Imports: []recipes.Import{
		{By: "sycl7.dll", Files: "pi_win_proxy_loader.dll libmmd.dll " + vcRuntime},
		{By: "sycl[89].dll", Files: "ur_win_proxy_loader.dll libmmd.dll " + vcRuntime},
		{By: "mkl_sycl_blas.4.dll", Files: "mkl_core.2.dll mkl_tbb_thread.2.dll sycl7.dll"},
		{By: "mkl_sycl_blas.5.dll", Files: "mkl_core.2.dll mkl_tbb_thread.2.dll sycl8.dll"},
		{By: "mkl_sycl_blas.6.dll", Files: "mkl_core.3.dll mkl_tbb_thread.3.dll sycl9.dll"},
		{By: "dnnl.dll", Files: "tbb12.dll svml_dispmd.dll libmmd.dll"},
		{By: "ur_adapter_level_zero*.dll", Files: "umf.dll"},
		{By: "umf.dll", Files: "libhwloc-15.dll"},
		{By: "libsycl.so.8", Files: "libur_loader.so.0"},
		{By: "libmkl_sycl_blas.so.5", Files: "libsycl.so.8"},
		{By: "libmkl_sycl_blas.so.6", Files: "libsycl.so.9"},
		{By: "libmkl_tbb_thread.so.*", Files: "libtbb.so.12"},
		{By: "libdnnl.so.3", Files: "libtbb.so.12 libsvml.so libimf.so libintlc.so.5"},
		{By: "libur_adapter_level_zero*.so.0", Files: "libumf.so.1 libsvml.so libirng.so libimf.so libintlc.so.5"},
		{By: "libumf.so.*", Files: "libhwloc.so.15"},
	},
	Opens: []recipes.Opening{
		// oneAPI 2025 and later: SYCL reaches devices through the Unified Runtime's adapters.
		{By: `libur_loader\.so(\..*)?`, Files: levelZero, Effect: noDevice, Spelled: true},
		{
			By:            `libur_loader\.so(\..*)?`,
			Files:         "libur_adapter_opencl.so.0",
			Effect:        noDevice,
			Spelled:       true,
			UnlessSpelled: "libOpenCL.so.1",
		},
		{
			By:      `ur_win_proxy_loader\.dll`,
			Files:   "ur_loader.dll ur_adapter_level_zero.dll ur_adapter_level_zero_v2.dll ur_adapter_opencl.dll",
			Effect:  noDevice,
			Spelled: true,
			NotWith: "sycl9.dll sycl[0-9][0-9].dll",
		},
		{By: `libsycl\.so\.8(\..*)?`, Files: bfloat16, Data: true, Effect: noBfloat16, Spelled: true},
		{By: `sycl8\.dll`, Files: bfloat16, Data: true, Effect: noBfloat16, Spelled: true},
		{
			By:        `libsycl\.so\.[78](\..*)?`,
			Files:     syclFallback,
			Data:      true,
			Necessity: recipes.Advised,
			Effect:    noFallback,
			Spelled:   true,
		},
		{By: `sycl[78]\.dll`, Files: syclFallback, Data: true, Necessity: recipes.Spare, Effect: noFallback, Spelled: true},

		// oneAPI 2026 has no .spv files. From 2026.2, the SYCL library has the loader and the OpenCL adapter built in.
		{By: `libsycl\.so\.(9|\d\d)(\..*)?`, Files: levelZero, Effect: noDevice},
		{By: `sycl(9|\d\d)\.dll`, Files: "ur_adapter_level_zero.dll ur_adapter_level_zero_v2.dll", Effect: noDevice},
		{
			By:            `sycl(9|\d\d)\.dll`,
			Files:         "ur_loader.dll ur_adapter_opencl.dll",
			Effect:        noDevice,
			UnlessSpelled: "OpenCL.dll",
		},

		// oneAPI 2024: it does so through plug-ins.
		{By: `libsycl\.so\.7(\..*)?`, Files: "libpi_level_zero.so libpi_opencl.so", Effect: noDevice, Spelled: true},
		{By: `pi_win_proxy_loader\.dll`, Files: "pi_level_zero.dll pi_opencl.dll", Effect: noDevice, Spelled: true},
		{
			By:        `(libsycl\.so\.7(\..*)?|sycl7\.dll)`,
			Files:     bfloat16,
			Data:      true,
			Necessity: recipes.Advised,
			Effect:    noBfloat16,
			Spelled:   true,
		},

		{By: `libmkl_core\.so\.(\d+)`, Files: "libmkl_def.so.${1}", Effect: noMKL},
		// libmkl_def serves every CPU, and ggml has oneMKL compute on the GPU alone.
		{
			By:        `libmkl_core\.so\.(\d+)`,
			Files:     "libmkl_avx2.so.${1} libmkl_avx512.so.${1} libmkl_mc3.so.${1} libmkl_vml_*.so.${1}",
			Necessity: recipes.Spare,
			Effect:    slowMKL,
		},
		// Many Windows releases have gone without it, so its absence is no error there.
		{By: `mkl_core\.(\d+)\.dll`, Files: "mkl_def.${1}.dll", Necessity: recipes.Advised, Effect: noMKL},
		{
			By:        `mkl_core\.(\d+)\.dll`,
			Files:     "mkl_mc3.${1}.dll mkl_avx2.${1}.dll mkl_avx512.${1}.dll mkl_vml_*.${1}.dll",
			Necessity: recipes.Spare,
			Effect:    slowMKL,
		},
		{By: `mkl_tbb_thread\.\d+\.dll`, Files: "tbb12.dll", Effect: "oneMKL cannot start its threads"},
		{
			By:        `libtbb\.so\.12(\..*)?`,
			Files:     "libtbbmalloc.so.2 libtcm.so.1",
			Necessity: recipes.Spare,
			Effect:    plainTBB,
			Spelled:   true,
		},
		{By: `tbb12\.dll`, Files: "tbbmalloc.dll tcm.dll", Necessity: recipes.Spare, Effect: plainTBB, Spelled: true},
	},
}
