package audit_test

import (
	"bytes"
	"crypto/sha256"
	"encoding/binary"
	"slices"
	"strings"
	"testing"

	"github.com/ggmlpack/ggmlpack/audit"
	"github.com/ggmlpack/ggmlpack/internal/inspect/binfile"
	"github.com/ggmlpack/ggmlpack/internal/testkit"
	"github.com/ggmlpack/ggmlpack/internal/testkit/testlibs"
)

func TestADependencyOfTheSameProjectMayBringALibrary(t *testing.T) {
	t.Parallel()
	const tag = "manylinux_2_28_x86_64"
	core := importing(t, linux, "lib/libggml-vulkan.so", "libggml-base.so")
	gpu := importing(t, linux, "lib/libggml-cuda.so", "libcudart.so.12")
	nuget := func(dir, dependency string) string {
		return zipped(
			t,
			"a.nupkg",
			dir,
			map[string]string{"Demo.Gpu.nuspec": "\ufeff" + `<?xml version="1.0" encoding="utf-8"?>
			<package xmlns="urn:x"><metadata><id>Demo.Gpu</id><dependencies><group><dependency id="` + dependency + `"/></group>
			</dependencies></metadata></package>`},
		)
	}
	for _, path := range []string{
		wheel(t, core, tag, "Requires-Dist: demo-core==1\r\n"),
		wheel(t, core, tag, "Requires-Dist: numpy\r\nRequires-Dist: some-engine\r\n"),
		nuget(core, "Demo.Cpu"),
		zipped(t, "a.tgz", core, map[string]string{"package.json": `{"name": "@demo/gpu", "dependencies": {"demo": "1"}}`}),
		zipped(t, "a.jar", core, map[string]string{"META-INF/MANIFEST.MF": "", "META-INF/maven/com.demo/gpu/pom.xml": `<project>
			<dependencies><dependency><groupId>com.demo</groupId><artifactId>core</artifactId></dependency></dependencies></project>`}),
	} {
		says(t, want(t, run(t, path), "warning missing-library libggml-base.so"), "may bring it")
	}
	want(t, run(t, wheel(t, core, tag, "Requires-Dist: numpy\r\n")), "error missing-library libggml-base.so")
	want(t, run(t, nuget(gpu, "Demo.Cpu")), "error missing-library libcudart.so.12")
	want(t, run(t, nuget(gpu, "Demo.Cuda12.Runtime")), "warning missing-library libcudart.so.12")
	want(t, run(t, wheel(t, gpu, tag, "Requires-Dist: torch\r\n")), "warning missing-library libcudart.so.12")
}

func TestAnotherLibrarysGuardedCodeAmongGGMLsIsNoNeed(t *testing.T) {
	on(t, []testlibs.Target{linux, windows, testlibs.MacIntel}, func(t *testing.T, target testlibs.Target, _ string) {
		const (
			lzcnt = `__asm__ volatile("lzcnt %eax,%eax");`
			fast  = `__attribute__((noinline)) static void fast(void) { __asm__ volatile("vpaddd %ymm0,%ymm1,%ymm2"); }`
		)
		judge := func(source string) *audit.Report {
			source = "int has; void slow(void) {}" + source + embedded("", "nop")
			return run(t, target.Library(t, join(t.TempDir(), target.Name("app")), source), audit.Baseline("level=sse42"))
		}
		for _, source := range []string{
			"void f(void) { if (has) " + lzcnt + " }",
			fast + "void f(void) { if (has) fast(); else slow(); }",
		} {
			if report := judge(source); report.Err() != nil || strings.Contains(text(report), "needs a CPU") {
				t.Errorf("%s:\n%s", source, text(report))
			}
		}
		want(t, judge("void f(int n) { if (n) "+lzcnt+" }"), "error cpu-level lzcnt")
		want(t, judge(fast+"void f(void) { if (has) fast(); } void g(void) { fast(); }"), "error cpu-level avx2")
	})
}

func TestABuildThatMostCPUsCannotRunIsReported(t *testing.T) {
	t.Parallel()
	const tag = "manylinux_2_28_x86_64"
	dir := t.TempDir()
	linux.Library(t, join(dir, "demo/libggml-cpu.so"), embedded("", "vaddps %zmm0,%zmm1,%zmm2"))
	want(t, run(t, wheel(t, dir, tag, "")), "error cpu-level avx512f")
	want(t, run(t, dir), "warning cpu-level avx512f")
	clean(t, zipped(t, "app-avx512.zip", dir, nil))
	clean(t, wheel(t, dir, tag, ""), audit.Baseline("level=skylakex"))
	linux.Library(t, join(dir, "demo/old/libggml-cpu.so"), embedded("", "vpaddd %ymm0,%ymm1,%ymm2"))
	want(t, run(t, wheel(t, dir, tag, "")), "warning cpu-level avx512f")

	arm := t.TempDir()
	mac.Library(t, join(arm, "demo/libggml-cpu.dylib"), embedded("", "smmla v0.4s,v1.16b,v2.16b"), "-march=armv8.6-a")
	want(t, run(t, wheel(t, arm, "macosx_12_0_arm64", "")), "error cpu-level i8mm")
}

func TestABackendThatGGMLCanNeitherOpenNorLinkIsReported(t *testing.T) {
	on(t, everyFormat, func(t *testing.T, target testlibs.Target, dir string) {
		const core = "void ggml_backend_load(void) {}"
		backend := target.Library(t, join(dir, target.Name("ggml-vulkan")), provider)
		clean(t, dir)
		target.Library(t, join(dir, target.Name("ggml")), core)
		want(t, run(t, dir), "error unloadable-file entry-point")
		want(t, run(t, backend), "error unloadable-file entry-point")
		target.Library(t, join(dir, target.Name("ggml")), core+user, backend)
		clean(t, dir)
		clean(t, backend)
		renamed := target.Library(t, join(dir, target.Name("ggml-vulkan-a34b3233")), provider)
		target.Library(t, join(dir, target.Name("ggml")), core+user, renamed)
		clean(t, dir)
	})
}

func TestAStrongImportOfANewerMacOSRaisesTheFloor(t *testing.T) {
	t.Parallel()
	const class = "OBJC_CLASS_$_MTLResidencySetDescriptor"
	// The last install name counts.
	metal := mac.Bare(t, join(t.TempDir(), "Metal"), "int "+class+"; int strchrnul;", "-fno-builtin",
		"-Wl,-install_name,/System/Library/Frameworks/Metal.framework/Versions/A/Metal")
	importer := func(symbol, attribute string) string {
		source := "extern int " + symbol + " " + attribute + "; void *f(void) { return &" + symbol + "; }"
		return mac.Library(t, join(t.TempDir(), "libapp.dylib"), source, "-fno-builtin", metal)
	}
	says(t, want(t, run(t, importer(class, "")), "error macos-floor 15.0"), class, "though it claims 12")
	want(t, run(t, importer("strchrnul", "")), "error macos-floor 15.4")
	says(t, clean(t, importer(class, ""), audit.Baseline("macos=15")), "needs macos 15")
	clean(t, importer(class, "__attribute__((weak_import))"))
}

// signedBy replaces the linker's ad-hoc signature with one that has a team, flags and entitlements.
// Only the fields that the audit reads are real: there is no certificate.
func signedBy(t *testing.T, path, team string, flags uint32, entitlements string) {
	data := testlibs.Read(t, path)
	file, err := binfile.Open(path)
	must(t, err)
	const room, pageSize = 4096, 4096
	end := uint32(file.Signature.Offset)
	command := little.AppendUint32([]byte("\x1d\x00\x00\x00\x10\x00\x00\x00"), end)
	little.PutUint32(data[bytes.Index(data, command)+12:], room)
	words := func(values ...uint32) []byte {
		encoded, _ := binary.Append(nil, binary.BigEndian, values)
		return encoded
	}
	const teamAt, hashesAt = 52, 64
	directory := words(
		0xfade0c02,
		0,
		0x20200,
		flags,
		hashesAt,
		0,
		0,
		(end+pageSize-1)/pageSize,
		end,
		0x2002000c,
		0,
		0,
		teamAt,
	)
	directory = append(directory, (team + strings.Repeat("\x00", 12))[:12]...)
	for page := range slices.Chunk(data[:end], pageSize) {
		sum := sha256.Sum256(page)
		directory = append(directory, sum[:]...)
	}
	signature := slices.Concat(words(0xfade0cc0, room, 2, 0, 28, 5, 28+uint32(len(directory))), directory,
		words(0xfade7171, 8+uint32(len(entitlements))), []byte(entitlements))
	testlibs.Write(t, path, slices.Concat(data[:end], signature, make([]byte, room-len(signature))))
}

func TestAHardenedProgramLoadsOnlyItsOwnTeamsLibraries(t *testing.T) {
	t.Parallel()
	const hardened, ours = 0x10000, "AAAAAAAAAA"
	dir := t.TempDir()
	core := mac.Library(t, join(dir, "libggml.dylib"), provider+"void ggml_backend_load(void) {}")
	backend := mac.Library(t, join(dir, "libggml-metal.so"), module, core)
	program := testkit.Compile(t, "clang", join(dir, "app"), "int work(void); int main(void) { return work(); }",
		"--target=arm64-apple-macos12", "-nostdlib", "-fuse-ld=lld", "-mlinker-version=600", "-Wl,-U,dyld_stub_binder",
		"-Wl,-rpath,@loader_path", core)
	clean(t, dir)
	signedBy(t, program, ours, hardened, "")
	want(t, run(t, dir), "error code-signature libggml.dylib", "error code-signature libggml-metal.so")
	signedBy(t, core, ours, 0, "")
	signedBy(t, backend, "BBBBBBBBBB", 0, "")
	says(t, want(t, run(t, dir), "error code-signature libggml-metal.so"), "team BBBBBBBBBB")
	signedBy(t, program, ours, hardened, "<key>com.apple.security.cs.disable-library-validation</key>\n\t<true/>")
	clean(t, dir)
}

func TestTheMemsetOfIntelsCompilerIsNoNeed(t *testing.T) {
	t.Parallel()
	judge := func(uses string) *audit.Report {
		code := `const char *variable(void) { return "__INTEL_LIBIRC_DEBUG"; }` +
			embedded("", ".rept "+uses+`\nvpbroadcastd %r9d,%zmm0\n.endr`)
		return run(t, windows.Library(t, join(t.TempDir(), "llama.dll"), code), audit.Baseline("level=haswell"))
	}
	want(t, judge("80"))
	want(t, judge("1000"), "error cpu-level avx512f")
}
