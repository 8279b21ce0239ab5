package cuda_test

import (
	"os"
	"path/filepath"
	"testing"

	"github.com/ggmlpack/ggmlpack/internal/base/fsutil"
	"github.com/ggmlpack/ggmlpack/internal/emulate"
	"github.com/ggmlpack/ggmlpack/internal/testkit"
	"github.com/ggmlpack/ggmlpack/internal/testkit/testlibs"
	"github.com/ggmlpack/ggmlpack/matrix"
)

const opener = `#include <stdio.h>
#include <windows.h>
int main(void) {
	HMODULE module = LoadLibraryA("ggml-cuda.dll");
	if (!module) return printf("error %lu\n", GetLastError()), 1;
	GetProcAddress(module, "ggml_backend_init")();
	return puts("initialised") < 0;
}`

// .ci/run runs the tests whose names start with TestWindows.
func TestWindowsModule(t *testing.T) {
	testkit.Full(t)
	testkit.Need(t, "wine")
	dir := installed(t, testkit.Release(t, "win-x64/cuda13/x64", "--config", cutDown(t, "sm_90, compute_75")), "win-x64")
	cache, err := fsutil.CacheRoot()
	testlibs.Must(t, err)
	wine, err := emulate.New(t.Context(), cache, matrix.WinX64, "")
	testlibs.Must(t, err)
	program := testkit.Compile(t, "x86_64-w64-mingw32-gcc", filepath.Join(dir, "open.exe"), opener)

	testlibs.Windows.Library(t, filepath.Join(dir, "nvcuda.dll"), "int cuInit(void) { return 100; /* no device */ }")
	testkit.Exec(t, wine.Command(t.Context(), "", program)).Want(t, 0, "initialised")

	// In place of NVIDIA's DLLs, stand-ins show what the module hands to them.
	standIn := testlibs.Windows.Library(t, filepath.Join(t.TempDir(), "standin.dll"),
		string(testlibs.Read(t, "testdata/standin.c")))
	for _, name := range []string{"nvcuda.dll", "cudart64_13.dll", "cublas64_13.dll"} {
		testlibs.Must(t, os.Remove(filepath.Join(dir, name)))
		testlibs.Copy(t, filepath.Join(dir, name), standIn)
	}
	testkit.Exec(
		t,
		wine.Command(t.Context(), "", program),
	).Want(t, 0, "variable table", "registered",
		"apply<<<3, 32, 64>>>(4096, 2, {1099511627776, 0.5})")
}

func TestWindowsMismatchesFailTheBuild(t *testing.T) {
	testkit.Full(t)
	config := cutDown(t, "sm_90", "wrong-name.cu", "wrong-layout.cu", "wrong-platform.cu")
	testkit.Ggmlpack(t, "build", "win-x64/cuda13/x64", "--config", config, "--out", t.TempDir()).Want(
		t,
		1,
		"wrong-name.cu: kernel sized<4> has 0 partners in the device code for sm_90",
		"wrong-layout.cu: parameter 2 has 8 bytes at offset 8 on the host and 4 bytes at offset 8 on sm_90, in kernel flagged",
		"width at ggml/src/ggml-cuda/wrong-platform.cu:4 depends on the platform",
	)
}
