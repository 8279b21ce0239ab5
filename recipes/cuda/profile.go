package cuda

import (
	"fmt"
	"regexp"
	"strings"

	"github.com/ggmlpack/ggmlpack/bundles"
	"github.com/ggmlpack/ggmlpack/internal/base"
	"github.com/ggmlpack/ggmlpack/matrix"
	"github.com/ggmlpack/ggmlpack/recipes"
	"github.com/ggmlpack/ggmlpack/toolchains"
)

// Profile implements recipes.Profiled.
func (r Recipe) Profile() recipes.Profile {
	return recipes.Profile{
		Traits:          bundles.Traits{Driver: "cuda", Priority: 470 + 10*r.Major, Family: "cuda"},
		DividesByTarget: true,
		Switch:          "GGML_CUDA",
		GPUTarget:       architecture,
		Serves: func(gpu recipes.GPU) bool {
			return r.Major < 13 ||
				base.CompareVersions(gpu.DriverVersion, r.spell("#.0")) >= 0 && capability(gpu.Target) >= oldestFor13
		},
		Imported: r.imported,
		Catalog:  catalog,
		Vendor:   vendor,
		Wheels:   vendorWheels[r.Major],
	}
}

var majorInName = regexp.MustCompile(`(?i)^(?:libcu(?:dart|blas)\.so\.|cu(?:dart|blas)64_)(\d\d)`)

func (r Recipe) imported(imports []string) ([]bundles.Requirement, error) {
	for _, name := range imports {
		if match := majorInName.FindStringSubmatch(name); match != nil && match[1] != r.spell("#") {
			return nil, fmt.Errorf("imports %s, so it is built with CUDA %s", name, match[1])
		}
	}
	return []bundles.Requirement{{Type: bundles.RequireCUDADriver, Min: r.spell("#.0")}}, nil
}

var (
	toolkit  = "cuda-nvcc-impl cuda-cudart-dev cuda-driver-dev libcublas-dev"
	wheels12 = []string{"nvidia-cuda-runtime-cu12==12.9.*", "nvidia-cublas-cu12==12.9.*"}
	wheels13 = []string{"nvidia-cuda-runtime==13.*", "nvidia-cublas==13.*"}
	nvidia   = []string{"nvidia"}
)

const clangMajor = "23"

var catalog = toolchains.Catalog{
	Sets: map[string]toolchains.Set{
		// 12.9 is the last release for cards below sm_75. PTX from 13.0 runs on the first driver of that major, 580.
		"cuda12": {Conda: strings.Fields("cuda-version=12.9 " + toolkit)},
		"cuda13": {Conda: strings.Fields("cuda-version=13.0 " + toolkit)},
		// None is packaged for 13.0. ggml needs only the header, as it opens the driver's NVML at run time.
		"nvml-headers": {Conda: []string{"cuda-nvml-dev=12.9"}},
		// It is all headers, so the package for one platform serves every build.
		"cutlass": {Platform: matrix.LinuxX64, Conda: []string{"cutlass=4.3"}},
		// It compiles the host half for Windows. The launcher reads its LLVM text, so a new major release needs testing.
		"clang": {Conda: []string{"clang-" + clangMajor}},
		// Each is the newest runtime of its generation, which serves older builds too.
		"cuda12-runtime-linux-x64":   {Platform: matrix.LinuxX64, Wheels: wheels12},
		"cuda13-runtime-linux-x64":   {Platform: matrix.LinuxX64, Wheels: wheels13},
		"cuda12-runtime-linux-arm64": {Platform: matrix.LinuxArm64, Wheels: wheels12},
		"cuda13-runtime-linux-arm64": {Platform: matrix.LinuxArm64, Wheels: wheels13},
		"cuda12-runtime-win-x64":     {Platform: matrix.WinX64, Wheels: wheels12},
		"cuda13-runtime-win-x64":     {Platform: matrix.WinX64, Wheels: wheels13},
	},
	Runtimes: []toolchains.Runtime{
		{
			Platform: matrix.LinuxX64,
			Imports:  "libcudart.so.12 libcublas*.so.12",
			Sets:     []string{"cuda12-runtime-linux-x64"},
		},
		{
			Platform: matrix.LinuxX64,
			Imports:  "libcudart.so.13 libcublas*.so.13",
			Sets:     []string{"cuda13-runtime-linux-x64"},
		},
		{
			Platform: matrix.LinuxArm64,
			Imports:  "libcudart.so.12 libcublas*.so.12",
			Sets:     []string{"cuda12-runtime-linux-arm64"},
		},
		{
			Platform: matrix.LinuxArm64,
			Imports:  "libcudart.so.13 libcublas*.so.13",
			Sets:     []string{"cuda13-runtime-linux-arm64"},
		},
		{Platform: matrix.WinX64, Imports: "cudart64_12.dll cublas*64_12.dll", Sets: []string{"cuda12-runtime-win-x64"}},
		{Platform: matrix.WinX64, Imports: "cudart64_13.dll cublas*64_13.dll", Sets: []string{"cuda13-runtime-win-x64"}},
	},
}

var vendor = recipes.Vendor{
	Product:   "CUDA",
	Versioned: `libcudart.so.* cudart64_*.dll`,
	Known:     `libcudart.so.1[23] libcudart.so.11.0 cudart64_1[23].dll cudart64_110.dll`,
	Drivers: []recipes.Driver{
		{
			From:  "the NVIDIA driver",
			Files: `libcuda.so* nvcuda.dll libnvidia-*.so* nvml.dll nvapi64.dll libnvcuvid.so* nvcuvid.dll libcudadebugger.so*`,
		},
	},
	Imports: []recipes.Import{
		{By: "libcublas.so.12", Files: "libcublasLt.so.12"}, {By: "cublas64_12.dll", Files: "cublasLt64_12.dll"},
		{By: "libcublas.so.13", Files: "libcublasLt.so.13"}, {By: "cublas64_13.dll", Files: "cublasLt64_13.dll"},
	},
	Packages: []recipes.Package{
		{
			Name:       "the CUDA runtime",
			Files:      `libcudart.so* cudart64_*.dll`,
			From:       "the CUDA Toolkit, the nvidia-cuda-runtime wheel or the cuda-cudart conda package",
			Licensor:   nvidia,
			Unmodified: true,
		},
		{
			Name:       "cuBLAS",
			Files:      `libcublas.so* libcublasLt.so* libnvblas.so* cublas64_*.dll cublasLt64_*.dll nvblas64_*.dll`,
			From:       "the CUDA Toolkit, the nvidia-cublas wheel or the libcublas conda package",
			Licensor:   nvidia,
			Unmodified: true,
		},
		{
			Name:       "NVRTC",
			Files:      `libnvrtc*.so* nvrtc*.dll`,
			From:       "the CUDA Toolkit, the nvidia-cuda-nvrtc wheel or the cuda-nvrtc conda package",
			Licensor:   nvidia,
			Unmodified: true,
		},
		{
			Name:       "nvJitLink",
			Files:      `libnvJitLink.so* nvJitLink_*.dll`,
			From:       "the CUDA Toolkit, the nvidia-nvjitlink wheel or the libnvjitlink conda package",
			Licensor:   nvidia,
			Unmodified: true,
		},
		{Name: "NCCL", Files: `libnccl.so*`,
			From: "the nvidia-nccl wheel or the nccl conda package; GGML_CUDA_NCCL=OFF builds without it", Licensor: nvidia},
	},
}
