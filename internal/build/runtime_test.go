//go:build linux && amd64

package build_test

import (
	"os"
	"os/exec"
	"strings"
	"testing"

	"github.com/ggmlpack/ggmlpack/bundles"
	"github.com/ggmlpack/ggmlpack/internal/base/fsutil"
	"github.com/ggmlpack/ggmlpack/internal/testkit"
)

// addSDK gives the workshop a stand-in OpenBLAS that has no search path, and so cannot find the library that it
// imports.
func (w *workshop) addSDK(answer string) {
	library := func(name, source string, flags ...string) string {
		return testkit.Compile(
			w,
			"gcc",
			w.path("sdk/lib/"+name),
			source,
			append([]string{"-shared", "-fPIC", "-Wl,-soname," + name}, flags...)...)
	}
	library("libopenblas.so.0", "int helper(void); int vendor(void) { return helper(); }",
		library("libhelper.so.1", "int helper(void) { return "+answer+"; }"))
	_ = os.Symlink("libopenblas.so.0", w.path("sdk/lib/libopenblas.so"))
	w.write("sdk/include/openblas_config.h", "")
	w.write("sdk/LICENSE", "OpenBLAS's terms")
	w.env = append(w.env, "OPENBLAS_ROOT="+w.path("sdk"))
}

func (w *workshop) runtimePart(name string) bundles.Part {
	w.Helper()
	part, ok := w.release(name).Index.Part("linux-x64/blas/runtime")
	if !ok {
		w.Fatalf("%s has no runtime part", name)
	}
	return part
}

const callModule = `
#include <dlfcn.h>
#include <stdio.h>
int main(int argc, char **argv) {
    void *module = dlopen(argv[1], RTLD_NOW);
    if (!module) return puts(dlerror());
    printf("answer %d\n", ((int (*)(void))dlsym(module, "ggml_backend_init"))());
    return 0;
}`

func TestVendorRuntimeWorksUnmodifiedInAMovedFolder(t *testing.T) {
	w := newWorkshop(t)
	w.addSDK("42")
	w.build("linux-x64/blas/x64").Want(w, 0)
	first := w.runtimePart("dist")
	for _, file := range first.Files[:2] {
		if sum, _, err := fsutil.HashFile(w.path("sdk/lib/" + file.Path)); err != nil || sum != file.SHA256 {
			t.Errorf("%s is not the SDK's file: %v", file.Path, err)
		}
	}
	testkit.Exec(w, w.command("install", "dist", "installed", "--all")).Want(w, 0)
	w.must(os.Rename(w.path("sdk"), w.path("away")))
	w.must(os.Rename(w.path("installed"), w.path("moved")))
	program := testkit.Compile(w, "gcc", w.path("call"), callModule, "-ldl")
	testkit.Exec(w, exec.CommandContext(w.Context(), program, w.path("moved/libggml-blas.so"))).Want(w, 0, "answer 42")
	w.must(os.Rename(w.path("away"), w.path("sdk")))

	// Another ggml with another ABI shares the very same part.
	cmake, err := os.ReadFile(w.path("source/CMakeLists.txt"))
	w.must(err)
	w.write("source/CMakeLists.txt", strings.Replace(string(cmake), "MINOR 0", "MINOR 1", 1))
	w.write("ggmlpack.yaml", "defines: {GGML_MAX_NAME: 128}\n")
	w.build("linux-x64/blas/x64", "--out", "next").Want(w, 0)
	if next := w.runtimePart("next"); next.Archive != first.Archive || next.ABI.Compiler != "" {
		t.Errorf("the runtime part changed with ggml: %+v", next)
	}

	// The machine's own SDK may change in any file. The linker has read this one, so it runs again.
	w.addSDK("43")
	w.wantStatuses(0, "core=cached cpu/x64=cached blas=built", "linux-x64/blas/x64", "--out", "next")
	if w.runtimePart("next").Archive == first.Archive {
		t.Error("the runtime part did not follow the SDK")
	}
}

func TestMissingVendorFileFailsBeforeTheModuleCompiles(t *testing.T) {
	w := newWorkshop(t)
	w.addSDK("42")
	w.must(os.Remove(w.path("sdk/lib/libhelper.so.1")))
	w.build("linux-x64/blas/x64", "--out", "partial").Want(w, 1, "libggml-blas.so -> libopenblas.so.0 -> libhelper.so.1")
	if log, _ := os.ReadFile(w.path("compiled")); strings.Contains(string(log), "blas.c") {
		t.Error("the module was compiled")
	}
	w.wantBundles("partial", "linux-x64/cpu")
}

func TestAModuleIsLinkedAgainWhenItsForcedImportsChange(t *testing.T) {
	w := newWorkshop(t)
	w.addSDK("42")
	w.build("linux-x64/blas/x64").Want(w, 0)
	// The files that identify the SDK stay as they are, as they do when only our vendor tables change.
	library := func(name, source string, flags ...string) string {
		return testkit.Compile(
			w, "gcc", w.path("sdk/lib/"+name), source, append(flags, "-shared", "-fPIC", "-Wl,-soname,"+name)...,
		)
	}
	library("libhelper.so.1", "int deep(void); int helper(void) { return deep(); }",
		library("libdeep.so.1", "int deep(void) { return 1; }"))
	w.wantStatuses(0, "core=cached cpu/x64=cached blas=built", "linux-x64/blas/x64")
	w.wantStatuses(0, "core=cached cpu/x64=cached blas=cached", "linux-x64/blas/x64")
	w.build("linux-x64/blas/x64", "--verify").Want(w, 0)
}
