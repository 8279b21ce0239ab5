package audit_test

import (
	"path/filepath"
	"testing"

	"github.com/ggmlpack/ggmlpack/internal/testkit"
	"github.com/ggmlpack/ggmlpack/internal/testkit/testlibs"
)

func TestMetalNeedsItsShaders(t *testing.T) {
	t.Parallel()
	dir := t.TempDir()
	mac.Library(t, join(dir, "lib/libggml-metal.dylib"),
		`const char *say(void) { return "%s: default.metallib not found, loading kernel sources"; }`)
	want(t, run(t, dir), "error missing-runtime-file default.metallib")
	testkit.Write(t, dir, map[string]string{"bin/default.metallib": "MTLB"})
	want(t, run(t, dir), "warning missing-runtime-file default.metallib")
	clean(t, testkit.Write(t, dir, map[string]string{"lib/kernels/norm.metal": "kernel"}))
	clean(
		t,
		mac.Library(t, join(t.TempDir(), "libggml-metal.dylib"),
			`const char *say(void) { return "%s: using embedded metal library"; }`),
	)
}

func TestTwoOpenMPRuntimesInOneProcess(t *testing.T) {
	on(t, elfAndPE, func(t *testing.T, target testlibs.Target, dir string) {
		runtime := func(elf, pe string) string { return target.Library(t, join(dir, either(target, elf, pe)), provider) }
		llvm := runtime("libomp.so", "libomp.dll")
		intel := runtime("libiomp5.so", "libiomp5md.dll")
		gnu := runtime("libgomp.so.1", "libgomp-1.dll")
		target.Library(t, join(licensed(t, dir), target.Name("ggml-blas")), module, intel)
		testkit.Write(t, dir, map[string]string{"LICENSE-LLVM": "LLVM"})
		for lib, findings := range map[string][]string{
			intel: nil, llvm: {"error mixed-openmp " + filepath.Base(llvm)}, gnu: {"warning mixed-openmp " + filepath.Base(gnu)},
		} {
			target.Library(t, join(dir, target.Name("ggml-cpu")), module, lib)
			want(t, run(t, dir), findings...)
		}
	})
}
