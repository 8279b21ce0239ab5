package recipes_test

import (
	"archive/zip"
	"errors"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/ggmlpack/ggmlpack/command"
	"github.com/ggmlpack/ggmlpack/internal/release"
	"github.com/ggmlpack/ggmlpack/internal/testkit"
	"github.com/ggmlpack/ggmlpack/recipes"
)

// TestMain makes the test binary another repository's copy of the command when it is given a command line.
func TestMain(m *testing.M) {
	if len(os.Args) > 1 && !strings.HasPrefix(os.Args[1], "-test.") {
		recipes.Register(acme{})
		command.Main()
	}
	m.Run()
}

// serveAcmeWheel lets pip find the SDK in a folder, and nowhere else.
func serveAcmeWheel(t *testing.T) {
	t.Helper()
	content := testkit.Write(t, t.TempDir(), map[string]string{
		"acme_sdk-1.0.dist-info/METADATA": "Metadata-Version: 2.1\nName: acme-sdk\nVersion: 1.0\n",
		"acme_sdk-1.0.dist-info/WHEEL":    "Wheel-Version: 1.0\n",
		"acme_sdk-1.0.dist-info/LICENSE":  "Acme's terms",
	})
	library := func(dir, name, source string, flags ...string) string {
		return testkit.Compile(
			t, "gcc", filepath.Join(dir, name), source, append(flags, "-shared", "-fPIC", "-Wl,-soname,"+name)...,
		)
	}
	driver := library(t.TempDir(), "libnpu.so.1", "void npu_open(void) {}")
	library(filepath.Join(content, "acme"), "libacme.so.1", "void acme_start(void) {}")
	library(filepath.Join(content, "acme"), "libacme_chip.so.1",
		"void npu_open(void); void chip(void) { npu_open(); }", driver)
	wheel, err := os.Create(filepath.Join(t.TempDir(), "acme_sdk-1.0-py3-none-manylinux_2_28_x86_64.whl"))
	if err != nil {
		t.Fatal(err)
	}
	archive := zip.NewWriter(wheel)
	if err := errors.Join(archive.AddFS(os.DirFS(content)), archive.Close(), wheel.Close()); err != nil {
		t.Fatal(err)
	}
	t.Setenv("PIP_NO_INDEX", "1")
	t.Setenv("PIP_FIND_LINKS", filepath.Dir(wheel.Name()))
}

// forkWithAcme returns a tiny ggml that has the backend.
func forkWithAcme(t *testing.T) string {
	t.Helper()
	fork := t.TempDir()
	err := os.CopyFS(fork, os.DirFS(filepath.Join(testkit.Root(), "internal/build/testdata/tiny")))
	backends, readErr := os.ReadFile(filepath.Join(fork, "src/CMakeLists.txt"))
	if err := errors.Join(err, readErr); err != nil {
		t.Fatal(err)
	}
	return testkit.Write(t, fork, map[string]string{
		"src/CMakeLists.txt":           string(backends) + "option(GGML_ACME \"\" OFF)\nggml_add_backend(ACME)\n",
		"src/ggml-acme/CMakeLists.txt": "add_module(ggml-acme acme.c)\ntarget_link_libraries(ggml-acme PRIVATE ${ACME_LIBRARY})\n",
		"src/ggml-acme/acme.c":         "void acme_start(void); void ggml_backend_init(void) { acme_start(); }\n",
	})
}

func TestARecipeOfAnotherRepositoryLocksBuildsAndAudits(t *testing.T) {
	testkit.OnLinuxX64(t)
	self, _ := os.Executable()
	// With no conda client on PATH, the machine's own compiler builds, and the SDK is still the locked one.
	tools := t.TempDir()
	for tool := range strings.FieldsSeq("cmake ninja cc c++ gcc as ld ar sh") {
		if err := os.Symlink(testkit.Need(t, tool), filepath.Join(tools, tool)); err != nil {
			t.Fatal(err)
		}
	}
	t.Setenv("WHOLE_PATH", os.Getenv("PATH"))
	testkit.Need(t, "pip3")
	if err := os.WriteFile(
		filepath.Join(tools, "pip3"),
		[]byte("#!/bin/sh\nPATH=$WHOLE_PATH exec pip3 \"$@\"\n"),
		0o755,
	); err != nil {
		t.Fatal(err)
	}
	serveAcmeWheel(t)
	fork := forkWithAcme(t)
	t.Chdir(t.TempDir())
	t.Setenv("GGMLPACK_CACHE", t.TempDir())
	run := func(configuration string, args ...string) testkit.Result {
		testkit.Write(t, ".", map[string]string{"ggmlpack.yaml": configuration})
		cmd := exec.CommandContext(t.Context(), self, args...)
		cmd.Env = append(os.Environ(), "PATH="+tools, "MAMBA_EXE=", "CONDA_EXE=")
		return testkit.Exec(t, cmd)
	}
	build := []string{"build", "linux-x64/acme-npu/x64", "--source", fork}

	run("", build...).Want(t, 1, "ggmlpack lock acme-sdk")
	run("", "lock", "acme-sdk").Want(t, 0)
	run("gpu-targets: {acme: z9}", build...).Want(t, 2, "no chip of Acme's")
	run("cmake: {GGML_ACME: OFF}", build...).Want(t, 2, "sets the CMake option GGML_ACME itself")
	run("gpu-targets: {acme-npu: [A1, a2]}", append(build, "--dry-run")...).Want(t, 0, "ACME_CHIPS=a1;a2")
	run("", build...).Want(t, 0)

	built, err := release.Open("dist")
	if err != nil {
		t.Fatal(err)
	}
	if last := built.Index.Bundles[len(built.Index.Bundles)-1]; last.Backend != "acme" || last.Priority != 250 {
		t.Errorf("the index says %+v", last)
	}
	run("", "install", "dist", "app", "--all").Want(t, 0)
	run("", "audit", "app").Want(t, 0)
	if err := os.Remove("app/libacme_chip.so.1"); err != nil {
		t.Fatal(err)
	}
	os.Remove("app/index.json")
	run("", "audit", "app").Want(t, 1, "libacme_chip.so.1", "no chip is found")
}
