//go:build linux && amd64

package cli_test

import (
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/ggmlpack/ggmlpack/internal/testkit"
	"github.com/ggmlpack/ggmlpack/internal/testkit/testlibs"
)

// linkedWheel returns a wheel with two builds whose libggml is linked to its CUDA 13 backend, and which need AVX2.
func linkedWheel(t *testing.T, cublas string) string {
	root := testkit.Write(t, t.TempDir(), map[string]string{
		"demo-2.1.dist-info/METADATA":         "Name: demo\nVersion: 2.1\nLicense: MIT\n",
		"demo-2.1.dist-info/licenses/LICENSE": "MIT",
	})
	for _, name := range []string{"one", "two"} {
		b := foreignBuild{t: t, compiler: "gcc", dir: filepath.Join(root, name)}
		base := b.library("ggml-base", "", "void ggml_init(void) {} int "+name+";")
		cpu := b.library("ggml-cpu", "", `void add(void) { __asm__("vpaddd %ymm0,%ymm1,%ymm2"); }`, base)
		core := b.library("ggml", "", "void ggml_backend_load(void) {}", cpu, b.library("ggml-cuda", "", "", base, cublas))
		b.library("llama", "", "", core)
	}
	return testlibs.Write(
		t,
		filepath.Join(t.TempDir(), "demo 2.1.whl"),
		testlibs.Zip(t, testlibs.Entries(t, root, "")...),
	)
}

func TestTheAuditsAdviceImportsALinkedBuildThatPacksInEveryFormat(t *testing.T) {
	useNewRelease(t)
	sdk, cublas := cudaSDK(t)
	wheel := linkedWheel(t, cublas)
	testkit.Ggmlpack(
		t,
		"audit",
		wheel,
	).Want(
		t,
		1,
		"`ggmlpack import '"+wheel+"' --cell linux-x64/cuda13 --folder one/lib`",
	)
	testkit.Ggmlpack(t, "import", wheel, "--cell", "linux-x64/cuda13").Want(t, 2, "--folder one/lib or --folder two/lib")

	// The SDK is a package too. An archive holds no links, so its libraries have the names that they are imported by.
	var entries []testlibs.Entry
	for _, name := range []string{"lib/libcublas.so.13", "lib/libcublasLt.so.13", "EULA.txt"} {
		entries = append(entries, testlibs.Entry{Name: "nvidia/" + name, Data: testlibs.Read(t, filepath.Join(sdk, name))})
	}
	packed := testlibs.Write(t, filepath.Join(t.TempDir(), "cublas.whl"), testlibs.Zip(t, entries...))
	wantImport(t, ` gnu
linux-x64/cuda13: libggml-base.so libggml-cpu.so libggml-cuda.so libggml.so libllama.so licenses/ggml/LICENSE
linux-x64/cuda13/runtime: libcublasLt.so.13 libcublas.so.13 licenses/cublas/EULA.txt`,
		wheel, "--cell", "linux-x64/cuda13", "--folder", "one/lib", "--sdk", packed).Want(t, 0, "level haswell")

	for _, flags := range []string{"tar", "oci", "wheel", "npm", "nuget", "nuget --layout llamasharp"} {
		out := t.TempDir()
		testkit.Ggmlpack(
			t,
			append([]string{"pack", "dist", "--out", out, "--format"}, strings.Fields(flags)...)...).Want(
			t,
			0,
			"2.1",
		)
		if empty, _ := filepath.Glob(filepath.Join(out, "*.Cpu.*")); len(empty) > 0 {
			t.Errorf("%s gives %s", flags, empty)
		}
	}
	for layout, library := range map[string]string{"flat": "libllama.so", "llamasharp": "runtimes/linux-x64/native/cuda13/libllama.so"} {
		dir := t.TempDir()
		testkit.Ggmlpack(t, "install", "dist", dir, "--platform", "linux-x64", "--layout", layout).Want(t, 0)
		testlibs.Read(t, filepath.Join(dir, library))
	}
	wantNodeFinds(t, "", "ggml-linux-x64/lib/libggml.so")
	other := foreignBuild{t: t, compiler: "gcc", dir: t.TempDir()}
	base := other.library("ggml-base", "", "void ggml_init(void) {}")
	other.library("ggml", "", "void ggml_backend_load(void) {}", other.library("ggml-cpu", "", "", base))
	testkit.Ggmlpack(t, "import", other.dir, "--cell", "linux-x64/cpu", "--version", "2.1").Want(t, 0)
	wantNodeFinds(t, "cuda13", "ggml-linux-x64-cuda13/lib/")
	modular := newForeignBuild(t, "gcc", "1.2.3", 64)
	testkit.Ggmlpack(t, "import", modular.dir, "--cell", "linux-x64/cpu").Want(t, 2, "holds a ggml of its own")
}

// wantNodeFinds installs the release's npm packages, and asks the main one for a core's library.
func wantNodeFinds(t *testing.T, core, library string) {
	t.Helper()
	dir := t.TempDir()
	testkit.Ggmlpack(t, "pack", "dist", "--out", dir, "--format", "npm").Want(t, 0)
	packages, _ := filepath.Glob(filepath.Join(dir, "*.tgz"))
	run := func(program string, args ...string) testkit.Result {
		cmd := exec.CommandContext(t.Context(), testkit.Need(t, program), args...)
		cmd.Dir = dir
		return testkit.Exec(t, cmd)
	}
	run("npm", append([]string{"install", "--offline", "--no-audit", "--prefix", dir}, packages...)...).Want(t, 0)
	found := run("node", "-p", `require("ggml").libraryPath("`+core+`")`).Want(t, 0, library)
	testlibs.Read(t, strings.TrimSpace(found.Stdout))
}

func TestAModularBuildBringsItsProjectsLibraries(t *testing.T) {
	useNewRelease(t)
	b := newForeignBuild(t, mingw, "1.2.3", 64)
	const user = "void ggml_init(void); void use(void) { ggml_init(); }"
	b.library("llama", "", user, b.base)
	absent := foreignBuild{t: t, compiler: mingw, dir: t.TempDir()}.library("absent", "", "void other(void) {}")
	b.library("extra", "", user+"void other(void); void more(void) { other(); }", b.base, absent)
	wantImport(t, `1.2.3 gnu
win-x64/core: ggml-base.dll ggml.dll licenses/ggml/LICENSE
win-x64/project: llama.dll
win-x64/cpu/x64: ggml-cpu-x64.dll`, b.dir, "--cell", "win-x64/cpu").Want(t, 0, "extra.dll is left out, as it needs absent.dll")
}
