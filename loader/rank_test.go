package loader

import (
	"fmt"
	"testing"

	"github.com/ggmlpack/ggmlpack/bundles"
	"github.com/ggmlpack/ggmlpack/host"
	"github.com/ggmlpack/ggmlpack/internal/load/choose"
	"github.com/ggmlpack/ggmlpack/matrix"
)

func TestOpenCLRanksBelowTheCPUUnlessAskedFor(t *testing.T) {
	for _, c := range []struct {
		option Option
		want   string
	}{
		{AllUsable(), "[Vulkan0 CPU GPUOpenCL BLAS]"},
		{Prefer(matrix.OpenCL), "[GPUOpenCL Vulkan0 CPU BLAS]"},
		{Only(matrix.OpenCL, matrix.Vulkan), "[GPUOpenCL Vulkan0 CPU BLAS]"},
		{RequireGPU(), "[GPUOpenCL Vulkan0 CPU BLAS]"},
	} {
		devices := []Device{
			{
				Name:    "GPUOpenCL",
				Backend: matrix.OpenCL,
				Type:    host.Integrated,
				card:    &choose.GPU{},
				chosen: &choose.Candidate{
					Bundle: bundles.Bundle{Backend: matrix.OpenCL},
					Traits: bundles.Traits{Priority: -100},
				},
			},
			{Name: "Vulkan0", Backend: matrix.Vulkan, Type: host.Integrated},
			{Name: "BLAS", Backend: matrix.BLAS, Type: TypeAccelerator},
			{Name: "CPU", Backend: matrix.CPU, Type: TypeCPU},
		}
		rank(devices, apply([]Option{c.option}).Trial.Policy)
		if fmt.Sprint(devices) != c.want {
			t.Errorf("got %v, want %s", devices, c.want)
		}
	}
}
