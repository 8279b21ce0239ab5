package openvino

import (
	"github.com/ggmlpack/ggmlpack/bundles"
	"github.com/ggmlpack/ggmlpack/matrix"
	"github.com/ggmlpack/ggmlpack/recipes"
	"github.com/ggmlpack/ggmlpack/toolchains"
)

// Profile implements recipes.Profiled.
func (Recipe) Profile() recipes.Profile {
	return recipes.Profile{
		// ggml calls the backend's device a GPU even where it is the CPU, so a program would move its work there once it is loaded.
		Traits:  bundles.Traits{Driver: "openvino", Priority: -150, OnRequest: true},
		Switch:  "GGML_OPENVINO",
		Catalog: catalog,
		Vendor:  vendor,
		Wheels: []recipes.Wheel{
			{
				Name:    "openvino",
				Files:   "libopenvino*.so* libtbb*.so* libhwloc.so* cache.json",
				Folders: map[string]string{"linux": "openvino/libs"},
			},
		},
	}
}

var catalog = toolchains.Catalog{
	Sets: map[string]toolchains.Set{
		"openvino-linux-x64": {Platform: matrix.LinuxX64, Wheels: []string{"openvino==2026.4.1"}},
		"opencl-cxx-headers": {Conda: []string{"clhpp", "opencl-headers"}},
		// With gcc 13's headers, the module would need a newer libstdc++ than Debian 12 has.
		"gcc11-linux-x64": {Conda: []string{"gxx_impl_linux-64=11", "sysroot_linux-64=2.28"}},
	},
	Runtimes: []toolchains.Runtime{
		{Platform: matrix.LinuxX64, Imports: "libopenvino.so.2641", Sets: []string{"openvino-linux-x64"}},
	},
}

// core matches the library that opens the plug-ins. Its group is the release, such as 2641 for 2026.4.1.
const core = `libopenvino\.so\.(\d{4})`

var vendor = recipes.Vendor{
	Product: "OpenVINO", Versioned: "libopenvino.so.*", Known: "libopenvino.so.26??",
	PlugIns: "libopenvino_*_plugin.so",
	Packages: []recipes.Package{
		{
			Name:     "OpenVINO",
			Files:    "libopenvino*.so* openvino*.dll",
			From:     "Intel's archive of it or the openvino wheel",
			Licensor: []string{"intel", "openvino"},
		},
	},
	Opens: []recipes.Opening{
		{
			By:      core,
			Files:   "libopenvino_intel_cpu_plugin.so",
			Effect:  "OpenVINO cannot compute on the CPU, which is ggml's default device for it",
			Spelled: true,
		},
		{
			By:        core,
			Files:     "libopenvino_intel_gpu_plugin.so",
			Necessity: recipes.Advised,
			Effect:    "OpenVINO finds no GPU",
			Spelled:   true,
		},
		{
			By:        core,
			Files:     "libopenvino_intel_npu_plugin.so",
			Necessity: recipes.Advised,
			Effect:    "OpenVINO finds no NPU",
			Spelled:   true,
		},
		{
			By:        core,
			Files:     "libopenvino_auto_batch_plugin.so",
			Necessity: recipes.Advised,
			Effect:    "a GPU cannot batch requests for throughput",
			Spelled:   true,
		},
		{
			By:        core,
			Files:     "libopenvino_auto_plugin.so libopenvino_hetero_plugin.so",
			Necessity: recipes.Spare,
			Effect:    "the AUTO and HETERO devices are missing",
			Spelled:   true,
		},
		{
			By:        core,
			Files:     "libopenvino_ir_frontend.so.${1}",
			Necessity: recipes.Advised,
			Effect:    "a compiled model cannot be read back from the cache",
		},
		// oneTBB is what opens it, but only OpenVINO asks oneTBB to.
		{
			By:        core,
			Files:     "libtbbbind_2_5.so.3",
			Necessity: recipes.Advised,
			Effect:    "threads are not bound to fast cores or to memory nodes",
		},
		{
			By:        `libopenvino_intel_gpu_plugin\.so`,
			Files:     "cache.json",
			Data:      true,
			Necessity: recipes.Advised,
			Effect:    "the GPU's kernels are not tuned",
		},
	},
}
