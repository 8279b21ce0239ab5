package cuda_test

import (
	"path/filepath"
	"slices"
	"testing"

	"github.com/ggmlpack/ggmlpack/internal/testkit"
	"github.com/ggmlpack/ggmlpack/internal/toolchains"
	"github.com/ggmlpack/ggmlpack/matrix"
	"github.com/ggmlpack/ggmlpack/recipes"
	"github.com/ggmlpack/ggmlpack/recipes/cuda"
)

func locked(gpuTargets ...string) recipes.Target {
	return recipes.Target{
		Platform:   matrix.LinuxX64,
		Locked:     true,
		SDK:        []string{"toolkit", "nvml"},
		GPUTargets: gpuTargets,
	}
}

func TestTargetSpellings(t *testing.T) {
	module, err := cuda.Recipe{Major: 13}.Module(locked("90", "9.0", "sm_90", "90-real", "compute_75", "120a", "SM_86"))
	if got, want := module.Options["CMAKE_CUDA_ARCHITECTURES"], "90;90-real;75-virtual;120a;86-real"; err != nil ||
		got != want {
		t.Errorf("got %q, %v; want %q", got, err, want)
	}
	_, err = cuda.Recipe{Major: 13}.Module(locked("gfx1100"))
	testkit.WantError(t, err, "gfx1100", "sm_86")
	_, err = cuda.Recipe{Major: 13}.Module(locked("sm_61"))
	testkit.WantError(t, err, "sm_61", "build cuda12")
}

// ownToolkit finds a toolkit of the given files as a build would.
func ownToolkit(
	t *testing.T,
	recipe cuda.Recipe,
	platform matrix.Platform,
	folder string,
	files ...string,
) (recipes.Target, error) {
	t.Helper()
	dir := filepath.Join(t.TempDir(), folder)
	for _, name := range append(files, "include/cublas_api.h") {
		testkit.Write(t, dir, map[string]string{name: name})
	}
	t.Setenv("CUDA_PATH", dir)
	needs, err := recipe.Needs(platform)
	if err != nil || !needs.NativeOnly || needs.MSVC != (platform == matrix.WinX64) {
		t.Fatalf("%s needs %+v, %v", platform, needs, err)
	}
	sdk, err := toolchains.SystemSDK(needs.SDK)
	if err != nil {
		return recipes.Target{}, err
	}
	return recipes.Target{Platform: platform, SDK: sdk.Dirs, Found: sdk.Found, CXX: "host-compiler"}, nil
}

func TestMachinesToolkitDecidesDefaultsAndDriver(t *testing.T) {
	const before12 = "50-virtual;61-real;70-real;"
	const common = "75-real;80-real;86-real;89-real;90"
	for _, c := range []struct {
		major                  int
		platform               matrix.Platform
		folder, nvcc, cudart   string
		targets, driver, links string
	}{
		{12, matrix.LinuxX64, "cuda", "bin/nvcc", "lib64/libcudart.so.12.4.127", before12 + common, "12.0", "libcublas.so.12"},
		{12, matrix.LinuxX64, "usr", "bin/nvcc", "lib/x86_64-linux-gnu/libcudart.so.12.8.90", before12 + common + ";120a-real", "12.4", "libcublas.so.12"},
		{13, matrix.LinuxArm64, "cuda", "bin/nvcc", "lib64/libcudart.so.13.0.96", common + ";87-real;110-real;120a-real;121a-real", "13.0", "libcublas.so.13"},
		{12, matrix.WinX64, "CUDA/v12.9", "bin/nvcc.exe", "bin/cudart64_12.dll", before12 + common + ";120a-real", "12.4", "cublas64_12.dll"},
		{13, matrix.WinX64, "CUDA/v13.0", "bin/nvcc.exe", "bin/x64/cudart64_13.dll", common + ";120a-real", "13.0", "cublas64_13.dll"},
	} {
		recipe := cuda.Recipe{Major: c.major}
		target, err := ownToolkit(t, recipe, c.platform, c.folder, c.nvcc, c.cudart)
		if err != nil {
			t.Fatal(err)
		}
		module, err := recipe.Module(target)
		if err != nil {
			t.Fatal(err)
		}
		for name, want := range map[string]string{
			"CMAKE_CUDA_ARCHITECTURES": c.targets, "CMAKE_CUDA_COMPILER": filepath.Join(target.SDK[0], c.nvcc),
			"CMAKE_CUDA_HOST_COMPILER": "host-compiler", "CUDAToolkit_ROOT": target.SDK[0], "GGML_CUDA_NCCL": "OFF",
		} {
			if got := module.Options[name]; got != want {
				t.Errorf("%s: %s is %q, want %q", c.cudart, name, got, want)
			}
		}
		if module.Requires[0].Min != c.driver || !slices.Contains(module.Runtime, c.links) {
			t.Errorf("%s: requires %v and links %v", c.cudart, module.Requires, module.Runtime)
		}
	}
}

func TestToolkitOfAnotherMajorIsRefused(t *testing.T) {
	_, err := ownToolkit(t, cuda.Recipe{Major: 13}, matrix.LinuxX64, "cuda", "bin/nvcc", "lib64/libcudart.so.12.4.127")
	testkit.WantError(t, err, "CUDA_PATH", "not the CUDA 13 Toolkit")
}
