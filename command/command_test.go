//go:build linux && amd64

package command_test

import (
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/ggmlpack/ggmlpack/internal/testkit"
)

func TestAnotherRepositoryBuildsItsOwnBackendWithItsOwnCommand(t *testing.T) {
	for _, tool := range []string{"gcc", "g++", "cmake", "ninja"} {
		testkit.Need(t, tool)
	}
	check := func(err error) {
		t.Helper()
		if err != nil {
			t.Fatal(err)
		}
	}
	read := func(path string) string {
		data, err := os.ReadFile(path)
		check(err)
		return string(data)
	}
	dir := t.TempDir()
	fork := filepath.Join(dir, "ggml")
	check(os.CopyFS(fork, os.DirFS(filepath.Join(testkit.Root(), "internal", "build", "testdata", "tiny"))))
	check(os.Rename(filepath.Join(fork, "src", "ggml-rpc"), filepath.Join(fork, "src", "ggml-acme")))
	files := map[string]string{
		"main.go": strings.NewReplacer(
			"package command_test",
			"package main",
			"func ExampleMain",
			"func main",
		).Replace(
			read("example_test.go"),
		),
		"ggmlpack.yaml": "source: ggml\ntoolchain: system\n",
	}
	for _, name := range []string{"ggml/CMakeLists.txt", "ggml/src/CMakeLists.txt", "ggml/src/ggml-acme/CMakeLists.txt"} {
		files[name] = strings.NewReplacer("RPC", "ACME", "rpc", "acme").Replace(read(filepath.Join(dir, name)))
	}
	t.Chdir(testkit.Module(t, testkit.Write(t, dir, files)))
	run := func(program string, args ...string) testkit.Result {
		return testkit.Exec(t, exec.CommandContext(t.Context(), program, args...))
	}
	run("go", "build", "-o", "own", ".").Want(t, 0)
	testkit.Ggmlpack(t, "matrix", "linux-x64/acme").Want(t, 2, "acme")

	t.Setenv("GGMLPACK_CACHE", t.TempDir())
	run("./own", "build", "linux-x64/acme/x64").Want(t, 0, "linux-x64/acme", "built")
	run("./own", "audit", "dist").Want(t, 0)
	run("./own", "install", "dist", "lib", "--all", "--backend", "acme").Want(t, 0)
	_, err := os.Stat("lib/libggml-acme.so")
	check(err)
}
