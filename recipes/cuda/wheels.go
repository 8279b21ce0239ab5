package cuda

import "github.com/ggmlpack/ggmlpack/recipes"

const (
	cudartFiles = "libcudart.so* cudart64_*.dll"
	cublasFiles = "libcublas.so* libcublasLt.so* cublas64_*.dll cublasLt64_*.dll"
)

var sharedFolders = map[string]string{"linux": "nvidia/cu13/lib", "windows": "nvidia/cu13/bin/x86_64"}

// vendorWheels has NVIDIA's wheels by major version.
var vendorWheels = map[int][]recipes.Wheel{
	12: {
		{
			Name:          "nvidia-cuda-runtime-cu12",
			Conda:         "cuda-cudart",
			Files:         cudartFiles,
			StableInMajor: true,
			Folders:       map[string]string{"linux": "nvidia/cuda_runtime/lib", "windows": "nvidia/cuda_runtime/bin"},
		},
		{
			Name:          "nvidia-cublas-cu12",
			Conda:         "libcublas",
			Files:         cublasFiles,
			StableInMajor: true,
			Folders:       map[string]string{"linux": "nvidia/cublas/lib", "windows": "nvidia/cublas/bin"},
		},
	},
	13: {
		{
			Name:          "nvidia-cuda-runtime",
			Conda:         "cuda-cudart",
			Files:         cudartFiles,
			StableInMajor: true,
			Folders:       sharedFolders,
		},
		{Name: "nvidia-cublas", Conda: "libcublas", Files: cublasFiles, StableInMajor: true, Folders: sharedFolders},
	},
}
