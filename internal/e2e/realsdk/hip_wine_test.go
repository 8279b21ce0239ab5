package realsdk

import (
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/ggmlpack/ggmlpack/audit"
	"github.com/ggmlpack/ggmlpack/internal/emulate"
	"github.com/ggmlpack/ggmlpack/internal/testkit"
	"github.com/ggmlpack/ggmlpack/internal/testkit/testlibs"
	"github.com/ggmlpack/ggmlpack/matrix"
)

const mingw = "x86_64-w64-mingw32-gcc"

// standInSDK returns a folder like AMD's HIP SDK for Windows, whose DLLs export all that the locked headers declare.
func standInSDK(t *testing.T) string {
	t.Helper()
	sdk := testkit.Write(t, t.TempDir(), map[string]string{
		"LICENSE.txt": "Stand-ins for the libraries of Advanced Micro Devices.",
		"bin/rocblas/library/TensileLibrary_lazy_gfx1100.dat": "none",
		"bin/rocblas/library/TensileLibrary_lazy_gfx1201.dat": "none",
	})
	headers := hipSet(t, "rocm-headers") + "/include/"
	completed := func(source, header, declaration string) string {
		var names []string
		for _, match := range regexp.MustCompile(declaration).FindAllSubmatch(testlibs.Read(t, headers+header), -1) {
			names = append(names, string(match[1]))
		}
		slices.Sort(names)
		var rest strings.Builder
		for _, name := range slices.Compact(names) {
			if !strings.Contains(source, " "+name+"(") {
				fmt.Fprintf(&rest, "int %s(void) { return 1; }\n", name)
			}
		}
		return source + rest.String()
	}
	compile := func(name, source string, imports ...string) string {
		return testkit.Compile(t, mingw, filepath.Join(sdk, "bin", name), source, append(imports, "-shared")...)
	}
	runtime := string(testlibs.Read(t, "testdata/standin-amdhip.c"))
	// A macro gives some functions a versioned name, such as hipGetDevicePropertiesR0600.
	const declared = `(?:hipError_t\s+|#define hip\w+ )(hip\w+)[(\n]`
	compile("amdhip64_7.dll", completed(runtime, "hip/hip_runtime_api.h", declared))
	compile("amd_comgr0702.dll", "int comgr;")
	// These two import what the real ones do.
	rocBLAS := compile(
		"rocblas.dll",
		"int __vcrt_GetModuleHandleW(void); int product(void) { return __vcrt_GetModuleHandleW(); }",
		hipSet(t, "vc-runtime-win-x64")+"/vcruntime140.dll",
	)
	const callsRocBLAS = "int product(void); int passOn(void) { return product(); }\n"
	compile("hipblas.dll", completed(callsRocBLAS, "hipblas/hipblas.h", `(hipblas\w+)\(`), rocBLAS)
	return sdk
}

// underWine builds the Windows bundle, and runs a C program's main function in its folder.
func underWine(t *testing.T, configuration, body string) testkit.Result {
	t.Helper()
	config := hipConfig(t, "gfx1100", configuration)
	testkit.Need(t, "wine")
	t.Setenv("HIP_PATH", standInSDK(t))
	dist := hipRelease(t, config, "win-x64/hip/x64")
	report, err := audit.Path(t.Context(), dist)
	check(t, err)
	if len(report.Findings) > 0 {
		t.Errorf("the audit is not clean: %+v", report.Findings)
	}
	dir := filepath.Join(t.TempDir(), "installed")
	testkit.Ggmlpack(t, "install", dist, dir, "--all", "--platform", "win-x64").Want(t, 0)
	_, err = os.Stat(filepath.Join(dir, "vcruntime140.dll"))
	check(t, err)
	program := testkit.Compile(t, mingw, filepath.Join(dir, "application.exe"),
		"#include <stdio.h>\n#include <windows.h>\n#include <ggml-backend.h>\nint main(void) {"+body+"}",
		"-I"+filepath.Join(dir, "include"), filepath.Join(dir, "ggml.dll"), filepath.Join(dir, "ggml-base.dll"))
	wine, err := emulate.New(t.Context(), cache(t), matrix.WinX64, "")
	check(t, err)
	cmd := wine.Command(t.Context(), "", program)
	cmd.Dir = dir
	return testkit.Exec(t, cmd)
}

func TestHIPProbeForWindows(t *testing.T) {
	underWine(t, probeOverride(t, "hip", "probe.hip"), `
		HMODULE module = LoadLibraryA("ggml-hip.dll");
		if (!module) return printf("error %lu\n", GetLastError()), 1;
		((int (*)(long long, void *)) GetProcAddress(module, "probe_launch"))(4096, NULL);`,
	).Want(t, 0, "fill<<<3, 32, 64>>>(4096, 2, {1099511627776, 0.5})")
}

func TestHIPWholeForWindows(t *testing.T) {
	result := underWine(t, "", `
		ggml_backend_reg_t backend = ggml_backend_load("ggml-hip.dll");
		if (!backend) return 1;
		printf("loaded %s with %d devices\n", ggml_backend_reg_name(backend), (int) ggml_backend_reg_dev_count(backend));`,
	).Want(t, 0, "loaded ROCm with 0 devices")
	registered := regexp.MustCompile(`registered \d{4,} kernels.*`).FindString(result.Stdout)
	if registered == "" {
		t.Errorf("too few kernels were registered: %s", result.Stdout)
	}
	t.Log(registered)
}

func TestHIPMismatchesForWindowsFailTheBuild(t *testing.T) {
	const header = "#include <hip/hip_runtime.h>\n"
	cache(t)
	files := map[string]string{}
	for _, name := range []string{"name", "layout", "platform"} {
		text, err := os.ReadFile(filepath.Join(testkit.Root(), "recipes/cuda/testdata", "wrong-"+name+".cu"))
		check(t, err)
		files[name+".hip"] = header + string(text)
	}
	files["wrong.cmake"] = `file(GLOB wrong "${CMAKE_CURRENT_LIST_DIR}/*.hip")
cmake_language(DEFER CALL set_property TARGET ggml-hip PROPERTY SOURCES ${wrong})`
	include := filepath.Join(testkit.Write(t, t.TempDir(), files), "wrong.cmake")
	config := hipConfig(t, "gfx1100", "overrides: [{cells: '*/hip', cmake: {CMAKE_PROJECT_ggml_INCLUDE: '"+include+"'}}]")
	t.Setenv("HIP_PATH", standInSDK(t))
	testkit.Ggmlpack(t, "build", "win-x64/hip/x64", "--config", config, "--out", t.TempDir()).Want(t, 1,
		"name.hip: kernel sized<4> has 0 partners in the device code for gfx1100",
		"layout.hip: parameter 2 has 8 bytes at offset 8 on the host and 4 bytes at offset 8 on gfx1100, in kernel flagged",
		"platform.hip:5 depends on the platform")
}
