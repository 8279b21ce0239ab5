package opencl_test

import (
	"testing"

	"github.com/ggmlpack/ggmlpack/matrix"
	"github.com/ggmlpack/ggmlpack/recipes"
	"github.com/ggmlpack/ggmlpack/recipes/opencl"
)

func TestEachPlatformGetsItsGPUsKernelsAndDownloadsNothing(t *testing.T) {
	want := map[matrix.Platform][4]string{
		matrix.LinuxX64:     {"", "OFF", "300", "libOpenCL.so.1"},
		matrix.WinX64:       {"", "OFF", "300", "OpenCL.dll"},
		matrix.WinArm64:     {"adreno", "ON", "300", "OpenCL.dll"},
		matrix.AndroidArm64: {"adreno", "ON", "200", "libOpenCL.so"},
	}
	for _, platform := range matrix.Platforms() {
		var got [4]string
		if _, err := (opencl.Recipe{}).Needs(platform); err == nil {
			module, err := opencl.Recipe{}.Module(recipes.Target{Platform: platform, SDK: []string{"sdk"}})
			if err != nil || module.Options["GGML_OPENCL_ADRENO_BIN_KERNELS_FETCH"] != "OFF" {
				t.Fatalf("%s: %v, %v", platform, module.Options, err)
			}
			got = [4]string{
				module.Variant,
				module.Options["GGML_OPENCL_USE_ADRENO_KERNELS"],
				module.Options["GGML_OPENCL_TARGET_VERSION"],
				module.Stub.File,
			}
		}
		if got != want[platform] {
			t.Errorf("%s: got %q, want %q", platform, got, want[platform])
		}
	}
}
