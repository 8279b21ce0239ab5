//go:build linux && amd64

package resilience

import (
	"errors"
	"io/fs"
	"maps"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/ggmlpack/ggmlpack/internal/base/fsutil"
	"github.com/ggmlpack/ggmlpack/internal/testkit"
	"github.com/ggmlpack/ggmlpack/internal/testkit/standin"
	"github.com/ggmlpack/ggmlpack/matrix"
)

// job is a command that writes to ./out, with ./cache for its cache.
type job struct {
	name string
	// earlier makes what out holds beforehand, which must stay usable whatever befalls args.
	earlier, args []string
	// usable is a command that succeeds only on a whole out.
	usable []string
}

const runtimeSize = 4 << 20

func check(t *testing.T, errs ...error) {
	t.Helper()
	if err := errors.Join(errs...); err != nil {
		t.Fatal(err)
	}
}

func tinySource() string {
	return filepath.Join(testkit.Root(), "internal", "build", "testdata", "tiny")
}

func jobs(t *testing.T) []job {
	t.Helper()
	for _, tool := range []string{"gcc", "g++", "cmake", "ninja"} {
		testkit.Need(t, tool)
	}
	old := standin.Release(t, standin.Spec{GGML: "1.1.0"})
	dist := standin.Release(t, standin.Spec{Backends: []matrix.Backend{matrix.SYCL}, Runtime: runtimeSize})
	build := func(cell string) []string {
		return []string{"build", cell, "--toolchain", "system", "--source", tinySource(), "--out", "out"}
	}
	audit := []string{"audit", "out"}
	pack := func(release, format string) []string {
		return []string{"pack", release, "--out", "out", "--format", format}
	}
	return []job{
		{"build", build("linux-x64/cpu/x64"), build("linux-x64/rpc/haswell"), audit},
		{"pack tar", pack(old, "tar"), pack(dist, "tar"), []string{"audit", "out/ggml-1.1.0-linux-x64-cpu.tar.gz"}},
		{"pack oci", pack(old, "oci"), pack(dist, "oci"), audit},
		{"pack nuget", nil, pack(dist, "nuget"), nil},
		{"publish", []string{"publish", old, "out"}, []string{"publish", dist, "out"}, audit},
		{"install", []string{"install", "--all", old, "out"}, []string{"install", "--all", dist, "out"}, audit},
	}
}

// site is a user's working folder.
type site struct {
	*testing.T
	dir string
}

// newSite makes a folder with an awkward name under parent, and runs the job's earlier command there.
func newSite(t *testing.T, parent string, j job) site {
	t.Helper()
	dir, err := os.MkdirTemp(parent, "my work é 字 ")
	check(t, err)
	s := site{t, dir}
	if j.earlier != nil {
		s.run(j.earlier).Want(t, 0)
	}
	return s
}

func (s site) command(args []string) *exec.Cmd {
	cmd := exec.CommandContext(s.Context(), testkit.Binary(s), args...)
	cmd.Dir = s.dir
	cmd.Env = append(os.Environ(), "GGMLPACK_CACHE="+filepath.Join(s.dir, "cache"))
	return cmd
}

func (s site) run(args []string) testkit.Result {
	s.Helper()
	return testkit.Exec(s, s.command(args))
}

func (s site) wantUsable(j job) {
	s.Helper()
	if j.usable != nil {
		s.run(j.usable).Want(s, 0)
	}
}

// output returns the hash of each file in out, and the names of whatever else the job left beside it.
func (s site) output() map[string]string {
	s.Helper()
	files := map[string]string{}
	check(s.T, fs.WalkDir(os.DirFS(s.dir), ".", func(path string, entry fs.DirEntry, err error) error {
		switch {
		case err != nil || path == ".":
		case path == "cache":
			return fs.SkipDir
		case entry.Type().IsRegular() && strings.HasPrefix(path, "out/"):
			files[path], _, err = fsutil.HashFile(filepath.Join(s.dir, path))
		default:
			files[path] = entry.Type().String()
		}
		return err
	}))
	return files
}

func (s site) wantOutput(want map[string]string) {
	s.Helper()
	got := s.output()
	names := maps.Clone(got)
	maps.Copy(names, want)
	for name := range names {
		if got[name] != want[name] {
			s.Errorf("%s is %q, and after an undisturbed run %q", name, got[name], want[name])
		}
	}
}
