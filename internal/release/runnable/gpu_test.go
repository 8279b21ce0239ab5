package runnable

import (
	"strings"
	"testing"

	v1 "github.com/google/go-containerregistry/pkg/v1"

	"github.com/ggmlpack/ggmlpack/bundles"
	"github.com/ggmlpack/ggmlpack/internal/inspect/inventory"
	"github.com/ggmlpack/ggmlpack/internal/testkit"
	"github.com/ggmlpack/ggmlpack/matrix"
)

func TestAnImageDeclaresHowItsGPUIsPassed(t *testing.T) {
	const mounts = "/usr/local/nvidia/lib:/usr/local/nvidia/lib64"
	cuda := bundles.Bundle{
		Backend:  matrix.CUDA13,
		Requires: []bundles.Requirement{{Type: bundles.RequireCUDADriver, Min: "13.0"}},
	}
	for _, c := range []struct {
		bundle              bundles.Bundle
		base, want, devices string
	}{
		{bundle: bundles.Bundle{Backend: matrix.CPU}},
		{
			bundle: cuda,
			want: "NVIDIA_VISIBLE_DEVICES=all NVIDIA_DRIVER_CAPABILITIES=compute,utility " +
				"LD_LIBRARY_PATH=" + mounts + " NVIDIA_REQUIRE_CUDA=cuda>=13.0",
		},
		{
			bundle: bundles.Bundle{Backend: matrix.Vulkan},
			base:   "NVIDIA_VISIBLE_DEVICES=0 NVIDIA_DRIVER_CAPABILITIES=video,compute LD_LIBRARY_PATH=/own",
			want: "NVIDIA_VISIBLE_DEVICES=0 NVIDIA_DRIVER_CAPABILITIES=video,compute,graphics,utility " +
				"LD_LIBRARY_PATH=/own:" + mounts,
			devices: "/dev/dri",
		},
		{bundle: bundles.Bundle{Backend: matrix.HIP}, want: "AMD_VISIBLE_DEVICES=all", devices: "/dev/kfd /dev/dri"},
		{bundle: bundles.Bundle{Backend: matrix.SYCL}, devices: "/dev/dri"},
	} {
		run := v1.Config{Env: strings.Fields(c.base)}
		declareGPU(&run, c.bundle)
		if got := strings.Join(run.Env, " "); got != c.want || run.Labels[devicesLabel] != c.devices {
			t.Errorf("%s has %q and %v, want %q and %q", c.bundle.Backend, got, run.Labels, c.want, c.devices)
		}
	}
}

func TestOnlyNVIDIAsDriverIsLeftToTheEngine(t *testing.T) {
	names := []string{"libcuda.so.1", "libvulkan.so.1", "libze_loader.so.1"}
	bundle := bundles.Bundle{Requires: []bundles.Requirement{{Type: bundles.RequireHostLibraries, Names: names}}}
	under := &baseImage{files: []*inventory.File{{Path: "usr/lib/libze_loader.so.1"}}}
	testkit.WantError(t, checkDrivers(bundle, under), "lacks libvulkan.so.1, which")
}
