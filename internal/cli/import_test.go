//go:build linux && amd64

package cli_test

import (
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/ggmlpack/ggmlpack/internal/build/importer"
	"github.com/ggmlpack/ggmlpack/internal/testkit"
)

// foreignBuild is a folder of tiny libraries under ggml's names, as another build system would leave them.
type foreignBuild struct {
	t             *testing.T
	compiler, dir string
	base          string
}

func newForeignBuild(t *testing.T, compiler, version string, maxName int) foreignBuild {
	t.Helper()
	b := foreignBuild{t: t, compiler: compiler, dir: testkit.Write(t, t.TempDir(), map[string]string{"LICENSE": "MIT"})}
	b.base = b.library("ggml-base", ".1", fmt.Sprintf(
		`void ggml_init(void) {} const char *ggml_version(void) { return %q; } unsigned long ggml_tensor_overhead(void) { return %d; }`,
		version,
		304+maxName,
	))
	b.library("ggml", ".1", "void ggml_init(void); void ggml_backend_load(void) { ggml_init(); }", b.base)
	b.module("ggml-cpu-x64", "")
	return b
}

func (b foreignBuild) library(stem, major, source string, flags ...string) string {
	if b.compiler == mingw {
		return testkit.Compile(b.t, mingw, filepath.Join(b.dir, "bin", stem+".dll"), source,
			append([]string{"-O2", "-shared"}, flags...)...)
	}
	name := "lib" + stem + ".so" + major
	// CMake gives a library its full version, which no importer asks for.
	path := filepath.Join(b.dir, "lib", name+strings.Repeat(".7", len(major)))
	return testkit.Compile(
		b.t,
		"gcc",
		path,
		source,
		append([]string{"-O2", "-shared", "-fPIC", "-Wl,--no-as-needed,-rpath,$ORIGIN,-soname," + name}, flags...)...)
}

func (b foreignBuild) module(stem, source string, flags ...string) string {
	return b.library(stem, "", source+"void ggml_init(void); void ggml_backend_init(void) { ggml_init(); }",
		append(flags, b.base)...)
}

// alone moves one file into a folder of its own.
func alone(t *testing.T, path string) string {
	t.Helper()
	dir := t.TempDir()
	if err := os.Rename(path, filepath.Join(dir, filepath.Base(path))); err != nil {
		t.Fatal(err)
	}
	return dir
}

// cudaSDK returns a stand-in toolkit and its cuBLAS, which imports cuBLASLt.
func cudaSDK(t *testing.T) (dir, cublas string) {
	t.Helper()
	sdk := foreignBuild{
		t:        t,
		compiler: "gcc",
		dir:      testkit.Write(t, t.TempDir(), map[string]string{"EULA.txt": "NVIDIA"}),
	}
	for _, stem := range []string{"cublasLt", "cublas"} {
		path := sdk.library(stem, ".13", "int value;", strings.Fields(cublas)...)
		cublas = filepath.Join(sdk.dir, "lib", "lib"+stem+".so.13")
		if err := os.Symlink(path, cublas); err != nil {
			t.Fatal(err)
		}
	}
	return sdk.dir, cublas
}

func useNewRelease(t *testing.T) {
	t.Helper()
	testkit.Binary(t)
	t.Setenv("GGMLPACK_CACHE", t.TempDir())
	t.Chdir(t.TempDir())
}

// wantImport imports, and compares the result with want: the version and ABI, then each part with its files.
func wantImport(t *testing.T, want string, args ...string) testkit.Result {
	t.Helper()
	ran := testkit.Ggmlpack(t, append([]string{"import", "--json"}, args...)...).Want(t, 0)
	var result importer.Result
	if err := json.Unmarshal([]byte(ran.Stdout), &result); err != nil {
		t.Fatal(err)
	}
	lines := []string{fmt.Sprint(result.GGML, " ", result.ABI)}
	for _, part := range result.Parts {
		words := []string{part.ID + ":"}
		for _, file := range part.Files {
			words = append(words, file.Path)
		}
		lines = append(lines, strings.Join(words, " "))
	}
	if got := strings.Join(lines, "\n"); got != want {
		t.Fatalf("got\n%s\nwant\n%s", got, want)
	}
	testkit.Ggmlpack(t, "audit", result.Release).Want(t, 0)
	return ran
}

func TestImportReadsAWholeBuild(t *testing.T) {
	useNewRelease(t)
	sdk, cublas := cudaSDK(t)
	b := newForeignBuild(t, "gcc", "1.2.3", 128)
	b.module("ggml-cuda", "", cublas)
	b.library("llama", ".0", "int value;")
	// A CPU module that names no level gets the lowest that runs its code.
	b.module("ggml-cpu", "typedef int v __attribute__((vector_size(32))); void add(v *a) { a[0] += a[1]; }", "-mavx2")
	wantImport(t, `1.2.3 gnu, GGML_MAX_NAME=128
linux-x64/core: libggml-base.so.1 libggml.so.1 licenses/ggml/LICENSE
linux-x64/cpu/x64: libggml-cpu-x64.so
linux-x64/cpu/haswell: libggml-cpu.so
linux-x64/cuda13: libggml-cuda.so
linux-x64/cuda13/runtime: libcublasLt.so.13 libcublas.so.13 licenses/cublas/EULA.txt`,
		b.dir, "--cell", "Linux-amd64/cuda-13", "--sdk", sdk).Want(t, 0, "left out", "libllama.so.0")
	testkit.Ggmlpack(t, "pack", "dist", "--format", "tar").Want(t, 0)
}

func TestImportJoinsOnlyAReleaseThatFits(t *testing.T) {
	useNewRelease(t)
	b := newForeignBuild(t, mingw, "1.2.3", 64)
	wantImport(t, `1.2.3 gnu
win-x64/core: ggml-base.dll ggml.dll licenses/ggml/LICENSE
win-x64/cpu/x64: ggml-cpu-x64.dll`, b.dir, "--cell", "win-x64/cpu")
	before, _ := os.ReadFile("dist/index.json")

	newer := newForeignBuild(t, mingw, "1.3.0", 64)
	longerNames := newForeignBuild(t, mingw, "1.2.3", 128)
	newer.module("ggml-opencl", "")
	longerNames.module("ggml-opencl", "")
	module := alone(t, b.module("ggml-opencl", ""))
	for want, args := range map[string][]string{
		"cannot be mixed with ggml 1.3.0":  {newer.dir},
		`"gnu GGML_MAX_NAME=128"`:          {longerNames.dir},
		"are built with 128":               {longerNames.dir, "--define", "GGML_MAX_NAME=64"},
		"are of ggml 1.3.0":                {newer.dir, "--ggml", "1.2.3"},
		"cannot be mixed with ggml 0.24.0": {module, "--ggml", "v0.24"},
		`"msvc"`:                           {module, "--abi", "MSVC"},
	} {
		testkit.Ggmlpack(t, append([]string{"import", "--cell", "win-x64/opencl"}, args...)...).Want(t, 2, want)
	}
	// This one passes every check but the audit: the release's core lacks a function that it calls.
	newer.base = newer.library("ggml-base", "", "void ggml_init(void) {} void ggml_novel(void) {}")
	testkit.Ggmlpack(t, "import", "--cell", "win-x64/opencl",
		alone(t, newer.module("ggml-opencl", "void ggml_novel(void); void use(void) { ggml_novel(); }"))).
		Want(t, 1,
			"ggml_novel")
	if after, _ := os.ReadFile("dist/index.json"); string(after) != string(before) {
		t.Fatal("a refused import changed the release")
	}
	wantImport(
		t,
		"1.2.3 gnu\nwin-x64/opencl+adreno: ggml-opencl.dll",
		module,
		"--cell",
		"win-x64/opencl+Adreno",
	).Want(t, 0,
		"taken to be of 1.2.3")
}

func TestImportTakesALibraryThatHoldsAllOfGGML(t *testing.T) {
	useNewRelease(t)
	sdk, cublas := cudaSDK(t)
	b := foreignBuild{t: t, compiler: "gcc", dir: t.TempDir()}
	b.library("product", "", `const char *ggml_version(void) { return "0.17.0"; }`, cublas)
	wantImport(t, `0.17.0 gnu
linux-x64/cuda13: libproduct.so
linux-x64/cuda13/runtime: libcublasLt.so.13 libcublas.so.13 licenses/cublas/EULA.txt`,
		b.dir, "--cell", "linux-x64/cuda13", "--sdk", sdk).Want(t, 0, "loader cannot open it")
	testkit.Ggmlpack(t, "pack", "dist", "--format", "tar").Want(t, 0, "linux-x64-cuda13")
}

func TestImportRefusesWithTheCause(t *testing.T) {
	useNewRelease(t)
	sdk, cublas := cudaSDK(t)
	b := newForeignBuild(t, "gcc", "1.2.3", 64)
	twice := t.TempDir()
	module := alone(t, b.module("ggml-cuda", "", cublas))
	b.module("ggml-cuda", "", cublas)
	for _, configuration := range []string{"Debug", "Release"} {
		foreignBuild{
			t:        t,
			compiler: "gcc",
			dir:      filepath.Join(twice, configuration),
		}.library("ggml-rpc", "",
			"int "+configuration+";")
	}
	for want, args := range map[string][]string{
		"--cell is needed":           {b.dir},
		"is not PLATFORM/BACKEND":    {b.dir, "--cell", "linux-x64"},
		"unknown backend":            {b.dir, "--cell", "linux-x64/cuda31"},
		"no such file":               {"absent", "--cell", "linux-x64/cpu"},
		"--sdk absent is not":        {b.dir, "--cell", "linux-x64/cuda13", "--sdk", "absent"},
		"is for another platform":    {b.dir, "--cell", "win-x64/cuda13"},
		"holds no ggml-sycl library": {b.dir, "--cell", "linux-x64/sycl"},
		"is built with CUDA 13":      {b.dir, "--cell", "linux-x64/cuda12"},
		"needs ggml's core":          {module, "--cell", "linux-x64/cuda13", "--sdk", sdk},
		"--folder Debug/lib or":      {twice, "--cell", "linux-x64/rpc"},
	} {
		testkit.Ggmlpack(t, append([]string{"import"}, args...)...).Want(t, 2, want)
	}
	if err := os.Remove(filepath.Join(sdk, "lib", "libcublasLt.so.13")); err != nil {
		t.Fatal(err)
	}
	testkit.Ggmlpack(
		t,
		"import",
		b.dir,
		"--cell",
		"linux-x64/cuda13",
		"--sdk",
		sdk,
	).Want(t, 1,
		"libggml-cuda.so -> libcublas.so.13 -> libcublasLt.so.13")
	if _, err := os.Stat("dist"); err == nil {
		t.Error("a refused import left a release")
	}
}

func TestImportedRealGGMLComputes(t *testing.T) {
	from := testkit.Release(t)
	dir := filepath.Join(t.TempDir(), "built")
	useNewRelease(t)
	testkit.Ggmlpack(t, "install", from, dir, "--all").Want(t, 0)
	testkit.Ggmlpack(
		t,
		"import",
		dir,
		"--cell",
		"linux-x64/cpu",
	).Want(t, 0, "holds ggml 1.1.1 for linux-x64/cpu",
		"linux-x64/cpu/haswell")
	testkit.Ggmlpack(t, "check", "dist").Want(t, 0, "ok")
}
