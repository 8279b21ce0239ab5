package realsdk

import (
	"encoding/json"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"testing"

	"github.com/ggmlpack/ggmlpack/internal/testkit"
	"github.com/ggmlpack/ggmlpack/internal/toolchains"
	"github.com/ggmlpack/ggmlpack/loader"
)

// intelCompiler returns the folder of the locked SYCL compiler, which comes with Intel's OpenCL runtime for CPUs.
func intelCompiler(t *testing.T) string {
	t.Helper()
	lock, err := toolchains.LoadLock("")
	check(t, err)
	compiler, err := lock.Set(cache(t), "dpcpp")
	check(t, err)
	check(t, compiler.Install(t.Context(), nil))
	return compiler.Prefix()
}

// shim compiles a file of testdata into a library.
func shim(t *testing.T, source string, flags ...string) string {
	t.Helper()
	text, err := os.ReadFile(filepath.Join("testdata", source))
	check(t, err)
	return testkit.Compile(t, "gcc", filepath.Join(t.TempDir(), "shim.so"), string(text),
		append(flags, "-shared", "-fPIC")...)
}

// wantEachProductRight reads the output of `ggmlpack check --json`. The device must not have declined a product.
func wantEachProductRight(t *testing.T, result testkit.Result, device string) {
	t.Helper()
	var report struct{ Products []loader.Result }
	check(t, json.Unmarshal([]byte(result.Want(t, 0).Stdout), &report))
	t.Log(result.Stderr)
	right := 0
	for _, product := range report.Products {
		if product.Device == device && product.Status == "ok" {
			t.Logf("%s deviates by %.2g", product.Product, product.Deviation)
			right++
		}
	}
	if right != 10 {
		t.Errorf("%s got %d of 10 products right: %+v", device, right, report.Products)
	}
}

func TestSYCLComputes(t *testing.T) {
	cache(t)
	root := withCPUDriver(t, buildSYCL(t, ""))
	root.add(testkit.Binary(t), "/ggmlpack")
	root.add(shim(t, "level_zero.c"), libraryFolder+"libze_loader.so.1")
	root.add(shim(t, "sycl_as_gpu.c"), "/sycl_as_gpu.so")
	command := []string{
		"--setenv", "LD_PRELOAD", "/sycl_as_gpu.so",
		"--setenv", "ONEAPI_DEVICE_SELECTOR", "opencl:0",
		"--setenv", "SYCL_PROGRAM_LINK_OPTIONS", " ",
		"--setenv", "HOME", "/tmp",
		"/ggmlpack", "check", "/bundle", "--backend", "sycl", "--json",
	}
	cmd := exec.CommandContext(t.Context(), testkit.Need(t, "bwrap"), slices.Concat(root.arguments, command)...)
	wantEachProductRight(t, testkit.Exec(t, cmd), "SYCL0")
}

func TestOpenCLComputes(t *testing.T) {
	compiler := intelCompiler(t)
	dist := testkit.Release(t, "linux-x64/opencl/x64")
	libraries := t.TempDir()
	check(t, os.Symlink(compiler+"/lib/libOpenCL.so.1", filepath.Join(libraries, "libOpenCL.so.1")))
	store := t.TempDir()
	shared := t.TempDir()
	cmd := exec.CommandContext(t.Context(), testkit.Binary(t), "check", dist, "--backend", "opencl", "--json")
	// With no other variable, the first start has the usual deadline.
	cmd.Env = []string{
		"GGMLPACK_CACHE=" + store,
		"TMPDIR=" + shared,
		"LD_LIBRARY_PATH=" + libraries,
		"OCL_ICD_VENDORS=" + compiler + "/lib/intel-ocl-cpu/libintelocl.so",
		"OPENCL_LAYERS=" + shim(t, "cpu_as_gpu.c", "-idirafter", compiler+"/include"),
	}
	wantEachProductRight(t, testkit.Exec(t, cmd), "GPUOpenCL")

	kernels, _ := filepath.Glob(filepath.Join(store, "store", "v1", "kernels", "*.clbin"))
	elsewhere, _ := filepath.Glob(filepath.Join(shared, "*"))
	if len(kernels) < 100 || len(elsewhere) > 0 {
		t.Errorf("the store has %d kernels, and the temporary folder has %q", len(kernels), elsewhere)
	}
}
