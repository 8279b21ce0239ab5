package audit_test

import (
	"os/exec"
	"testing"

	"github.com/ggmlpack/ggmlpack/audit"
	"github.com/ggmlpack/ggmlpack/internal/testkit"
	"github.com/ggmlpack/ggmlpack/internal/testkit/testlibs"
)

// calling returns the source of a ggml module that calls a function.
func calling(symbol string) string {
	return `int f(void) __asm__("` + symbol + `"); int ggml_backend_init(void) { return f(); }`
}

// Each verdict is compared with what the C library's own loader does.
func TestASymbolIsExcusedOnlyIfTheHostHasIt(t *testing.T) {
	on(t, []testlibs.Target{linux, testlibs.Musl}, func(t *testing.T, target testlibs.Target, dir string) {
		isMusl := target.Platform.Musl()
		opener := testkit.Compile(t, map[bool]string{false: "gcc", true: "musl-gcc"}[isMusl], join(dir, "open"),
			"#include <dlfcn.h>\nint main(int n, char **v) { return !dlopen(v[1], RTLD_NOW); }")
		for _, symbol := range []string{"atexit", "fopen64", "backtrace", "__memcpy_chk", "__freadahead", "_ZSt9terminatev", "__made_up", "pthread_made_up"} {
			lib := target.Library(t, join(t.TempDir(), "liba.so"), calling(symbol))
			if report, loads := run(t, lib), exec.CommandContext(
				t.Context(),
				opener,
				lib,
			).Run() == nil; loads != (report.Err() == nil) {
				t.Errorf("with %s it loads: %v\n%s", symbol, loads, text(report))
			}
		}
	})
}

func TestASymbolWithoutAVersionHasAnAge(t *testing.T) {
	t.Parallel()
	lib := linux.Library(t, join(t.TempDir(), "liba.so"), calling("arc4random"), "-nostdlib")
	want(t, run(t, lib), "error glibc-floor GLIBC_2.36")
	clean(t, lib, audit.Baseline("debian-12"))
}

func TestAVersionedSymbolMustBeTheHosts(t *testing.T) {
	t.Parallel()
	versions := testlibs.Write(t, join(t.TempDir(), "versions"), []byte("GLIBC_2.17 { work; };"))
	patched := linux.Library(t, join(t.TempDir(), "libm.so.6"), provider, "-Wl,--version-script="+versions)
	says(
		t,
		want(t, run(t, linux.Library(t, join(t.TempDir(), "liba.so"), user, patched)), "error missing-symbol work"),
		"the host's libm.so.6 does not export",
	)
}

func TestALibraryThatStandsAloneMayBeAPlugIn(t *testing.T) {
	t.Parallel()
	want(t, run(t, linux.Library(t, join(t.TempDir(), "plugin.so"), user)), "warning missing-symbol work")
	clean(t, linux.Library(t, join(t.TempDir(), "addon.node"), calling("_ZSt9terminatev")))
	clean(t, linux.Library(t, join(t.TempDir(), "ext.so"), calling("_Py_Dealloc")))
}

func TestAModuleLendsNoSymbolToItsNeighbours(t *testing.T) {
	t.Parallel()
	dir := t.TempDir()
	linux.Library(t, join(dir, "libproject.so"), user)
	linux.Library(t, join(dir, "libother.so"), provider)
	clean(t, dir)
	linux.Library(t, join(dir, "libother.so"), provider+"\nint ggml_backend_init(void) { return 0; }")
	says(t, want(t, run(t, dir), "error missing-symbol work"), "only the module libother.so has")
}
