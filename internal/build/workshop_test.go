//go:build linux && amd64

package build_test

import (
	"encoding/json"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/ggmlpack/ggmlpack/bundles"
	"github.com/ggmlpack/ggmlpack/internal/build"
	"github.com/ggmlpack/ggmlpack/internal/release"
	"github.com/ggmlpack/ggmlpack/internal/testkit"
)

// workshop is a user's folder with a tiny source tree, a cache of its own, and a compiler that logs what it compiles.
type workshop struct {
	*testing.T
	dir string
	env []string
}

// loggingCompiler stalls on the file named in ./stall, after writing its process id to ./stalled.
const loggingCompiler = `#!/bin/sh
here=$(dirname "$0")
for word; do
  case $word in -c) compiles=yes ;; */ggml/src/*.c) file=${word##*/} ;; esac
done
if [ "$compiles" ] && [ "$file" ]; then
  if [ "$file" = "$(cat "$here/stall" 2>/dev/null)" ]; then echo $$ >"$here/stalled"; exec sleep 600; fi
  echo "$file" >>"$here/compiled"
fi
exec gcc "$@"
`

func newWorkshop(t *testing.T) *workshop {
	t.Helper()
	t.Parallel()
	for _, tool := range []string{"gcc", "g++", "cmake", "ninja"} {
		testkit.Need(t, tool)
	}
	w := &workshop{T: t, dir: t.TempDir()}
	w.must(os.CopyFS(w.path("source"), os.DirFS("testdata/tiny")))
	w.must(os.WriteFile(w.path("cc"), []byte(loggingCompiler), 0o755))
	w.env = append(os.Environ(), "GGMLPACK_CACHE="+w.path("cache"), "CC="+w.path("cc"), "CXX=g++")
	return w
}

func (w *workshop) must(err error) {
	w.Helper()
	if err != nil {
		w.Fatal(err)
	}
}

func (w *workshop) path(name string) string { return filepath.Join(w.dir, name) }

func (w *workshop) write(name, content string) {
	testkit.Write(w, w.dir, map[string]string{name: content})
}

func (w *workshop) command(args ...string) *exec.Cmd {
	cmd := exec.CommandContext(w.Context(), testkit.Binary(w), args...)
	cmd.Dir = w.dir
	cmd.Env = w.env
	return cmd
}

func (w *workshop) buildCommand(args ...string) *exec.Cmd {
	return w.command(append([]string{"build", "--source", "source", "--toolchain", "system"}, args...)...)
}

func (w *workshop) build(args ...string) testkit.Result {
	w.Helper()
	return testkit.Exec(w, w.buildCommand(args...))
}

// wantStatuses builds, and compares the closing table with want, which is "part=status" words without the platform.
func (w *workshop) wantStatuses(status int, want string, args ...string) build.Result {
	w.Helper()
	var result build.Result
	w.must(json.Unmarshal([]byte(w.build(append(args, "--json")...).Want(w, status).Stdout), &result))
	var got []string
	for _, part := range result.Parts {
		got = append(got, strings.TrimPrefix(part.Part, "linux-x64/")+"="+string(part.Status))
	}
	if strings.Join(got, " ") != want {
		w.Fatalf("got %q, want %q\n%+v", got, want, result.Parts)
	}
	return result
}

// wantCompiled compares the files compiled since the last call, in order of name, with want.
func (w *workshop) wantCompiled(want string) {
	w.Helper()
	log, _ := os.ReadFile(w.path("compiled"))
	_ = os.Remove(w.path("compiled"))
	if got := strings.Join(slices.Sorted(strings.FieldsSeq(string(log))), " "); got != want {
		w.Fatalf("compiled %q, want %q", got, want)
	}
}

func (w *workshop) release(name string) *release.Release {
	w.Helper()
	opened, err := release.Open(w.path(name))
	w.must(err)
	for _, part := range opened.Index.Parts {
		if !opened.Staged(part).Intact() {
			w.Fatalf("%s does not match the index", part.Archive.Name)
		}
	}
	return opened
}

func (w *workshop) wantBundles(name, want string) {
	w.Helper()
	var got []string
	for _, bundle := range w.release(name).Index.Bundles {
		got = append(got, bundle.String())
	}
	if strings.Join(got, " ") != want {
		w.Fatalf("%s holds %q, want %q", name, got, want)
	}
}

func (w *workshop) wantSameRelease(a, b string) {
	w.Helper()
	first, err := os.ReadFile(w.path(filepath.Join(a, bundles.IndexFile)))
	w.must(err)
	second, err := os.ReadFile(w.path(filepath.Join(b, bundles.IndexFile)))
	w.must(err)
	w.release(a)
	w.release(b)
	if string(first) != string(second) {
		w.Fatalf("%s and %s differ:\n%s\n%s", a, b, first, second)
	}
}
