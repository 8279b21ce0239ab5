package audit_test

import (
	"testing"

	"github.com/ggmlpack/ggmlpack/internal/testkit/testlibs"
)

func TestARegisteredKernelHasNoCode(t *testing.T) {
	on(t, elfAndPE, func(t *testing.T, target testlibs.Target, dir string) {
		const host = `const char * ggml_backend_init(int i) { return i ? "_Z5scaleIlEvPT_" : "_Z4normPf"; }`
		const norm, scale = ".entry _Z4normPf(\n)\n", ".visible .entry _Z5scaleIlEvPT_(\n)\n"
		build := func(older, newer string) {
			code := testlibs.FatbinOfPTX(map[string]string{"compute_75": older, "compute_90": newer})
			target.Library(t, join(dir, target.Name("ggml-cuda")), host+testlibs.Embed(target, ".nv_fatbin", code))
		}
		build(norm+scale, scale+norm)
		clean(t, dir)
		build(norm, norm+scale)
		says(t, want(t, run(t, dir), "warning missing-kernel scale<long>"), "for compute_75")
		// A Windows compiler's name for the kernel has long long in place of long.
		build(norm+".entry _Z5scaleIxEvPT_(\n)\n", norm)
		want(t, run(t, dir), "error missing-kernel scale<long>")
	})
}

func TestACubinOfAnOlderToolkitIsRead(t *testing.T) {
	t.Parallel()
	cubin := testlibs.Read(t, linux.Library(t, join(t.TempDir(), "cubin"), "void _Z4normPf(void) {}", "-c"))
	cubin[20] = 121
	code := testlibs.FatbinOfPTX(map[string]string{"sm_86": string(cubin)})
	clean(
		t,
		linux.Library(t, join(t.TempDir(), "libggml-cuda.so"),
			`const char *name(void) { return "_Z4normPf"; }`+testlibs.Embed(linux, ".nv_fatbin", code)),
	)
}
