//go:build linux && amd64

package resilience

import (
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"syscall"
	"testing"

	"github.com/ggmlpack/ggmlpack/internal/testkit"
)

func mount(t *testing.T, source, dir, kind string, flags uintptr, options string) {
	t.Helper()
	check(t, syscall.Mount(source, dir, kind, flags, options))
	t.Cleanup(func() { _ = syscall.Unmount(dir, syscall.MNT_DETACH) })
}

// leaveRoom fills the disk but for so many bytes. It returns the filling.
func leaveRoom(t *testing.T, disk string, room int64) string {
	t.Helper()
	path := filepath.Join(disk, "ballast")
	ballast, err := os.Create(path)
	check(t, err)
	defer ballast.Close()
	var stat syscall.Statfs_t
	check(t, syscall.Statfs(disk, &stat))
	check(t, syscall.Fallocate(int(ballast.Fd()), 0, 0, int64(stat.Bavail)*stat.Bsize-room))
	return path
}

var saysFull = regexp.MustCompile(`(?i)no space left|is full`)

func TestAFullDiskIsNamedAndHarmsNothing(t *testing.T) {
	if !testkit.Namespaced(t) {
		return
	}
	for _, j := range jobs(t) {
		t.Run(j.name, func(t *testing.T) {
			undisturbed := newSite(t, t.TempDir(), j)
			undisturbed.run(j.args).Want(t, 0)
			disk := t.TempDir()
			mount(t, "none", disk, "tmpfs", 0, "size=64m")
			s := newSite(t, disk, j)
			// Each run gets further than the last, and starts from what that one left.
			for room := int64(0); ; room = 2*room + 8<<10 {
				ballast := leaveRoom(t, disk, room)
				result := s.run(j.args)
				check(t, os.Remove(ballast))
				if result.Status == 0 && room > 0 {
					break
				}
				if result.Status == 0 || !saysFull.MatchString(result.Stdout+result.Stderr) {
					t.Fatalf("with %d bytes free: %+v", room, result)
				}
				s.wantUsable(j)
			}
			s.wantOutput(undisturbed.output())
		})
	}
}

func TestAReadOnlyCheckoutBuildsIntoAnotherFolder(t *testing.T) {
	if !testkit.Namespaced(t) {
		return
	}
	checkout := t.TempDir()
	mount(t, "none", checkout, "tmpfs", 0, "")
	check(t, os.CopyFS(checkout, os.DirFS(tinySource())))
	testkit.Write(t, checkout, map[string]string{"ggmlpack.yaml": "source: .\ntoolchain: system\n"})
	// Checkouts of some systems have read-only files too, whose copies must still be replaceable.
	check(
		t,
		filepath.WalkDir(
			checkout,
			func(path string, _ fs.DirEntry, err error) error { return errors.Join(err, os.Chmod(path, 0o555)) },
		),
	)
	check(t, syscall.Mount("none", checkout, "", syscall.MS_REMOUNT|syscall.MS_RDONLY, ""))
	t.Chdir(checkout)
	t.Setenv("GGMLPACK_CACHE", t.TempDir())
	refused := testkit.Ggmlpack(t, "build", "linux-x64/cpu/x64").Want(t, 2, "read-only", "choose another --out")
	if strings.Contains(refused.Stderr, "to compile") {
		t.Error("the build began before it found that it cannot write")
	}
	out := t.TempDir()
	testkit.Ggmlpack(t, "build", "linux-x64/cpu/x64", "--out", out).Want(t, 0)
	testkit.Ggmlpack(t, "audit", out).Want(t, 0)
}
