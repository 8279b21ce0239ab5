package loader_test

import (
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/ggmlpack/ggmlpack/internal/testkit"
)

// computingSource calls only ggml_backend_load_all, multiplies two matrices on the best device, and prints what it has mapped.
const computingSource = `
#include <stdio.h>
#include <stdlib.h>
#include "ggml-alloc.h"
#include "ggml-backend.h"
int main(void) {
    ggml_backend_load_all();
    ggml_backend_t best = ggml_backend_init_best();
    struct ggml_context *context = ggml_init((struct ggml_init_params){1 << 20, NULL, true});
    struct ggml_tensor *a = ggml_new_tensor_2d(context, GGML_TYPE_F32, 64, 64), *product = ggml_mul_mat(context, a, a);
    struct ggml_cgraph *graph = ggml_new_graph(context);
    ggml_build_forward_expand(graph, product);
    ggml_backend_alloc_ctx_tensors(context, best);
    static float numbers[64 * 64];
    for (int i = 0; i < 64 * 64; i++) numbers[i] = i / 64 % 4;
    ggml_backend_tensor_set(a, numbers, 0, sizeof numbers);
    if (ggml_backend_graph_compute(best, graph) != GGML_STATUS_SUCCESS) return 3;
    ggml_backend_tensor_get(product, numbers, 0, sizeof numbers);
    printf("best=%s backends=%zu product=%g\n", ggml_backend_name(best), ggml_backend_reg_count(), numbers[2 * 64 + 3]);
    FILE *maps = fopen("/proc/self/maps", "r");
    for (int next; (next = getc(maps)) != EOF;) putchar(next);
}`

const ctypesSource = `
import ctypes, sys
ggml = ctypes.CDLL(sys.argv[1])
ggml.ggml_backend_init_best.restype = ctypes.c_void_p
ggml.ggml_backend_name.restype = ctypes.c_char_p
name = ggml.ggml_backend_name(ctypes.c_void_p(ggml.ggml_backend_init_best())).decode()
print(f"best={name} backends={ggml.ggml_backend_reg_count()}")
print(open("/proc/self/maps").read())
`

func TestRealGPUWithTheChooser(t *testing.T) {
	testkit.Only(
		t,
		os.Getenv(releaseVariable) != "",
		"set "+releaseVariable+" to a release with the chooser, cpu, vulkan and cuda13",
	)
	t.Setenv("GGMLPACK_CACHE", t.TempDir())
	dir := installAll(t, os.Getenv(releaseVariable))
	if _, err := os.Stat(filepath.Join(dir, "ggmlpack-chooser")); err != nil {
		t.Fatal("the release has no chooser")
	}
	program := testkit.Compile(t, "gcc", filepath.Join(t.TempDir(), "compute"), computingSource,
		"-I"+filepath.Join(dir, "include"), "-L"+dir, "-Wl,-rpath,"+dir, "-lggml", "-lggml-base")
	for _, c := range []struct{ request, want, absent string }{
		{"", "best=CUDA0 backends=2", "libggml-vulkan"},
		{"vulkan", "best=Vulkan0 backends=2", "libggml-cuda"},
		{"cpu", "best=CPU backends=1", "libggml-cuda libggml-vulkan libcuda libvulkan libnvidia"},
	} {
		for language, line := range map[string][]string{"C": {program}, "Python": {testkit.Need(t, "python3"), "-c", ctypesSource, filepath.Join(dir, "libggml.so")}} {
			t.Run(language+"/"+c.request, func(t *testing.T) {
				t.Setenv("GGMLPACK_BACKEND", c.request)
				result := testkit.Exec(
					t,
					exec.CommandContext(t.Context(), line[0], line[1:]...),
				).Want(t, 0,
					c.want+map[string]string{"C": " product=384\n"}[language])
				first, mapped, _ := strings.Cut(result.Stdout, "\n")
				t.Log(first, "\n", result.Stderr)
				for library := range strings.FieldsSeq(c.absent) {
					equal(t, library+" is mapped", strings.Contains(mapped, library), false)
				}
			})
		}
	}
}
