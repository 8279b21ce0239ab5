// Package vulkan is the recipe for ggml's Vulkan backend. It ships no runtime: the loader and ICDs belong to the driver.
package vulkan

import (
	"errors"
	"path/filepath"
	"runtime"
	"time"

	"github.com/ggmlpack/ggmlpack/bundles"
	"github.com/ggmlpack/ggmlpack/matrix"
	"github.com/ggmlpack/ggmlpack/recipes"
	"github.com/ggmlpack/ggmlpack/toolchains"
)

// Recipe builds the vulkan module.
type Recipe struct{}

// Backend implements recipes.Recipe.
func (Recipe) Backend() matrix.Backend { return matrix.Vulkan }

// Needs implements recipes.Recipe.
func (Recipe) Needs(platform matrix.Platform) (recipes.Needs, error) {
	if platform.OS() == "darwin" {
		return recipes.Needs{}, errors.New("macOS has no Vulkan driver; metal is its GPU backend")
	}
	return recipes.Needs{
		SDK: recipes.SDK{
			Name: "the Vulkan SDK",
			// The spirv-tools that this glslc needs cannot share a prefix with spirv-headers.
			Locked:   []string{"vulkan", "spirv-headers"},
			Variable: "VULKAN_SDK",
			Folders:  []string{"/usr/local", "/usr", "C:/VulkanSDK/*"},
			Markers: [][]string{
				{"bin/glslc", "Bin/glslc.exe"},
				{"include/vulkan/vulkan_core.h", "Include/vulkan/vulkan_core.h"},
				{"include/spirv/unified1/spirv.hpp", "Include/spirv/unified1/spirv.hpp", "Include/spirv-headers/spirv.hpp"},
			},
			Remedy: "install LunarG's SDK, or your distribution's glslc, Vulkan headers and SPIR-V headers",
		},
		Cost:         9 * time.Minute,
		MemoryPerJob: 3 << 30,
	}, nil
}

var loaderNames = map[string]string{"linux": "libvulkan.so.1", "android": "libvulkan.so", "windows": "vulkan-1.dll"}

// Module implements recipes.Recipe.
func (Recipe) Module(target recipes.Target) (recipes.Module, error) {
	glslc := filepath.Join(target.SDK[0], "bin", "glslc")
	if runtime.GOOS == "windows" {
		glslc += ".exe"
	}
	header := filepath.Join(target.SDK[0], "include", "vulkan", "vulkan_core.h")
	if !target.Locked {
		glslc = target.Found[0]
		header = target.Found[1]
	}
	return recipes.Module{
		Options: map[string]string{
			"GGML_VULKAN":             "ON",
			"Vulkan_GLSLC_EXECUTABLE": glslc,
			"Vulkan_INCLUDE_DIR":      filepath.Dir(filepath.Dir(header)),
			// A cross build takes its shaders from the native one, so this only keeps ggml from looking for a second compiler.
			"GGML_VULKAN_SHADERS_GEN_TOOLCHAIN": "unused",
		},
		SharedGeneration: true,
		Stub: &recipes.Stub{
			File:    loaderNames[target.Platform.OS()],
			Header:  header,
			Pattern: `VKAPI_CALL (vk\w+)\(`,
			Option:  "Vulkan_LIBRARY",
		},
		Degraded: map[string]string{
			`GL_(KHR_cooperative_matrix|NV_cooperative_matrix2|EXT_integer_dot_product|EXT_bfloat16) not supported by glslc`: "this glslc is too old for the fastest shaders",
		},
	}, nil
}

// Profile implements recipes.Profiled.
func (Recipe) Profile() recipes.Profile {
	return recipes.Profile{
		Traits: bundles.Traits{Driver: "vulkan", Priority: 200},
		Switch: "GGML_VULKAN", Symbol: "ggml_backend_vk_reg",
		Catalog: toolchains.Catalog{Sets: map[string]toolchains.Set{
			// With the older spirv-tools that the solver would take, glslc fails on "Invalid capability operand: 5447".
			"vulkan":        {Conda: []string{"shaderc=2026.3", "spirv-tools=2026.3", "libvulkan-headers"}},
			"spirv-headers": {Conda: []string{"spirv-headers"}},
		}},
		Vendor: recipes.Vendor{Drivers: []recipes.Driver{
			{From: "the Vulkan loader, which comes with the GPU driver", Loader: true, Files: `libvulkan.so* vulkan-1.dll`},
			{From: "the graphics driver", Files: `libvulkan_*.so amdvlk64.*`},
		}},
	}
}
