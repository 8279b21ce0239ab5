package audit_test

import (
	"bytes"
	"debug/elf"
	"encoding/binary"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/ggmlpack/ggmlpack/audit"
	"github.com/ggmlpack/ggmlpack/internal/testkit"
	"github.com/ggmlpack/ggmlpack/internal/testkit/testlibs"
)

var little = binary.LittleEndian

// changed rewrites a file in place, and returns its path.
func changed(t *testing.T, path string, change func(data []byte)) string {
	data := testlibs.Read(t, path)
	change(data)
	return testlibs.Write(t, path, data)
}

// from returns data from the first occurrence of a text on.
func from(data []byte, text string) []byte {
	before, _, _ := bytes.Cut(data, []byte(text))
	return data[len(before):]
}

// segmentHeader returns the last program header of a type in a 64-bit ELF file.
func segmentHeader(data []byte, kind elf.ProgType) (header []byte) {
	for i := range uint64(little.Uint16(data[56:])) {
		if entry := data[little.Uint64(data[32:])+56*i:]; little.Uint32(entry) == uint32(kind) {
			header = entry
		}
	}
	return header
}

const (
	bigTLS        = `__thread char big[8192] __attribute__((tls_model("initial-exec"))); char *get(void) { return big; }`
	smallTLS      = `__thread char small[8] __attribute__((tls_model("initial-exec"))); char *get(void) { return small; }`
	dynamicTLS    = `__thread char big[8192]; char *get(void) { return big; }`
	indirect      = `static int one(void) { return 1; } static void *pick(void) { return one; } static int f(void) __attribute__((ifunc("pick"))); int g(void) { return f(); }`
	textRelocated = `int data; __asm__(".text\n.quad data");`
	androidNote   = `__asm__(".pushsection .note.android.ident,\"a\",@note\n.balign 4\n.long 8,4,1\n.asciz \"Android\"\n.long 28\n.popsection");`
)

// Each verdict is compared with what the C library's own loader does.
func TestWhatGlibcAndMuslRefuseToMap(t *testing.T) {
	on(t, []testlibs.Target{linux, testlibs.Musl}, func(t *testing.T, target testlibs.Target, dir string) {
		isMusl := target.Platform.Musl()
		opener := testkit.Compile(t, map[bool]string{false: "gcc", true: "musl-gcc"}[isMusl], join(dir, "open"),
			"#include <dlfcn.h>\nint main(int n, char **v) { return !dlopen(v[1], RTLD_NOW); }")
		for name, c := range map[string]struct {
			source, flags string
			change        func([]byte)
			glibc, musl   string
		}{
			"plain":              {source: provider},
			"dynamic TLS":        {source: dynamicTLS},
			"small static TLS":   {source: smallTLS, musl: "static-tls"},
			"big static TLS":     {source: bigTLS, glibc: "static-tls", musl: "static-tls"},
			"indirect functions": {source: indirect, musl: "ifunc"},
			"text relocations":   {source: textRelocated, flags: "-Wl,-z,notext"},
			"nodlopen":           {source: provider, flags: "-Wl,-z,nodlopen", glibc: "nodlopen"},
			"an unknown ABI":     {source: provider, change: func(data []byte) { data[elf.EI_OSABI] = 42 }, glibc: "header"},
			"a shifted segment":  {source: provider, change: func(data []byte) { segmentHeader(data, elf.PT_LOAD)[8] ^= 0x10 }, glibc: "alignment", musl: "alignment"},
		} {
			t.Run(name, func(t *testing.T) {
				lib := target.Library(t, join(t.TempDir(), "liba.so"), c.source, strings.Fields(c.flags)...)
				if c.change != nil {
					changed(t, lib, c.change)
				}
				var findings []string
				if fault := map[bool]string{false: c.glibc, true: c.musl}[isMusl]; fault != "" {
					findings = []string{"error unloadable-file " + fault}
				}
				want(t, run(t, filepath.Dir(lib)), findings...)
				// musl maps a shifted segment as it is, and the wrong bytes may or may not crash it.
				if loads := exec.CommandContext(t.Context(), opener,
					lib).Run() == nil; loads != (findings == nil) &&
					c.musl != "alignment" {
					t.Errorf("the loader disagrees: it loads: %v", loads)
				}
				if !isMusl {
					report, err := audit.Why(t.Context(), lib, target.Platform, nil)
					must(t, err)
					want(t, report, findings...)
				}
			})
		}
	})
}

func TestPackedRelocationsMustSaySo(t *testing.T) {
	t.Parallel()
	testkit.Need(t, "ld.lld")
	lib := linux.Library(t, join(t.TempDir(), "liba.so"), "static int y; int *p = &y;", "-fuse-ld=lld",
		"-Wl,--pack-dyn-relocs=relr")
	want(t, run(t, lib), "error unloadable-file packed-relocations")
}

func TestAStatedX86LevelIsANeed(t *testing.T) {
	t.Parallel()
	lib := linux.Library(t, join(t.TempDir(), "liba.so"), provider, "-Wl,-z,x86-64-v3")
	says(t, clean(t, lib), "needs a CPU with avx avx2")
	report, err := audit.Why(t.Context(), lib, linux.Platform, []string{"sse4.2", "avx"})
	must(t, err)
	want(t, report, "error unloadable-file isa-level")
}

func TestAProgramIsNoLibrary(t *testing.T) {
	t.Parallel()
	const program = "int main(void) { return 0; }"
	want(
		t,
		run(t, testkit.Compile(t, "gcc", join(t.TempDir(), "liba.so"), program, "-pie", "-fPIE"),
			audit.Baseline("debian-12")),
		"error unloadable-file program",
	)
	want(
		t,
		run(
			t,
			testkit.Compile(t, "gcc", join(t.TempDir(), "app"), program, "-Wl,--dynamic-linker=/opt/sdk/ld.so"),
			audit.Baseline("debian-12"),
		),
		"error unloadable-file interpreter",
	)
	exe := testkit.Compile(t, testlibs.MinGW, join(t.TempDir(), "a.exe"), program)
	want(t, run(t, testlibs.Copy(t, join(t.TempDir(), "a.dll"), exe)), "error unloadable-file program")
}

func TestAnExecutableStackStopsOnlyWhatIsOpenedLater(t *testing.T) {
	t.Parallel()
	dir := t.TempDir()
	lib := linux.Library(t, join(dir, "libdep.so"), provider, "-Wl,-z,execstack")
	want(t, run(t, dir), "error executable-stack libdep.so")
	testkit.Compile(t, "gcc", join(dir, "app"), "int work(void); int main(void) { return work(); }", lib,
		"-Wl,-rpath,$ORIGIN")
	want(t, run(t, dir, audit.Baseline("debian-12")), "warning executable-stack libdep.so")

	unsaid := func(data []byte) { little.PutUint32(segmentHeader(data, elf.PT_GNU_STACK), uint32(elf.PT_NULL)) }
	want(t, run(t, changed(t, linux.Library(t, join(t.TempDir(), "liba.so"), provider), unsaid)),
		"error executable-stack liba.so")
	clean(t, changed(t, testlibs.LinuxArm.Library(t, join(t.TempDir(), "liba.so"), provider), unsaid))

	// A release that an earlier version let through must still go out.
	want(t, run(t, newSmall(t, linux, smallOptions{coreFlags: []string{"-Wl,-z,execstack"}}).dir),
		"warning executable-stack libggml-base.so")
}

func TestWhatAndroidRefusesToMap(t *testing.T) {
	t.Parallel()
	const pages = "-Wl,-z,max-page-size=16384"
	android := func(source string, flags ...string) string {
		return testlibs.LinuxArm.Library(t, join(t.TempDir(), "liba.so"), androidNote+source, flags...)
	}
	clean(t, android(provider, pages))
	want(t, run(t, android(provider, "-Wl,-z,max-page-size=4096")), "error page-size liba.so")
	want(t, run(t, android(textRelocated, "-Wl,-z,notext")), "error unloadable-file text-relocations")
	want(t, run(t, android(`int x; int *p = &x; static int y; int *q = &y;`, "-Wl,--pack-dyn-relocs=relr")),
		"error android-floor 30")
	want(t, run(t, android(smallTLS), audit.Baseline("android-api=29")), "error unloadable-file static-tls")
	want(t, run(t, android(dynamicTLS)), "error android-floor 29")
	want(
		t,
		run(t, changed(t, android(provider), func(data []byte) { segmentHeader(data, elf.PT_LOAD)[4] = 7 })),
		"error unloadable-file writable-code",
	)
	want(t, run(t, changed(t, android(provider), func(data []byte) { clear(data[40:48]) })),
		"error unloadable-file section-table")
	want(
		t,
		run(t, testlibs.LinuxArm.Library(t, join(t.TempDir(), "liba.so"), provider, "-Wl,-z,max-page-size=4096")),
		"warning page-size liba.so",
	)
}

func TestWhatMacOSRefusesToMap(t *testing.T) {
	t.Parallel()
	const marked = provider + `const char *text(void) { return "original"; }`
	build := func(target testlibs.Target, flags ...string) string {
		return target.Library(t, join(t.TempDir(), "liba.dylib"), marked, flags...)
	}
	modify := func(data []byte) { copy(from(data, "original"), "modified") }
	stale := changed(t, build(mac), modify)
	intel := build(testlibs.MacIntel, "-Wl,-adhoc_codesign")
	want(t, run(t, stale), "error code-signature liba.dylib")
	want(t, run(t, build(mac, "-Wl,-no_adhoc_codesign")), "error code-signature liba.dylib")
	clean(t, testlibs.Write(t, join(t.TempDir(), "liba.dylib"), testlibs.Fat(t, intel, build(mac))))
	want(t, run(t, testlibs.Write(t, join(t.TempDir(), "liba.dylib"), testlibs.Fat(t, intel, stale))),
		"error code-signature liba.dylib")
	want(t, run(t, changed(t, intel, modify)), "warning code-signature liba.dylib")

	twice := func(data []byte) { copy(from(data, "@loader_path/b"), "@loader_path/a") }
	paths := []string{"-Wl,-rpath,@loader_path/a", "-Wl,-rpath,@loader_path/b"}
	want(t, run(t, changed(t, build(testlibs.MacIntel, paths...), twice)), "warning unloadable-file duplicate-rpath")
	want(
		t,
		run(t, changed(t, build(testlibs.MacIntel, append(paths, "-Wl,-platform_version,macos,12.0,26.0")...), twice)),
		"error unloadable-file duplicate-rpath",
		"error unloadable-file no-imports",
	)

	dir := t.TempDir()
	dep := testlibs.MacIntel.Library(t, join(dir, "libdep.dylib"), provider)
	testlibs.MacIntel.Library(t, join(dir, "libuser.dylib"), user, dep)
	testlibs.MacIntel.Library(t, dep, provider, "-Wl,-platform_version,ios-simulator,14.0,14.0",
		"--target=x86_64-apple-ios14-simulator")
	want(t, run(t, dir), "error unloadable-file platform")
	changed(t, testlibs.MacIntel.Library(t, dep, provider), func(data []byte) { data[12] = 8 })
	want(t, run(t, dir), "error unloadable-file bundle")
}

func TestWhatWindowsRefusesToMap(t *testing.T) {
	t.Parallel()
	dir := t.TempDir()
	keys := t.TempDir()
	key := join(keys, "key.pem")
	certificate := join(keys, "cert.pem")
	testlibs.Command(t, "openssl", "req", "-x509", "-newkey", "rsa:2048", "-nodes", "-subj", "/CN=test",
		"-keyout", key, "-out", certificate)
	sign := func(path, hash string) {
		signed := join(t.TempDir(), "signed")
		testlibs.Command(t, "osslsigncode", "sign", "-h", hash, "-certs", certificate, "-key", key, "-in", path,
			"-out", signed)
		testlibs.Copy(t, path, signed)
	}
	lib := windows.Library(t, join(dir, "dep.dll"), provider+`const char *text(void) { return "original"; }`)
	app := testkit.Compile(t, testlibs.MinGW, join(dir, "app.exe"),
		"int work(void); int main(void) { return work(); }", lib)
	clean(t, dir)
	sign(app, "sha256")
	says(t, want(t, run(t, dir), "warning code-signature dep.dll"), "is not signed")
	sign(lib, "sha384")
	clean(t, dir)
	changed(t, lib, func(data []byte) { copy(from(data, "original"), "modified") })
	says(t, want(t, run(t, dir), "warning code-signature dep.dll"), "changed after it was signed")

	build := func(flags ...string) string {
		return windows.Library(t, join(t.TempDir(), "a.dll"), provider, flags...)
	}
	want(t, run(t, build("-Wl,--forceinteg")), "error code-signature a.dll")
	want(t, run(t, changed(t, build(), func(data []byte) {
		section := from(data, ".data\x00")
		little.PutUint32(section[12:], 0x100000)
	})), "error unloadable-file header")
}
