// Package cuda is the recipe for ggml's CUDA backend, built with CUDA 12 or 13. It ships cudart,
// and cuBLAS unless the configuration says otherwise.
package cuda

import (
	"errors"
	"fmt"
	"path/filepath"
	"strings"
	"time"

	"github.com/ggmlpack/ggmlpack/bundles"
	"github.com/ggmlpack/ggmlpack/matrix"
	"github.com/ggmlpack/ggmlpack/recipes"
)

// Recipe builds the cuda module with one major release of the toolkit.
type Recipe struct {
	// Major is 12 or 13.
	Major int
}

// Backend implements recipes.Recipe.
func (r Recipe) Backend() matrix.Backend { return matrix.Backend(r.spell("cuda#")) }

// spell puts the major release in place of each #.
func (r Recipe) spell(text string) string { return strings.ReplaceAll(text, "#", fmt.Sprint(r.Major)) }

func (r Recipe) list(text string) []string { return strings.Fields(r.spell(text)) }

// ofOtherMajors turns globs for this major release's files into globs for those of the others, from 10 to 19.
func (r Recipe) ofOtherMajors(globs []string) []string {
	return strings.Fields(strings.ReplaceAll(strings.Join(globs, " "), r.spell("#"), fmt.Sprintf("1[^%d]", r.Major%10)))
}

// The files that the markers find in the machine's own toolkit.
const (
	foundNVCC = iota
	foundCudart
)

// Needs implements recipes.Recipe.
func (r Recipe) Needs(platform matrix.Platform) (recipes.Needs, error) {
	sdk := recipes.SDK{
		Name:     r.spell("the CUDA # Toolkit"),
		Locked:   r.lockedSets(platform),
		Variable: "CUDA_PATH",
		Remedy:   "install it from NVIDIA, with nvcc and cuBLAS's development files",
	}
	switch platform {
	case matrix.LinuxX64, matrix.LinuxArm64:
		sdk.Folders = r.list("/usr/local/cuda /usr/local/cuda-#* /opt/cuda /usr")
		sdk.Markers = [][]string{
			foundNVCC:   {"bin/nvcc"},
			foundCudart: r.list("lib64/libcudart.so.#.* lib/libcudart.so.#.* lib/*-linux-gnu/libcudart.so.#.*"),
			r.list("include/cublas_api.h targets/*/include/cublas_api.h"),
		}
		sdk.OtherReleases = r.ofOtherMajors(sdk.Markers[foundCudart])
	case matrix.WinX64:
		sdk.Folders = []string{r.spell("C:/Program Files/NVIDIA GPU Computing Toolkit/CUDA/v#.*")}
		sdk.Markers = [][]string{
			foundNVCC:   {"bin/nvcc.exe"},
			foundCudart: r.list("bin/cudart64_#.dll bin/x64/cudart64_#.dll"),
			{"include/cublas_api.h"},
		}
		// CUDA 11 calls its runtime cudart64_110.dll.
		sdk.OtherReleases = append(r.ofOtherMajors(sdk.Markers[foundCudart]), "bin/cudart64_110.dll")
		sdk.MSVCBelow = "14.50"
		sdk.MSVCHeader = "include/crt/host_config.h"
	default:
		return recipes.Needs{}, errors.New("CUDA is built for linux-x64, linux-arm64 and win-x64 only")
	}
	return recipes.Needs{
		SDK:             sdk,
		NativeOnly:      true,
		MSVC:            platform == matrix.WinX64,
		CrossWhenLocked: true,
		Cost:            87 * time.Minute,
		DefaultTargets:  len(r.releaseDefaults(recipes.Target{Platform: platform, Locked: true})),
		MemoryPerJob:    2 << 30,
	}, nil
}

// Module implements recipes.Recipe.
func (r Recipe) Module(target recipes.Target) (recipes.Module, error) {
	architectures, err := r.architectures(target)
	if err == nil && target.CuBLAS == recipes.CuBLASNone {
		architectures, err = withoutOldTargets(architectures, len(target.GPUTargets) > 0)
	}
	if err != nil {
		return recipes.Module{}, err
	}
	nvcc := filepath.Join(target.SDK[0], "bin", "nvcc")
	if !target.Locked {
		nvcc = target.Found[foundNVCC]
	}
	cudart, cublas := r.libraries(target.Platform)
	module := recipes.Module{
		Options: map[string]string{
			"GGML_CUDA":                "ON",
			"CMAKE_CUDA_ARCHITECTURES": strings.Join(architectures, ";"),
			"CMAKE_CUDA_COMPILER":      nvcc,
			"CMAKE_CUDA_HOST_COMPILER": target.CXX,
			"CUDAToolkit_ROOT":         target.SDK[0],
			"GGML_CUDA_FA":             "ON",
			// Off in ggml alone, but on in llama.cpp's releases, whose generation speed depends on it.
			"GGML_CUDA_GRAPHS": "ON",
			// ggml would link NCCL on any build machine that has it.
			"GGML_CUDA_NCCL": "OFF",
		},
		Runtime:  []string{cudart, cublas},
		Requires: []bundles.Requirement{{Type: bundles.RequireCUDADriver, Min: r.spell("#.0")}},
	}
	if target.Locked {
		r.useLockedToolkit(&module, target)
	}
	if r.Major == 12 && r.atLeast12(8, target) {
		// From 12.8 ggml compresses its kernels in a way that drivers read from 12.4.
		module.Requires[0].Min = "12.4"
	}
	if target.CuBLAS == recipes.CuBLASOnDemand || target.CuBLAS == recipes.CuBLASNone {
		err = r.useBuiltInBLAS(&module, target)
	}
	return module, err
}
