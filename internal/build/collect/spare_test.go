//go:build linux && amd64

package collect_test

import (
	"os/exec"
	"path/filepath"
	"testing"

	"github.com/ggmlpack/ggmlpack/bundles"
	"github.com/ggmlpack/ggmlpack/internal/base/fsutil"
	"github.com/ggmlpack/ggmlpack/internal/build/collect"
	"github.com/ggmlpack/ggmlpack/internal/inspect/binfile"
	"github.com/ggmlpack/ggmlpack/internal/testkit"
	"github.com/ggmlpack/ggmlpack/matrix"
)

const hipBLAS = `int rocsolver_sgetrf(void);
int rocblas_sgemm(void);
int hipblasSgetrf(void) { return rocsolver_sgetrf(); }
int hipblasSgemm(void) { return rocblas_sgemm(); }`

func TestASolverThatTheModuleNeverCallsIsLeftOut(t *testing.T) {
	testkit.OnLinuxX64(t)
	sdk := t.TempDir()
	compile := func(name, source string, imports ...string) string {
		flags := []string{"-shared", "-fPIC", "-Wl,--no-as-needed,-z,now,-rpath,$ORIGIN,-soname," + name}
		return testkit.Compile(t, "gcc", filepath.Join(sdk, name), source, append(flags, imports...)...)
	}
	compile("libhipblas.so.3", hipBLAS,
		compile("librocsolver.so.0", "int rocsolver_sgetrf(void) { return 1; }"),
		compile("libproducts.so", "int rocblas_sgemm(void) { return 42; }"))
	bundleFor := func(call string) (dir string) {
		runtime, err := collect.Gather(collect.Request{
			Platform: matrix.LinuxX64,
			SDK:      []string{sdk},
			Importer: "libggml-hip.so",
			Imports:  []string{"libhipblas.so.3"},
			Calls:    []binfile.Symbol{{Name: call}},
		})
		must(t, err)
		must(t, runtime.Relocate(t.TempDir()))
		dir = t.TempDir()
		for _, file := range runtime.Files {
			if file.Role == bundles.RoleLibrary {
				must(t, fsutil.Copy(filepath.Join(dir, file.Path), file.Source))
			}
		}
		return dir
	}
	for call, result := range map[string]int{"hipblasSgemm": 42, "hipblasSgetrf": 1} {
		dir := bundleFor(call)
		if shipped := fsutil.Exists(filepath.Join(dir, "librocsolver.so.0")); shipped != (call == "hipblasSgetrf") {
			t.Errorf("for %s, rocSOLVER is shipped: %v", call, shipped)
		}
		program := testkit.Compile(t, "gcc", filepath.Join(dir, "program"),
			"int "+call+"(void); int main(void) { return "+call+"(); }",
			filepath.Join(dir, "libhipblas.so.3"), "-Wl,-rpath,"+dir)
		testkit.Exec(t, exec.CommandContext(t.Context(), program)).Want(t, result)
	}
}
