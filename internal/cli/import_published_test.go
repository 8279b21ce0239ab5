//go:build linux && amd64

package cli_test

import (
	"bytes"
	"os"
	"os/exec"
	"path/filepath"
	"testing"

	"github.com/ggmlpack/ggmlpack/internal/testkit"
	"github.com/ggmlpack/ggmlpack/internal/testkit/published"
	"github.com/ggmlpack/ggmlpack/internal/testkit/testlibs"
)

func TestImportMendsTheRunPathsOfItsOwnCopies(t *testing.T) {
	for name, flags := range map[string][]string{"none": nil, "empty entry": {"-Wl,-rpath,$ORIGIN:"}, "absolute": {"-Wl,-rpath,/build/bin"}} {
		t.Run(name, func(t *testing.T) {
			built := newForeignBuild(t, "gcc", "1.1.1", 64)
			dist := filepath.Join(t.TempDir(), "dist")
			module := testkit.Compile(
				t,
				"gcc",
				filepath.Join(built.dir, "lib", "libggml-cpu-x64.so"),
				"void ggml_init(void); void ggml_backend_init(void) { ggml_init(); }",
				append([]string{"-shared", "-fPIC", built.base}, flags...)...)
			before := testlibs.Read(t, module)
			result := testkit.Ggmlpack(
				t,
				"import",
				built.dir,
				"--cell",
				"linux-x64/cpu",
				"--out",
				dist,
			).Want(t, 0,
				"copy of libggml-cpu-x64.so has the run path $ORIGIN")
			if !bytes.Equal(before, testlibs.Read(t, module)) ||
				bytes.Contains([]byte(result.Stderr), []byte("copy of libggml.so")) {
				t.Errorf("a file was changed that needed no change:\n%s", result.Stderr)
			}
			testkit.Ggmlpack(t, "audit", dist).Want(t, 0)
		})
	}
}

func TestImportTakesAnArchiveWithATaggedCore(t *testing.T) {
	built := newForeignBuild(t, mingw, "1.1.1", 64)
	dist := filepath.Join(t.TempDir(), "dist")
	testlibs.Must(t,
		os.Rename(filepath.Join(built.dir, "bin", "ggml.dll"), filepath.Join(built.dir, "bin", "ggml.v0.4.0.dll")))
	archive := testlibs.Write(t, filepath.Join(t.TempDir(), "build.tar"),
		testlibs.Tar(t, testlibs.Entries(t, built.dir, "package/")...))
	testkit.Ggmlpack(t, "import", archive, "--cell", "win-x64/cpu", "--out", dist).Want(t, 0, "win-x64/core")
	testlibs.Write(t, archive, []byte("no archive"))
	testkit.Ggmlpack(
		t,
		"import",
		archive,
		"--cell",
		"win-x64/cpu",
		"--out",
		dist,
	).Want(t, 2,
		"neither a folder nor an archive")
}

func TestNodeLlamaCppsPackageImportsAndComputes(t *testing.T) {
	testkit.Full(t)
	dist := filepath.Join(t.TempDir(), "dist")
	testkit.Ggmlpack(
		t,
		"import",
		published.NPM(t, "@node-llama-cpp/linux-x64@3.22.1"),
		"--cell",
		"linux-x64/cpu",
		"--out",
		dist,
	).Want(t,
		0)
	testkit.Ggmlpack(t, "check", dist).Want(t, 0)
}

func TestDebiansPackagesImportAndCompute(t *testing.T) {
	testkit.Full(t)
	unpacked := t.TempDir()
	root := t.TempDir()
	work := t.TempDir()
	published.Unpack(t, published.Debian(t, "trixie-backports", "amd64", "libggml0"), unpacked)
	testkit.Ggmlpack(
		t,
		"import",
		unpacked,
		"--cell",
		"linux-x64/cpu",
		"--out",
		filepath.Join(work, "dist"),
	).Want(t, 0,
		"has the run path $ORIGIN")
	// The libraries need that release's C and C++ libraries, which may be newer than this machine's.
	for _, name := range []string{"libc6", "libgcc-s1", "libstdc++6"} {
		published.Unpack(t, published.Debian(t, "trixie", "amd64", name), root)
	}
	testkit.Exec(
		t,
		exec.CommandContext(
			t.Context(),
			testkit.Need(t, "bwrap"),
			"--ro-bind",
			root+"/usr",
			"/usr",
			"--symlink",
			"usr/lib",
			"/lib",
			"--symlink",
			"usr/lib64",
			"/lib64",
			"--proc",
			"/proc",
			"--dev",
			"/dev",
			"--tmpfs",
			"/tmp",
			"--bind",
			work,
			"/work",
			"--ro-bind",
			testkit.Binary(t),
			"/ggmlpack",
			"--setenv",
			"GGMLPACK_CACHE",
			"/work/cache",
			"/ggmlpack",
			"check",
			"/work/dist",
		),
	).Want(t, 0,
		"q4_K")
}

func TestOneAPI2026ImportsForLinuxAndBinds(t *testing.T) {
	testkit.Full(t)
	built := newForeignBuild(t, "gcc", "1.1.1", 64)
	dist := filepath.Join(t.TempDir(), "dist")
	installed := filepath.Join(t.TempDir(), "installed")
	sdk := foreignBuild{t: t, compiler: "gcc", dir: t.TempDir()}
	var imports []string
	for _, library := range [][2]string{{"sycl", ".9"}, {"mkl_sycl_blas", ".6"}, {"mkl_intel_ilp64", ".3"}, {"mkl_tbb_thread", ".3"}, {"mkl_core", ".3"}, {"tbb", ".12"}, {"dnnl", ".3"}} {
		imports = append(imports, sdk.library(library[0], library[1], "int value;"))
	}
	built.module("ggml-sycl", "", imports...)
	testkit.Ggmlpack(t, "import", built.dir, "--cell", "linux-x64/sycl", "--out", dist).Want(t, 0)
	testkit.Ggmlpack(t, "install", dist, installed, "--all").Want(t, 0)
	for _, name := range []string{"libur_adapter_level_zero.so.0", "libur_adapter_level_zero_v2.so.0", "libumf.so.1", "libmkl_def.so.3"} {
		checkMissed(t, installed, name)
	}
	if listing := testkit.Exec(
		t,
		exec.CommandContext(t.Context(), "ldd", "-r", filepath.Join(installed, "libggml-sycl.so")),
	).Want(
		t,
		0,
	); bytes.Contains(
		[]byte(listing.Stdout),
		[]byte("undefined symbol"),
	) {
		t.Error(listing.Stdout)
	}
}
