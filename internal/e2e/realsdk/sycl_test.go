package realsdk

import (
	"os/exec"
	"path/filepath"
	"slices"
	"testing"

	"github.com/ggmlpack/ggmlpack/bundles"
	"github.com/ggmlpack/ggmlpack/internal/testkit"
)

func buildSYCL(t *testing.T, configuration string) bundle {
	t.Helper()
	dir := testkit.Write(t, t.TempDir(), map[string]string{"ggmlpack.yaml": configuration})
	return install(t, testkit.Release(t, "linux-x64/sycl/x64", "--config", filepath.Join(dir, "ggmlpack.yaml")), "sycl")
}

// withCPUDriver returns a bare root whose only driver is Intel's OpenCL for CPUs, which comes with the locked compiler.
func withCPUDriver(t *testing.T, b bundle) *bareRoot {
	t.Helper()
	compiler := intelCompiler(t)
	root := newBareRoot(t, "", b)
	root.add(compiler+"/lib/libOpenCL.so.1", libraryFolder+"libOpenCL.so.1")
	// The driver's links to oneTBB and zlib lead nowhere here, so it runs on the bundle's.
	root.add(compiler+"/lib/intel-ocl-cpu", "/driver")
	root.arguments = append(root.arguments, "--setenv", "OCL_ICD_VENDORS", "/driver/libintelocl.so")
	// ggml links in a build option that only the GPU driver knows. This takes its place.
	root.arguments = append(root.arguments, "--setenv", "SYCL_PROGRAM_COMPILE_OPTIONS", "-w")
	return root
}

func checkSYCL(t *testing.T, b, probe bundle) {
	t.Helper()
	b.wantTrueFloors(t)
	if got := b.requirement(
		bundles.RequireHostLibraries,
	).Names; !slices.Equal(
		got,
		[]string{"libOpenCL.so.1", "libstdc++.so.6"},
	) {
		t.Errorf("the bundle asks the host for %q", got)
	}
	if options := b.module.Options; options["GGML_SYCL_DNN"] != "ON" ||
		options["GGML_SYCL_SUPPORT_LEVEL_ZERO_API"] != "OFF" {
		t.Errorf("recorded options: %v", options)
	}
	root := withCPUDriver(t, b)
	root.add(probe.modulePath(), "/probe.so")
	result := root.run(t, "compute", "/probe.so").Want(t, 0, "gemm: 0 of 4096 wrong on Intel(R) OpenCL")
	root.wantRuntimeFromBundle(t, result, "libsycl.so", "libmkl_sycl_blas.so", "libdnnl.so",
		"libur_adapter_opencl.so", "libur_adapter_level_zero.so")
	b.wantEachLossNamed(t)
}

func TestSYCLProbe(t *testing.T) {
	probe := buildSYCL(t, probeOverride(t, "sycl", "probe.cpp"))
	withCPUDriver(t, probe).run(t, "load").Want(t, 0, "caught: thrown in the module, with 0 uncaught")
	checkSYCL(t, probe, probe)
}

func TestSYCLWhole(t *testing.T) {
	probe := buildSYCL(t, probeOverride(t, "sycl", "probe.cpp"))
	whole := buildSYCL(t, "")
	if whole.runtime.Archive != probe.runtime.Archive {
		t.Errorf("another module on the same SDK has another runtime: %+v and %+v",
			whole.runtime.Archive, probe.runtime.Archive)
	}
	checkSYCL(t, whole, probe)
}

func TestSYCLChoicesThatCannotBeMetFailEarly(t *testing.T) {
	cache(t)
	for tool, choice := range map[string]struct {
		configuration, message string
		have                   *exec.Cmd
	}{
		"ocloc":      {"gpu-targets: {sycl: dg2}", "intel-ocloc", exec.CommandContext(t.Context(), "ocloc", "--help")},
		"Level Zero": {"overrides: [{cells: '*/sycl', cmake: {GGML_SYCL_SUPPORT_LEVEL_ZERO_API: ON}}]", "libze-dev", exec.CommandContext(t.Context(), "pkg-config", "level-zero")},
	} {
		t.Run(tool, func(t *testing.T) {
			testkit.Only(t, choice.have.Run() != nil, "this machine has "+tool)
			t.Chdir(testkit.Write(t, t.TempDir(), map[string]string{"ggmlpack.yaml": choice.configuration}))
			testkit.Ggmlpack(t, "build", "linux-x64/sycl/x64").Want(t, 1, "cmake failed", choice.message)
		})
	}
}
