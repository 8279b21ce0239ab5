package realsdk

import (
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/ggmlpack/ggmlpack/bundles"
	"github.com/ggmlpack/ggmlpack/internal/testkit"
)

func sidRoot(t *testing.T) string { return filepath.Join(cache(t), "test", "sid") }

// buildInSid returns how the build ended, and its release's folder.
func buildInSid(t *testing.T, configuration string) (result testkit.Result, dist string) {
	t.Helper()
	root := sidRoot(t)
	testkit.Need(t, "bwrap")
	if _, err := os.Stat(root); err != nil {
		testkit.Need(t, "mmdebstrap")
	}
	// The root has no package client, so the source and the locked tools are fetched out here.
	testkit.Release(t, "linux-x64/cpu/x64")
	cmd := exec.CommandContext(t.Context(), filepath.Join(testkit.Root(), "scripts", "sid-root"), root,
		testkit.Binary(t), "build", "linux-x64/hip/x64")
	cmd.Dir = testkit.Write(t, t.TempDir(), map[string]string{"ggmlpack.yaml": configuration})
	return testkit.Exec(t, cmd), filepath.Join(cmd.Dir, "dist")
}

func buildHIP(t *testing.T, configuration string) bundle {
	t.Helper()
	result, dist := buildInSid(t, "gpu-targets: {hip: gfx1100}\n"+configuration)
	result.Want(t, 0)
	return install(t, dist, "hip")
}

// checkHIP returns what the application said in a root that has no ROCm.
func checkHIP(t *testing.T, b bundle) testkit.Result {
	t.Helper()
	b.wantTrueFloors(t)
	if got := b.requirement(bundles.RequireGPUTargets).Targets; len(got) != 1 || got[0].Name != "gfx1100" {
		t.Errorf("the module's targets are %v", got)
	}
	kernels := b.runtimeFiles(bundles.RoleData)
	for _, path := range kernels {
		if strings.Contains(path, "gfx") && !strings.Contains(path, "gfx1100") {
			t.Errorf("%s is for another GPU", path)
		}
	}
	for _, want := range []string{"TensileLibrary_lazy_gfx1100.dat", "_fallback.dat"} {
		if !slices.ContainsFunc(kernels, func(path string) bool { return strings.HasSuffix(path, want) }) {
			t.Errorf("rocBLAS has no %s", want)
		}
	}
	driver := []string{"libdrm.so.2", "libdrm_amdgpu.so.1"}
	if got := b.requirement(bundles.RequireHostLibraries).Names; !slices.Equal(got, append(driver, "libstdc++.so.6")) {
		t.Errorf("the bundle asks the host for %q", got)
	}
	root := newBareRoot(t, sidRoot(t), b)
	root.addLibraries(sidRoot(t), driver...)
	result := root.run(t, "load")
	root.wantRuntimeFromBundle(t, result, "libamdhip64.so", "libhsa-runtime64.so", "libamd_comgr.so",
		"librocblas.so", "libhipblas.so")
	b.wantEachLossNamed(t)
	return result
}

func TestHIPProbe(t *testing.T) {
	checkHIP(
		t,
		buildHIP(t, probeOverride(t, "hip", "probe.hip")),
	).Want(t, 0,
		"caught: thrown in the module, with 0 uncaught")
}

func TestHIPWhole(t *testing.T) {
	checkHIP(t, buildHIP(t, "")).Want(t, 0, "loaded ROCm with 0 devices")
}

func TestHIPTargetsWithoutKernelsFailEarly(t *testing.T) {
	kernels, _ := filepath.Glob(sidRoot(t) + libraryFolder + "rocblas/*/library/*gfx1201*")
	testkit.Only(t, len(kernels) == 0, "this rocBLAS has kernels for the newest default target")
	// A compiler that does not exist shows whether CMake was reached.
	result, _ := buildInSid(t, "overrides: [{cells: '*/hip', cmake: {CMAKE_HIP_COMPILER: /absent}}]")
	result.Want(t, 1, "gfx1201", "drop the target")
}
