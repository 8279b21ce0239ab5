package testkit

import (
	"context"
	"errors"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"sync"
	"testing"

	"github.com/ggmlpack/ggmlpack/internal/base/fsutil"
)

// These are read before a test can change them, so that real builds are made once for all tests.
var (
	sharedCache, _   = fsutil.CacheRoot()
	startEnvironment = os.Environ()
	startFolder, _   = os.Getwd()
)

// Root returns the folder of the repository.
func Root() string {
	for dir := startFolder; dir != filepath.Dir(dir); dir = filepath.Dir(dir) {
		if _, err := os.Stat(filepath.Join(dir, "go.mod")); err == nil {
			return dir
		}
	}
	return startFolder
}

var buildCommand = sync.OnceValues(func() (string, error) {
	if path := os.Getenv("GGMLPACK_TEST_BINARY"); path != "" {
		return filepath.Abs(path)
	}
	ctx := context.Background()
	// A stable path lets `go build` skip the link when nothing changed.
	dir := filepath.Join(sharedCache, "test", fsutil.HashBytes([]byte(Root()))[:12])
	unlock, err := fsutil.Lock(ctx, filepath.Join(dir, ".lock"), nil)
	if err != nil {
		return "", err
	}
	defer unlock()
	cmd := exec.CommandContext(ctx, "go", "build", "-o", dir, "./cmd/ggmlpack")
	cmd.Dir = Root()
	cmd.Env = slices.Concat(startEnvironment, []string{"CGO_ENABLED=0"})
	if output, err := cmd.CombinedOutput(); err != nil {
		return "", errors.Join(err, errors.New(string(output)))
	}
	return exec.LookPath(filepath.Join(dir, "ggmlpack"))
})

// Binary returns the path of the ggmlpack command, built from this checkout without cgo.
// GGMLPACK_TEST_BINARY names it instead on a machine that has no Go.
func Binary(t testing.TB) string {
	t.Helper()
	Slow(t)
	path, err := buildCommand()
	if err != nil {
		t.Fatal(err)
	}
	return path
}

// Ggmlpack runs the command in the test's environment and working folder.
func Ggmlpack(t testing.TB, args ...string) Result {
	t.Helper()
	return Exec(t, exec.CommandContext(t.Context(), Binary(t), args...))
}

// Release builds real ggml into a new release folder, through the user's cache. args go to `ggmlpack build`;
// with none, it builds the linux-x64 levels x64 and haswell.
func Release(t testing.TB, args ...string) string {
	t.Helper()
	OnLinuxX64(t)
	if len(args) == 0 {
		args = []string{"linux-x64/cpu/x64", "linux-x64/cpu/haswell"}
	}
	out := filepath.Join(t.TempDir(), "dist")
	cmd := exec.CommandContext(t.Context(), Binary(t), slices.Concat([]string{"build", "--out", out}, args)...)
	cmd.Dir = t.TempDir()
	cmd.Env = startEnvironment
	Exec(t, cmd).Want(t, 0)
	return out
}

// ColdCache returns a cache that has the user's toolchains and sources, and nothing that was built.
func ColdCache(t testing.TB) string {
	t.Helper()
	cache := t.TempDir()
	for _, area := range []string{"toolchains", "source"} {
		shared := filepath.Join(sharedCache, area)
		if err := errors.Join(os.MkdirAll(shared, 0o755), os.Symlink(shared, filepath.Join(cache, area))); err != nil {
			t.Fatal(err)
		}
	}
	return cache
}
