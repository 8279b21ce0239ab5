package audit_test

import (
	"strings"
	"testing"

	"github.com/ggmlpack/ggmlpack/audit"
	"github.com/ggmlpack/ggmlpack/internal/testkit"
	"github.com/ggmlpack/ggmlpack/internal/testkit/testlibs"
)

func TestKernelPacksMustBeThereAndWhole(t *testing.T) {
	on(t, elfAndPE, func(t *testing.T, target testlibs.Target, dir string) {
		const pattern = "../.kpack/solver_lib_@GFXARCH@.kpack"
		solver := target.Library(t, join(dir, "lib", either(target, "librocsolver.so.0", "rocsolver.dll")),
			provider+testlibs.Embed(target, either(target, ".rocm_kpack_ref", ".kpackrf"), testlibs.PackReference(pattern)))
		target.Library(t, join(dir, "lib", target.Name("kernels")),
			user+testlibs.Embed(target, ".hip_fatbin", testlibs.OffloadBundle("gfx1100", "gfx1201")), solver)
		want(t, run(t, licensed(t, dir)), "error missing-gpu-data "+pattern)
		testkit.Write(t, dir, map[string]string{".kpack/solver_lib_gfx11-generic.kpack": testlibs.Pack})
		want(t, run(t, dir), "error missing-gpu-data gfx1201")
		testkit.Write(t, dir, map[string]string{".kpack/solver_lib_gfx1201.kpack": testlibs.Pack[:16]})
		want(t, run(t, dir), "error missing-gpu-data solver_lib_gfx1201.kpack")
		testkit.Write(t, dir, map[string]string{".kpack/solver_lib_gfx1201.kpack": testlibs.Pack})
		clean(t, dir)
	})
}

func TestHIPKernelsWithNoCodeAnywhereAreAnError(t *testing.T) {
	dir := t.TempDir()
	linux.Library(
		t,
		join(dir, "libkernels.so"),
		`__attribute__((section(".hipFatBinSegment"), used)) static const char wrapper[] = "HIPF";`+
			testlibs.Embed(linux, ".hip_fatbin", make([]byte, 64)),
	)
	want(t, run(t, dir), "error missing-gpu-data libkernels.so")
}

func TestAMissingRuntimeIsToldWholeInOneRun(t *testing.T) {
	for missing, phrases := range map[string][]string{
		"sycl7.dll":           {"pi_win_proxy_loader.dll", "pi_level_zero.dll", " --cell win-x64/sycl`"},
		"mkl_sycl_blas.4.dll": {"mkl_core.2.dll", "mkl_tbb_thread.2.dll", "tbb12.dll"},
		"cublas64_12.dll":     {"cublasLt64_12.dll", "--cell win-x64/cuda12`"},
		"hipblas.dll":         {"rocblas.dll", "rocblas/library", "--cell win-x64/hip --sdk"},
	} {
		dir := t.TempDir()
		windows.Library(t, join(dir, "llama.dll"), user, windows.Library(t, join(t.TempDir(), missing), provider))
		says(t, want(t, run(t, dir), "error missing-library "+missing), phrases...)
	}
}

func TestTheAdviceFitsTheModulesOwnCUDA(t *testing.T) {
	t.Parallel()
	absent := func(name string) string { return linux.Library(t, join(t.TempDir(), name), provider) }
	advice := func(imports ...string) *audit.Report {
		dir := t.TempDir()
		linux.Library(t, join(dir, "libggml-cuda.so"), module, imports...)
		return run(t, dir)
	}
	says(t, advice(absent("libcudart.so.13")), "--cell linux-x64/cuda13` gathers")
	withNCCL := advice(absent("libcudart.so.12"), absent("libnccl.so.2"))
	says(t, withNCCL, "--cell linux-x64/cuda12 --sdk SDK`", "that has libnccl.so.2.")
	for _, report := range []*audit.Report{
		withNCCL, advice(absent("libcudart.so.11")), advice(absent("libcudart.so.13"), absent("libggml-base.so")),
	} {
		if strings.Contains(text(report), "/cuda13") {
			t.Error(text(report))
		}
	}
}

func TestEachReleaseOfOneAPI2026NeedsItsOwnFiles(t *testing.T) {
	for spelled, findings := range map[string][]string{
		"OpenCL.dll": nil,
		"other.dll":  {"error missing-runtime-file ur_loader.dll", "error missing-runtime-file ur_adapter_opencl.dll"},
	} {
		dir := licensed(t, t.TempDir())
		proxy := windows.Library(t, join(dir, "ur_win_proxy_loader.dll"), provider)
		windows.Library(t, join(dir, "sycl9.dll"), user+`const char *name(void) { return "`+spelled+`"; }`, proxy)
		for _, adapter := range []string{"ur_adapter_level_zero.dll", "ur_adapter_level_zero_v2.dll"} {
			windows.Library(t, join(dir, adapter), provider)
		}
		want(t, run(t, dir), findings...)
	}
}

func TestAnSDKNewerThanTheTablesOnlyWarns(t *testing.T) {
	dir := licensed(t, t.TempDir())
	linux.Library(t, join(dir, "libsycl.so.12"), provider)
	says(
		t,
		want(
			t,
			run(t, dir),
			"warning missing-runtime-file libsycl.so.12",
			"warning missing-runtime-file libur_adapter_level_zero.so.0",
			"warning missing-runtime-file libur_adapter_level_zero_v2.so.0",
		),
		"release of oneAPI that ggmlpack does not know",
	)
}
