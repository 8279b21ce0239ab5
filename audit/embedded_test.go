package audit_test

import (
	"strings"
	"testing"

	"github.com/ggmlpack/ggmlpack/audit"
	"github.com/ggmlpack/ggmlpack/internal/testkit/testlibs"
)

// embedded returns a function with one instruction and one of ggml's assertions, whose macro may have a prefix.
func embedded(prefix, instruction string) string {
	return `const char *kernel(void) { __asm__ volatile("` + instruction + `"); return "` + prefix + `GGML_ASSERT(%s) failed"; }`
}

func TestGGMLIsKnownByItsContent(t *testing.T) {
	on(t, []testlibs.Target{linux, windows, testlibs.MacIntel}, func(t *testing.T, target testlibs.Target, _ string) {
		const avx2, avx512 = "vpaddd %ymm0,%ymm1,%ymm2", "vaddps %zmm0,%zmm1,%zmm2"
		build := func(source string) string { return target.Library(t, join(t.TempDir(), target.Name("app")), source) }
		haswell := audit.Baseline("level=haswell")
		says(t, clean(t, build(embedded("", avx2))), "needs a CPU with avx2", "only the code around its assertions")
		want(t, run(t, build(embedded("WSP_", avx512)), haswell), "error cpu-level avx512f")
		want(t, run(t, build(`int acme_ggml_backend_init(void) { __asm__("`+avx512+`"); return 0; }`), haswell),
			"error cpu-level avx512f")

		// Other libraries in the same file, such as OpenSSL, test the CPU themselves.
		other := `__asm__(".text\n` + avx512 + `\n.fill 100000,1,0x90");`
		says(t, clean(t, build(other+embedded("", avx2)), haswell), "needs a CPU with avx2")
		says(t, clean(t, build(other+provider), haswell), "no ggml was found")
	})
}

func TestCodeBehindGGMLsOwnTestIsNoNeed(t *testing.T) {
	t.Parallel()
	build := func(answer string) *audit.Report {
		source := embedded("",
			"smmla v0.4s,v1.16b,v2.16b") + "int found; int ggml_cpu_has_matmul_int8(void) { return " + answer + "; }"
		return run(t, testlibs.LinuxArm.Library(t, join(t.TempDir(), "libapp.so"), source, "-O2", "-march=armv8.6-a"))
	}
	says(t, want(t, build("1"), "warning cpu-level i8mm"), "needs a CPU with i8mm")
	for _, answer := range []string{"found", "0"} {
		says(t, want(t, build(answer)), "needs only the baseline", "tests the CPU before it uses i8mm")
	}
	amx := clean(t, linux.Library(t, join(t.TempDir(), "libggml-cpu.so"), embedded("", "tilezero %tmm0")))
	if strings.Contains(text(amx), "amx") {
		t.Error(text(amx))
	}
}

func TestAFewVectorHelpersOfMSVCDoNotFailAModule(t *testing.T) {
	t.Parallel()
	build := func(uses string) string {
		lib := windows.Library(t, join(t.TempDir(), "ggml-cpu-x64.dll"),
			`__asm__(".text\n.rept `+uses+`\nptest %xmm0,%xmm0\n.endr\n.fill 200000,1,0x90");`)
		return changed(t, lib, func(data []byte) { copy(data[little.Uint32(data[60:])+26:], []byte{14, 0}) })
	}
	want(t, run(t, build("1")), "warning cpu-level sse4.1")
	want(t, run(t, build("100")), "error cpu-level sse4.1")
}
