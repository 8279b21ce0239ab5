package source

import (
	"archive/tar"
	"bytes"
	"io"
	"io/fs"
	"maps"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"testing"

	"github.com/klauspost/compress/gzip"

	"github.com/ggmlpack/ggmlpack/internal/testkit"
)

const someCommit = "0123456789abcdef0123456789abcdef01234567"

// tinyTree has the shape of ggml, with extra files as pairs of name and content.
func tinyTree(extra ...string) map[string]string {
	files := map[string]string{
		"CMakeLists.txt": "project(ggml C)\nset(GGML_VERSION_MAJOR 1)\nset(GGML_VERSION_MINOR 1)\nset(GGML_VERSION_PATCH 1)\n" +
			"option(GGML_ONE \"has (a # sign\" ON)\n# option(GGML_GONE \"\" ON)\n#[=[\noption(GGML_OLD \"\" ON)\n]=]\n" +
			"SET   (GGML_TWO \"\"\n  CACHE STRING \"two\")\nset(GGML_PLAIN 1)\n",
		"include/ggml.h": "int ggml(void);\n",
		"src/CMakeLists.txt": "function(ggml_add_cpu_backend_variant tag)\nendfunction()\nggml_add_cpu_backend_variant(x64)\n" +
			"ggml_add_cpu_backend_variant(haswell AVX2)\nggml_add_backend(CPU)\nggml_add_backend(Vulkan)\n",
		"src/ggml-cpu/CMakeLists.txt": "\n",
		"src/ggml.c":                  "one\ntwo\nthree\nfour\nfive\nsix\n",
	}
	for pair := range slices.Chunk(extra, 2) {
		files[pair[0]] = pair[1]
	}
	return files
}

func inFolder(dir string, files map[string]string) map[string]string {
	moved := map[string]string{}
	for name, content := range files {
		moved[dir+"/"+name] = content
	}
	return moved
}

// tarOf writes the extra headers first, then the files.
func tarOf(t *testing.T, files map[string]string, extra ...tar.Header) []byte {
	t.Helper()
	var data bytes.Buffer
	w := tar.NewWriter(&data)
	for _, header := range extra {
		must(t, w.WriteHeader(&header))
	}
	for _, name := range slices.Sorted(maps.Keys(files)) {
		must(t, w.WriteHeader(&tar.Header{Name: name, Mode: 0o644, Size: int64(len(files[name]))}))
		_, err := io.WriteString(w, files[name])
		must(t, err)
	}
	must(t, w.Close())
	return data.Bytes()
}

func compress[W io.WriteCloser](t *testing.T, data []byte, open func(io.Writer) (W, error)) []byte {
	t.Helper()
	var out bytes.Buffer
	w, err := open(&out)
	must(t, err)
	_, err = w.Write(data)
	must(t, err)
	must(t, w.Close())
	return out.Bytes()
}

func gzipped(t *testing.T, data []byte) []byte {
	return compress(t, data, func(w io.Writer) (*gzip.Writer, error) { return gzip.NewWriter(w), nil })
}

func saved(t *testing.T, name string, data []byte) string {
	return filepath.Join(testkit.Write(t, t.TempDir(), map[string]string{name: string(data)}), name)
}

// tinyGetter has tinyTree as its one locked version, and no way to fetch it.
func tinyGetter(t *testing.T, source string) getter {
	t.Helper()
	tree, err := Inspect(t.Context(), testkit.Write(t, t.TempDir(), tinyTree()))
	must(t, err)
	return getter{
		Request: Request{Source: source, Cache: t.TempDir()},
		locked:  []Locked{{Version: "1.1.1", Commit: someCommit, SHA256: tree.SHA256, Suite: "backports"}},
	}
}

func get(t *testing.T, g getter) *Tree {
	t.Helper()
	tree, err := g.get(t.Context())
	must(t, err)
	return tree
}

func wantLocked(t *testing.T, g getter) {
	t.Helper()
	tree := get(t, g)
	if tree.SHA256 != g.locked[0].SHA256 || tree.Commit != someCommit {
		t.Fatalf("got commit %q with files %q, want the locked tree", tree.Commit, tree.Files())
	}
	wantMirror(t, tree, t.TempDir(), tinyTree())
}

func wantMirror(t *testing.T, tree *Tree, dir string, want map[string]string) {
	t.Helper()
	must(t, tree.Mirror(dir))
	if got := contents(t, dir); !maps.Equal(got, want) {
		t.Fatalf("the mirror holds\n%q, want\n%q", got, want)
	}
}

func contents(t *testing.T, dir string) map[string]string {
	t.Helper()
	files := map[string]string{}
	must(t, fs.WalkDir(os.DirFS(dir), ".", func(name string, found fs.DirEntry, err error) error {
		if err != nil || found.IsDir() {
			return err
		}
		data, err := os.ReadFile(filepath.Join(dir, name))
		files[name] = string(data)
		return err
	}))
	return files
}

func runGit(t *testing.T, dir string, args ...string) string {
	t.Helper()
	t.Setenv("GIT_CONFIG_GLOBAL", os.DevNull)
	identity := []string{"-C", dir, "-c", "user.name=Test", "-c", "user.email=test@example.com"}
	return strings.TrimSpace(
		testkit.Exec(
			t,
			exec.CommandContext(t.Context(), testkit.Need(t, "git"), append(identity, args...)...),
		).Want(t,
			0).Stdout,
	)
}

func commitAll(t *testing.T, dir string) string {
	t.Helper()
	runGit(t, dir, "init", "--quiet", "--initial-branch=main")
	runGit(t, dir, "add", "--all")
	runGit(t, dir, "commit", "--quiet", "--message=change")
	return runGit(t, dir, "rev-parse", "HEAD")
}

func symlink(t *testing.T, target, name string) {
	t.Helper()
	if err := os.Symlink(target, name); err != nil {
		testkit.Only(t, runtime.GOOS != "windows", "this user may not make links")
		t.Fatal(err)
	}
}

func must(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}
