package opencl_test

import (
	"os"
	"os/exec"
	"path/filepath"
	"testing"

	"github.com/ggmlpack/ggmlpack/internal/testkit"
)

const listDevices = `
#include <stdio.h>
#include "ggml-backend.h"
int main(int argc, char **argv) {
    ggml_backend_load_all_from_path(argv[1]);
    ggml_backend_reg_t opencl = ggml_backend_reg_by_name("OpenCL");
    if (opencl) printf("OpenCL is loaded, with %zu devices\n", ggml_backend_reg_dev_count(opencl));
    return !opencl;
}`

func TestLoadsOnPoCLAndSaysWhyItHasNoDevice(t *testing.T) {
	testkit.Full(t)
	icd, err := os.ReadFile("/etc/OpenCL/vendors/pocl.icd")
	if err != nil {
		testkit.Lacks(t, "PoCL")
	}
	dist := testkit.Release(t, "linux-x64/opencl/x64")
	dir := filepath.Join(t.TempDir(), "installed")
	t.Setenv("OCL_ICD_VENDORS", testkit.Write(t, t.TempDir(), map[string]string{"pocl.icd": string(icd)}))
	t.Setenv("GGMLPACK_CACHE", t.TempDir())
	testkit.Ggmlpack(t, "check", dist, "--backend", "opencl").Want(t, 1, "takes only Adreno and Intel GPUs")

	// The loader never opened the module, so stock ggml has to.
	testkit.Ggmlpack(t, "install", dist, dir, "--all").Want(t, 0)
	program := testkit.Compile(t, "gcc", filepath.Join(t.TempDir(), "devices"), listDevices,
		"-I"+filepath.Join(dir, "include"), "-L"+dir, "-lggml", "-lggml-base", "-Wl,-rpath,"+dir)
	t.Log(
		testkit.Exec(
			t,
			exec.CommandContext(t.Context(), program, dir),
		).Want(t, 0, "OpenCL is loaded, with 0 devices",
			"Portable Computing Language").Stderr,
	)
}
