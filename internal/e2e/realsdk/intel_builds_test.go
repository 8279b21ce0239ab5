package realsdk

import (
	"os"
	"path/filepath"
	"testing"

	"github.com/ggmlpack/ggmlpack/internal/emulate"
	"github.com/ggmlpack/ggmlpack/internal/testkit"
	"github.com/ggmlpack/ggmlpack/internal/testkit/published"
	"github.com/ggmlpack/ggmlpack/internal/testkit/testlibs"
	"github.com/ggmlpack/ggmlpack/matrix"
)

// windowsApplication opens llama.dll by its path, as .NET does. With a second argument it also multiplies two matrices.
// ggml takes only GPUs, so the program then makes the module, and nothing else, see the CPU device as one.
const windowsApplication = `
#include <stdio.h>
#include <windows.h>

typedef void *(*function)();
static function find(const char *library, const char *name) {
	return (function)GetProcAddress(GetModuleHandleA(library), name);
}
#define BASE(name) find("ggml-base.dll", #name)

static int always(void) { return 1; }

static void report_a_gpu(void) {
	char *module = (char *)GetModuleHandleA("ggml-sycl.dll");
	IMAGE_NT_HEADERS *headers = (IMAGE_NT_HEADERS *)(module + ((IMAGE_DOS_HEADER *)module)->e_lfanew);
	IMAGE_DATA_DIRECTORY table = headers->OptionalHeader.DataDirectory[IMAGE_DIRECTORY_ENTRY_IAT];
	void **addresses = (void **)(module + table.VirtualAddress);
	void *is_gpu = find("sycl8.dll", "?is_gpu@device@_V1@sycl@@QEBA_NXZ");
	DWORD before;
	VirtualProtect(addresses, table.Size, PAGE_READWRITE, &before);
	for (size_t i = 0; i < table.Size / sizeof *addresses; i++)
		if (addresses[i] == is_gpu) addresses[i] = always;
}

static int multiply(void) {
	enum { K = 64, M = 32, N = 16 };
	static float a[M][K], b[N][K], product[N][M];
	for (int k = 0; k < K; k++) {
		for (int m = 0; m < M; m++) a[m][k] = (m + 2 * k) % 7 - 3;
		for (int n = 0; n < N; n++) b[n][k] = (3 * n + k) % 5 - 2;
	}
	void *backend = find("ggml-sycl.dll", "ggml_backend_sycl_init")(0);
	struct { size_t size; void *buffer; char no_alloc; } parameters = {1 << 20, 0, 1};
	void *context = BASE(ggml_init)(parameters);
	void *x = BASE(ggml_new_tensor_2d)(context, 0, (long long)K, (long long)M);
	void *y = BASE(ggml_new_tensor_2d)(context, 0, (long long)K, (long long)N);
	void *z = BASE(ggml_mul_mat)(context, x, y);
	void *graph = BASE(ggml_new_graph)(context);
	BASE(ggml_build_forward_expand)(graph, z);
	BASE(ggml_backend_alloc_ctx_tensors)(context, backend);
	BASE(ggml_backend_tensor_set)(x, a, 0ull, sizeof a);
	BASE(ggml_backend_tensor_set)(y, b, 0ull, sizeof b);
	BASE(ggml_backend_graph_compute)(backend, graph);
	BASE(ggml_backend_tensor_get)(z, product, 0ull, sizeof product);
	int right = 0;
	for (int n = 0; n < N; n++)
		for (int m = 0; m < M; m++) {
			float sum = 0;
			for (int k = 0; k < K; k++) sum += a[m][k] * b[n][k];
			right += sum == product[n][m];
		}
	printf("%s: %d of %d right\n", (char *)BASE(ggml_backend_name)(backend), right, M * N);
	return right != M * N;
}

int main(int argc, char **argv) {
	SetEnvironmentVariableA("PATH", "");
	HMODULE llama = LoadLibraryExA(argv[1], 0, LOAD_WITH_ALTERED_SEARCH_PATH);
	if (!llama) return printf("error %lu\n", GetLastError()), 1;
	printf("loaded; llama_decode is %s\n", GetProcAddress(llama, "llama_decode") ? "there" : "absent");
	int status = 0;
	if (argc > 2) {
		report_a_gpu();
		status = multiply();
	}
	fflush(stdout);
	// The vendor's runtime can hang while it is unloaded.
	return TerminateProcess(GetCurrentProcess(), status);
}`

// publishIntelsBuild imports and packs a version of Intel's wheel, and publishes a .NET program that references it.
// It returns the path of llama.dll in the published folder.
func publishIntelsBuild(t *testing.T, version string) string {
	dist := filepath.Join(t.TempDir(), "dist")
	feed := t.TempDir()
	wheel := published.Wheel(t, "win_amd64", "bigdl-core-cpp=="+version)
	testkit.Ggmlpack(t, "import", wheel, "--cell", "win-x64/sycl", "--out", dist).Want(t, 0, "level haswell")
	testkit.Ggmlpack(t, "pack", dist, "--format", "nuget", "--out", feed).Want(t, 0, "Ggml.Backend.Sycl."+version)
	solution := testkit.NewSolution(t, feed)
	solution.Project("app", "Exe", "return 0;", "Ggml.Backend.Sycl")
	out := t.TempDir()
	solution.Run(solution.Dotnet, "publish", "app", "-r", "win-x64", "-p:UseAppHost=false", "-o", out).Want(t, 0)
	return filepath.Join(out, "llama.dll")
}

func TestIntelsOwnWindowsBuildsLoadFromADotnetApplication(t *testing.T) {
	testkit.Full(t)
	testkit.Need(t, "wine")
	// The prefix is this test's own, since it gains an OpenCL driver.
	wine, err := emulate.New(t.Context(), t.TempDir(), matrix.WinX64, "")
	testlibs.Must(t, err)
	program := testkit.Compile(t, testlibs.MinGW, filepath.Join(t.TempDir(), "application.exe"), windowsApplication)
	run := func(env []string, program string, args ...string) testkit.Result {
		cmd := wine.Command(t.Context(), "", program, args...)
		cmd.Env = append(cmd.Env, env...)
		return testkit.Exec(t, cmd)
	}

	older := publishIntelsBuild(t, "2.5.0")
	run(nil, program, wine.Path(older)).Want(t, 0, "llama_decode is there")
	testlibs.Must(t, os.Remove(filepath.Join(filepath.Dir(older), "sycl7.dll")))
	run(nil, program, wine.Path(older)).Want(t, 1, "error 126")

	newer := publishIntelsBuild(t, "2.6.0")
	run(nil, program, wine.Path(newer)).Want(t, 0, "llama_decode is there")

	// A GPU's driver would bring OpenCL.dll and register itself. Here Intel's runtime for the CPU does.
	driver := published.Unpack(t, published.Wheel(t, "win_amd64", "intel-opencl-rt==2025.3.2"), t.TempDir())
	published.Unpack(t, published.Wheel(t, "win_amd64", "tbb==2022.3.1"), driver)
	driver = filepath.Join(driver, "Library", "bin")
	testlibs.Copy(t, filepath.Join(filepath.Dir(newer), "OpenCL.dll"), filepath.Join(driver, "OpenCL.dll"))
	run(
		nil,
		"reg",
		"add",
		`HKLM\SOFTWARE\Khronos\OpenCL\Vendors`,
		"/v",
		wine.Path(filepath.Join(driver, "intelocl64.dll")),
		"/t",
		"REG_DWORD",
		"/d",
		"0",
		"/f",
	).Want(
		t,
		0,
	)
	env := []string{
		"WINEDLLOVERRIDES=opencl=n",
		"CL_CONFIG_TBB_DLL_PATH=" + wine.Path(driver),
		"ONEAPI_DEVICE_SELECTOR=opencl:cpu",
		// The module's own options are for Intel's GPUs.
		"SYCL_PROGRAM_COMPILE_OPTIONS= ",
		"SYCL_PROGRAM_LINK_OPTIONS= ",
	}
	run(env, program, wine.Path(newer), "multiply").Want(t, 0, "SYCL0: 512 of 512 right")
}
