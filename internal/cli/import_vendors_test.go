//go:build linux && amd64

package cli_test

import (
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/ggmlpack/ggmlpack/internal/inspect/inventory"
	"github.com/ggmlpack/ggmlpack/internal/testkit"
)

const mingw = "x86_64-w64-mingw32-gcc"

// windowsModule builds a DLL that imports one function of each named DLL. "#1" stands for the first by ordinal.
func windowsModule(t *testing.T, out string, imports map[string]string) {
	t.Helper()
	scratch := t.TempDir()
	var source, calls strings.Builder
	flags := []string{"-shared"}
	for dll, function := range imports {
		export := function
		if function == "#1" {
			function = fmt.Sprint("first", len(flags))
			export = function + " @1 NONAME"
		}
		def := filepath.Join(scratch, dll+".def")
		implib := filepath.Join(scratch, dll+".a")
		testkit.Write(t, scratch, map[string]string{dll + ".def": "LIBRARY \"" + dll + "\"\nEXPORTS\n" + export + "\n"})
		testkit.Compile(t, mingw, filepath.Join(scratch, dll), "void "+function+"(void) {}", "-shared", def,
			"-Wl,--out-implib,"+implib)
		fmt.Fprintf(&source, "void %s(void);\n", function)
		fmt.Fprintf(&calls, "%s();", function)
		flags = append(flags, implib)
	}
	testkit.Compile(
		t,
		mingw,
		out,
		source.String()+"__declspec(dllexport) void *ggml_backend_init(void) {"+calls.String()+" return 0; }",
		flags...)
}

func TestImportCollectsRealWindowsRuntimes(t *testing.T) {
	testkit.Full(t)
	for name, c := range map[string]struct {
		backend, module string
		imports         map[string]string
		ships           string
	}{
		"CUDA 12": {"cuda12", "ggml-cuda.dll", map[string]string{"cudart64_12.dll": "cudaMalloc", "cublas64_12.dll": "cublasCreate_v2", "nvcuda.dll": "cuInit"}, "cublasLt64_12.dll"},
		"CUDA 13": {"cuda13", "ggml-cuda.dll", map[string]string{"cudart64_13.dll": "cudaMalloc", "cublas64_13.dll": "cublasCreate_v2", "nvcuda.dll": "cuInit"}, "cublasLt64_13.dll"},
		"oneAPI 2024": {
			"sycl", "ggml-sycl.dll",
			map[string]string{"sycl7.dll": "__sycl_register_lib", "mkl_sycl_blas.4.dll": "#1", "svml_dispmd.dll": "#1", "libmmd.dll": "#1"},
			"pi_win_proxy_loader.dll pi_level_zero.dll pi_opencl.dll mkl_core.2.dll mkl_tbb_thread.2.dll tbb12.dll msvcp140.dll",
		},
		"oneAPI 2025": {
			"sycl", "ggml-sycl.dll",
			map[string]string{"sycl8.dll": "__sycl_register_lib", "mkl_sycl_blas.5.dll": "#1", "dnnl.dll": "dnnl_version", "svml_dispmd.dll": "#1", "libmmd.dll": "#1"},
			"ur_win_proxy_loader.dll ur_loader.dll ur_adapter_level_zero.dll ur_adapter_level_zero_v2.dll ur_adapter_opencl.dll umf.dll " +
				"libsycl-native-bfloat16.spv mkl_core.2.dll mkl_tbb_thread.2.dll tbb12.dll msvcp140.dll",
		},
		"oneAPI 2026": {
			"sycl", "ggml-sycl.dll",
			map[string]string{"sycl9.dll": "__sycl_register_lib", "mkl_sycl_blas.6.dll": "#1", "dnnl.dll": "dnnl_version", "svml_dispmd.dll": "#1", "libmmd.dll": "#1"},
			"ur_win_proxy_loader.dll ur_adapter_level_zero.dll umf.dll mkl_core.3.dll mkl_def.3.dll mkl_tbb_thread.3.dll tbb12.dll msvcp140.dll",
		},
	} {
		t.Run(name, func(t *testing.T) {
			dist := filepath.Join(t.TempDir(), "dist")
			built := newForeignBuild(t, mingw, "1.1.1", 64).dir
			installed := filepath.Join(t.TempDir(), "installed")
			c.imports["ggml-base.dll"] = "ggml_init"
			windowsModule(t, filepath.Join(built, c.module), c.imports)
			t.Log(testkit.Ggmlpack(t, "import", built, "--cell", "win-x64/"+c.backend, "--out", dist).Want(t, 0).Stdout)
			testkit.Ggmlpack(t, "install", dist, installed, "--platform", "win-x64", "--backend", c.backend).Want(t, 0)
			// Without its index, the folder is judged by its binaries alone.
			if err := os.Remove(filepath.Join(installed, "ggmlpack.json")); err != nil {
				t.Fatal(err)
			}
			if found := auditFindings(t, installed, 0); len(found) > 0 {
				t.Errorf("the audit finds %v", found)
			}
			entries, _ := os.ReadDir(installed)
			var vendorFiles []string
			for _, entry := range entries {
				if name := entry.Name(); !strings.Contains(name, "ggml") &&
					(inventory.NamedLikeLibrary(name) || strings.HasSuffix(name, ".spv")) {
					vendorFiles = append(vendorFiles, name)
				}
			}
			t.Log(vendorFiles)
			for name := range strings.FieldsSeq(c.ships) {
				if !slices.Contains(vendorFiles, name) {
					t.Errorf("the bundle lacks %s", name)
				}
			}
			// The module alone must bring the whole list in one run.
			told := strings.ToLower(
				testkit.Ggmlpack(t, "audit", "--json", alone(t, filepath.Join(built, c.module))).Want(t, 1).Stdout,
			)
			for _, name := range vendorFiles {
				if !strings.Contains(told, strings.ToLower(name)) {
					t.Errorf("the audit of the module alone does not name %s", name)
				}
				checkMissed(t, installed, name)
			}
		})
	}
}

// checkMissed takes one file out of a folder, and wants the audit to name it.
func checkMissed(t *testing.T, dir, name string) {
	t.Helper()
	path := filepath.Join(dir, name)
	aside := filepath.Join(filepath.Dir(dir), name)
	if err := os.Rename(path, aside); err != nil {
		t.Fatal(err)
	}
	status := 1
	if strings.HasSuffix(name, ".spv") || strings.HasPrefix(name, "mkl_def") {
		// Only a few kernels use these, so their absence is a warning.
		status = -1
	}
	if found := auditFindings(t, dir, status); !slices.Contains(found, strings.ToLower(name)) {
		t.Errorf("without %s, the audit names %v", name, found)
	}
	if err := os.Rename(aside, path); err != nil {
		t.Fatal(err)
	}
}

// auditFindings returns the names in the audit's findings, in lower case. A status of -1 accepts any.
func auditFindings(t *testing.T, path string, status int) (names []string) {
	t.Helper()
	result := testkit.Ggmlpack(t, "audit", "--json", path)
	if status >= 0 {
		result.Want(t, status)
	}
	var report struct{ Findings []struct{ Name string } }
	if err := json.Unmarshal([]byte(result.Stdout), &report); err != nil {
		t.Fatal(err)
	}
	for _, finding := range report.Findings {
		names = append(names, strings.ToLower(finding.Name))
	}
	return names
}
