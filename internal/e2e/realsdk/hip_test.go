package realsdk

import (
	"bytes"
	"crypto/rand"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/ggmlpack/ggmlpack/bundles"
	"github.com/ggmlpack/ggmlpack/internal/base"
	"github.com/ggmlpack/ggmlpack/internal/release"
	"github.com/ggmlpack/ggmlpack/internal/remote/apt"
	"github.com/ggmlpack/ggmlpack/internal/testkit"
	"github.com/ggmlpack/ggmlpack/internal/toolchains"
	"github.com/ggmlpack/ggmlpack/matrix"
	"github.com/ggmlpack/ggmlpack/recipes"
	"github.com/ggmlpack/ggmlpack/recipes/hip"
)

// hipConfig returns the path of a configuration for the locked tools.
func hipConfig(t *testing.T, targets, more string) string {
	t.Helper()
	cache(t)
	t.Setenv("ROCM_PATH", "")
	text := "gpu-targets: {hip: [" + targets + "]}\n" + more
	return filepath.Join(testkit.Write(t, t.TempDir(), map[string]string{"ggmlpack.yaml": text}), "ggmlpack.yaml")
}

// hipRelease builds in the test's own environment, which names the SDK for Windows.
func hipRelease(t *testing.T, config string, cells ...string) (dist string) {
	t.Helper()
	dist = t.TempDir()
	testkit.Ggmlpack(t, append([]string{"build", "--config", config, "--out", dist}, cells...)...).Want(t, 0)
	return dist
}

func buildHIP(t *testing.T, configuration string) bundle {
	t.Helper()
	return install(t, hipRelease(t, hipConfig(t, "gfx1100", configuration), "linux-x64/hip/x64"), "hip")
}

// hipSet installs one of the locked sets, and returns its prefix.
func hipSet(t *testing.T, name string) string {
	t.Helper()
	lock, err := toolchains.LoadLock("")
	check(t, err)
	set, err := lock.Set(cache(t), name)
	check(t, err)
	check(t, set.Install(t.Context(), nil))
	return set.Prefix()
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
	var size int64
	for _, file := range b.runtime.Files {
		size += file.Size
		if strings.Contains(file.Path, "solver") {
			t.Errorf("the runtime holds %s", file.Path)
		}
	}
	if floor := b.requirement(bundles.RequireGlibc).Min; size > 550e6 || floor != "2.38" {
		t.Errorf("the runtime has %d bytes and needs glibc %s, which the manual does not say", size, floor)
	}
	// This machine's own glibc may be too old.
	stable := t.TempDir()
	check(t, apt.Unpack(t.Context(), stable, "trixie", "amd64",
		strings.Fields("download libc6 libgcc-s1 libstdc++6 libdrm2 libdrm-amdgpu1")...))
	root := newBareRoot(t, stable, b)
	root.addLibraries(stable, driver...)
	result := root.run(t, "load")
	root.wantRuntimeFromBundle(t, result, "libamdhip64.so", "libhsa-runtime64.so", "libamd_comgr.so",
		"librocblas.so", "libhipblas.so")
	b.wantEachLossNamed(t)
	return result
}

func TestHIPProbe(t *testing.T) {
	b := buildHIP(t, probeOverride(t, "hip", "probe.hip"))
	checkHIP(t, b).Want(t, 0, "caught: thrown in the module, with 0 uncaught")
}

func TestHIPWhole(t *testing.T) {
	checkHIP(t, buildHIP(t, "")).Want(t, 0, "loaded ROCm with 0 devices")
}

func TestHIPTargetsWithoutKernelsFailEarly(t *testing.T) {
	// A compiler that does not exist shows whether CMake was reached.
	config := hipConfig(t, "gfx1150", "overrides: [{cells: '*/hip', cmake: {CMAKE_HIP_COMPILER: /absent}}]")
	testkit.Ggmlpack(t, "build", "linux-x64/hip/x64", "--config", config, "--out", t.TempDir()).
		Want(t, 1, "gfx1150", "drop the target")
}

func TestHIPRecipeKnowsTheLockedKernels(t *testing.T) {
	files, err := filepath.Glob(hipSet(t, "rocm-runtime-linux-x64") + "/lib/*/rocblas/*/library/TensileLibrary_lazy_*")
	check(t, err)
	var served []string
	for _, file := range files {
		served = append(served, base.GfxTargetIn(filepath.Base(file)))
	}
	module, err := hip.Recipe{}.Module(recipes.Target{Platform: matrix.LinuxX64, Locked: true, SDK: make([]string, 4)})
	check(t, err)
	if !slices.Equal(served, slices.Sorted(slices.Values(module.KernelsFor))) {
		t.Errorf("rocBLAS has kernels for %s, but the recipe says %s", served, module.KernelsFor)
	}
}

// AMD puts a rocm.cfg with this flag beside its clang.
func TestHIPLinksWithoutARunPathUnderAMDsSettings(t *testing.T) {
	rocm := testkit.Write(
		t,
		t.TempDir(),
		map[string]string{"rocm.cfg": "-frtlib-add-rpath", "lib/libamdhip64.so": "", "a.o": ""},
	)
	module, err := hip.Recipe{}.Module(
		recipes.Target{Platform: matrix.LinuxX64, SDK: []string{rocm}, Found: make([]string, 1)},
	)
	check(t, err)
	namesROCm := func(flags ...string) bool {
		link := []string{
			"-###",
			"--config",
			rocm + "/rocm.cfg",
			"--rocm-path=" + rocm,
			"--hip-link",
			"-shared",
			rocm + "/a.o",
		}
		cmd := exec.CommandContext(t.Context(), hipSet(t, "hip-clang")+"/bin/clang++-22", append(link, flags...)...)
		return strings.Contains(testkit.Exec(t, cmd).Want(t, 0).Stderr, `"-rpath" "`+rocm)
	}
	if !namesROCm() || namesROCm(strings.Fields(module.Flags.Link)...) {
		t.Errorf("the run path must come with rocm.cfg, and go with %s", module.Flags.Link)
	}
}

func TestHIPCompilesEachTargetOnceForBothPlatforms(t *testing.T) {
	probe := probeOverride(t, "hip", "probe.hip")
	t.Setenv("HIP_PATH", standInSDK(t))
	hipRelease(t, hipConfig(t, "gfx1100", probe), "linux-x64/hip/x64")
	hipRelease(t, hipConfig(t, "gfx1201", probe), "win-x64/hip/x64")
	// A flag that changes no text keeps the objects of an earlier run from being reused.
	probe = strings.Replace(probe, "cmake: {", "cmake: {CMAKE_HIP_FLAGS: -DRUN_"+rand.Text()+", ", 1)
	began := time.Now()
	dist := hipRelease(t, hipConfig(t, "gfx1100, gfx1201", probe), "linux-x64/hip/x64", "win-x64/hip/x64")
	logs, err := filepath.Glob(cache(t) + "/work/*-x64-hip-*/build.log")
	check(t, err)
	logs = slices.DeleteFunc(logs, func(log string) bool {
		info, err := os.Stat(log)
		return err != nil || info.ModTime().Before(began)
	})
	if len(logs) != 2 {
		t.Errorf("the build wrote the logs %s", logs)
	}
	for _, log := range logs {
		text, err := os.ReadFile(log)
		check(t, err)
		if bytes.Contains(text, []byte("compiling device code")) {
			t.Errorf("%s tells of device code that was compiled again", log)
		}
	}
	built, err := release.Open(dist)
	check(t, err)
	for _, id := range []string{"linux-x64/hip", "linux-x64/hip/runtime", "win-x64/hip", "win-x64/hip/runtime"} {
		part, _ := built.Index.Part(id)
		if _, ok := built.Index.ForTarget(part, "gfx1201"); !ok {
			t.Errorf("there is no %s for gfx1201 alone", id)
		}
	}
}
