package sycl

import (
	"github.com/ggmlpack/ggmlpack/bundles"
	"github.com/ggmlpack/ggmlpack/matrix"
	"github.com/ggmlpack/ggmlpack/recipes"
	"github.com/ggmlpack/ggmlpack/toolchains"
)

// Profile implements recipes.Profiled.
func (Recipe) Profile() recipes.Profile {
	return recipes.Profile{
		Traits:    bundles.Traits{Driver: "level-zero", Priority: 400},
		Switch:    "GGML_SYCL",
		GPUTarget: device,
		Catalog:   catalog,
		Vendor:    vendor,
	}
}

var runtime2026 = []string{
	"intel-sycl-rt==2026.2.1",
	"intel-cmplr-lib-rt==2026.2.1",
	"intel-cmplr-lib-ur==2026.2.1",
	"intel-cmplr-lic-rt==2026.2.1",
	"intel-openmp==2026.2.1",
	"mkl==2026.2.0",
	"onemkl-sycl-blas==2026.2.0",
	"onednn==2026.1.0",
	"tbb==2023.2.0",
	"umf==1.2.*",
	"tcmlib==1.6.*",
}

var catalog = toolchains.Catalog{
	Sets: map[string]toolchains.Set{
		// A SYCL module uses the host's libstdc++.
		// With gcc 11's headers it runs on RHEL 9; with gcc 13's, not even on Debian 12.
		"dpcpp": {Conda: []string{"dpcpp_impl_linux-64=2025.3.2", "gxx_impl_linux-64=11", "sysroot_linux-64=2.28"}},
		"onemkl-linux-x64": {Platform: matrix.LinuxX64, Wheels: []string{
			"mkl==2025.3.1",
			"mkl-devel==2025.3.1",
			"mkl-include==2025.3.1",
			"onemkl-sycl-blas==2025.3.1",
			"onemkl-sycl-include==2025.3.1",
			"onednn==2025.3.0",
			"onednn-devel==2025.3.0",
			"tbb==2022.3.1",
			"tbb-devel==2022.3.1",
		}},
		// Bundles take the compiler's runtime from Intel's wheels: conda-forge's needs a newer libstdc++, and
		// libxml2 and ICU.
		"sycl-runtime-linux-x64": {Platform: matrix.LinuxX64, Wheels: []string{
			"intel-sycl-rt==2025.3.2",
			"intel-cmplr-lib-rt==2025.3.2",
			"intel-cmplr-lib-ur==2025.3.2",
			"intel-cmplr-lic-rt==2025.3.2",
			"umf==1.0.*",
			"tcmlib==1.4.*",
		}},
		// Each of these is the newest runtime of its generation, which serves older builds too.
		"oneapi2024-runtime-win-x64": {Platform: matrix.WinX64, Wheels: []string{
			"intel-sycl-rt==2024.2.1",
			"intel-cmplr-lib-rt==2024.2.1",
			"intel-cmplr-lib-ur==2024.2.1",
			"intel-openmp==2024.2.1",
			"mkl==2024.2.2",
			"onemkl-sycl-blas==2024.2.2",
			"tbb==2021.13.1",
			"onednn-devel==2024.2.1",
		}},
		"oneapi2025-runtime-win-x64": {Platform: matrix.WinX64, Wheels: []string{
			"intel-sycl-rt==2025.3.2",
			"intel-cmplr-lib-rt==2025.3.2",
			"intel-cmplr-lib-ur==2025.3.2",
			"intel-openmp==2025.3.2",
			"mkl==2025.3.1",
			"onemkl-sycl-blas==2025.3.1",
			"tbb==2022.3.1",
			"umf==1.0.*",
			"tcmlib==1.4.*",
			// On Windows it is the development wheel that holds dnnl.dll. The other has its third-party notices.
			"onednn-devel==2025.3.0",
			"onednn==2025.3.0",
		}},
		"oneapi2026-runtime-linux-x64": {Platform: matrix.LinuxX64, Wheels: runtime2026},
		"oneapi2026-runtime-win-x64":   {Platform: matrix.WinX64, Wheels: append(runtime2026, "onednn-devel==2026.1.0")},
	},
	Runtimes: []toolchains.Runtime{
		{
			Platform: matrix.LinuxX64,
			Imports:  "libsycl.so.9 libmkl_sycl_blas.so.6",
			Sets:     []string{"oneapi2026-runtime-linux-x64"},
		},
		{
			Platform: matrix.WinX64,
			Imports:  "sycl9.dll mkl_sycl_blas.6.dll mkl_core.3.dll",
			Sets:     []string{"oneapi2026-runtime-win-x64"},
		},
		{
			Platform: matrix.LinuxX64,
			Imports:  "libsycl.so.8 libmkl_sycl_blas.so.5",
			Sets:     []string{"sycl-runtime-linux-x64", "onemkl-linux-x64"},
		},
		{
			Platform: matrix.WinX64,
			Imports:  "sycl7.dll mkl_sycl_blas.4.dll pi_*.dll",
			Sets:     []string{"oneapi2024-runtime-win-x64"},
		},
		{
			Platform: matrix.WinX64,
			Imports:  "sycl8.dll mkl_sycl_blas.5.dll mkl_core.2.dll dnnl.dll libmmd.dll svml_dispmd.dll libiomp5md.dll",
			Sets:     []string{"oneapi2025-runtime-win-x64"},
		},
	},
}
