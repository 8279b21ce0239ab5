package runnable

import (
	"cmp"

	v1 "github.com/google/go-containerregistry/pkg/v1"

	"github.com/ggmlpack/ggmlpack/bundles"
	"github.com/ggmlpack/ggmlpack/internal/backends"
	"github.com/ggmlpack/ggmlpack/internal/base"
)

// devicesLabel lists the device nodes to give the container. No engine takes those from an image.
const devicesLabel = "io.github.ggmlpack.devices"

// access is how a container reaches the GPUs of one driver API.
type access struct {
	// nvidia names the parts of the driver that NVIDIA's container toolkit must mount. The loader reads NVML, in "utility".
	nvidia []string
	// amd is set where AMD's container toolkit serves.
	amd     bool
	devices string
}

var accessByDriver = map[string]access{
	"cuda":       {nvidia: []string{"compute", "utility"}},
	"hip":        {amd: true, devices: "/dev/kfd /dev/dri"},
	"level-zero": {devices: "/dev/dri"},
	"opencl":     {devices: "/dev/dri"},
	"openvino":   {devices: "/dev/dri"},
	"vulkan":     {nvidia: []string{"compute", "graphics", "utility"}, devices: "/dev/dri"},
}

// mountedLibraries are what NVIDIA's toolkit puts into a container. Any other must be in the image.
var mountedLibraries = base.ParseGlobs("libcuda.so* libnvidia-*")

// declareGPU sets what the vendors' container toolkits read. It keeps the GPUs that the base has chosen.
func declareGPU(run *v1.Config, bundle bundles.Bundle) {
	way := accessByDriver[cmp.Or(bundle.Driver, backends.Profile(bundle.Backend).Traits.Driver)]
	if way.nvidia != nil {
		setVariable(run, "NVIDIA_VISIBLE_DEVICES", cmp.Or(variable(run, "NVIDIA_VISIBLE_DEVICES"), "all"))
		if variable(run, "NVIDIA_DRIVER_CAPABILITIES") != "all" {
			addToList(run, "NVIDIA_DRIVER_CAPABILITIES", ",", way.nvidia...)
		}
		// Some Kubernetes device plug-ins mount the driver here, and leave ld.so.cache alone.
		addToList(run, "LD_LIBRARY_PATH", ":", "/usr/local/nvidia/lib", "/usr/local/nvidia/lib64")
	}
	for _, need := range bundle.Requires {
		if need.Type == bundles.RequireCUDADriver {
			// This replaces the base's, which is for a CUDA runtime that the bundle does not use.
			setVariable(run, "NVIDIA_REQUIRE_CUDA", "cuda>="+need.Min)
		}
	}
	if way.amd {
		setVariable(run, "AMD_VISIBLE_DEVICES", cmp.Or(variable(run, "AMD_VISIBLE_DEVICES"), "all"))
	}
	if way.devices != "" {
		if run.Labels == nil {
			run.Labels = map[string]string{}
		}
		run.Labels[devicesLabel] = way.devices
	}
}
