//go:build unix

package installdir_test

import (
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"
	"testing"

	"golang.org/x/sys/unix"

	"github.com/ggmlpack/ggmlpack/bundles"
	"github.com/ggmlpack/ggmlpack/internal/base/fsutil"
	"github.com/ggmlpack/ggmlpack/internal/store"
	"github.com/ggmlpack/ggmlpack/internal/store/installdir"
	"github.com/ggmlpack/ggmlpack/internal/testkit"
)

// install installs the files in dir. meanwhile, if not nil, runs while they are being fetched.
func install(t *testing.T, dir string, files map[string]string, meanwhile func() error) error {
	t.Helper()
	part := bundles.Part{ID: "core", Archive: bundles.Archive{Name: "core.tar.gz", SHA256: fsutil.HashBytes(nil)}}
	for name, text := range files {
		part.Files = append(part.Files,
			bundles.File{Path: name, Size: int64(len(text)), SHA256: fsutil.HashBytes([]byte(text))})
	}
	index := &bundles.Index{Format: 1, Name: "ggml", Version: "1", Parts: []bundles.Part{part}}
	return installdir.Write(t.Context(), store.At(t.TempDir()), dir, index, func(staging string) error {
		testkit.Write(t, staging, files)
		if meanwhile != nil {
			return meanwhile()
		}
		return nil
	})
}

// content returns the files under dir, but for the index.
func content(dir string) map[string]string {
	files := map[string]string{}
	_ = fs.WalkDir(os.DirFS(dir), ".", func(name string, _ fs.DirEntry, _ error) error {
		if data, err := os.ReadFile(filepath.Join(dir, name)); err == nil && name != bundles.InstalledFile {
			files[name] = string(data)
		}
		return nil
	})
	return files
}

func TestFolderAlwaysHoldsTheUsersFilesAndOneWholeInstall(t *testing.T) {
	names := []string{"a.so", "b.so", "include/a.h", "include/b.h", "cuda13/deep/c.so", "notes"}
	for seed := range uint64(20) {
		random := rand.New(rand.NewPCG(seed, 0))
		parent := t.TempDir()
		dir := filepath.Join(parent, "app")
		users := map[string]string{}
		installed := map[string]string{}
		for step := range 6 {
			next := map[string]string{"core.so": fmt.Sprint(step)}
			inTheWay := false
			fails := random.IntN(4) == 0
			for _, name := range names {
				if random.IntN(3) == 0 {
					next[name] = fmt.Sprint(name, step)
				}
			}
			save := func() {
				if name := names[random.IntN(len(names))]; random.IntN(5) == 0 && installed[name] == "" {
					users[name] = "mine"
					testkit.Write(t, dir, map[string]string{name: "mine"})
				}
				inTheWay = slices.ContainsFunc(names, func(name string) bool { return users[name] != "" && next[name] != "" })
			}
			save()
			err := install(t, dir, next, func() error {
				save()
				if fails {
					return errors.New("the download broke off")
				}
				return nil
			})
			if err == nil {
				installed = next
			}
			want := maps.Clone(installed)
			maps.Copy(want, users)
			beside, _ := os.ReadDir(parent)
			if got := content(dir); (err != nil) != (fails || inTheWay) || !maps.Equal(got, want) || len(beside) > 1 {
				t.Fatalf("seed %d, step %d: error %v; the folder holds %v, not %v, and its parent %v",
					seed, step, err, got, want, beside)
			}
		}
	}
}

func TestAnUnrelatedIndexIsKept(t *testing.T) {
	for _, text := range []string{`{"my": "settings"}`, `{"format": 1, "name": "mine", "version": "2"}`, `{"format": 99}`, "notes", ""} {
		dir := testkit.Write(t, t.TempDir(), map[string]string{bundles.InstalledFile: text})
		testkit.WantError(t, install(t, dir, map[string]string{"core.so": "1"}, nil), "ggmlpack.json is in the way")
		if kept, err := os.ReadFile(filepath.Join(dir, bundles.InstalledFile)); err != nil || string(kept) != text {
			t.Errorf("%q became %q (%v)", text, kept, err)
		}
	}
}

func TestTheFolderKeepsItsOwnerAndAttributes(t *testing.T) {
	describe := func(dir string) string {
		var stat unix.Stat_t
		size, _ := unix.Listxattr(dir, nil)
		return fmt.Sprint(unix.Stat(dir, &stat), stat.Uid, stat.Gid, stat.Mode, size)
	}
	for what, change := range map[string]func(dir string) error{
		"owner":     func(dir string) error { return os.Chown(dir, 1234, -1) },
		"group":     func(dir string) error { return os.Chown(dir, -1, 1234) },
		"mode":      func(dir string) error { return os.Chmod(dir, 0o710) },
		"attribute": func(dir string) error { return unix.Setxattr(dir, "user.backup", []byte("no"), 0) },
	} {
		t.Run(what, func(t *testing.T) {
			dir := t.TempDir()
			testkit.Only(t, change(dir) == nil, "this user or file system cannot set it")
			before := describe(dir)
			for _, version := range []string{"1", "2"} {
				if err := install(t, dir, map[string]string{"core.so": version}, nil); err != nil || describe(dir) != before {
					t.Fatalf("%s became %s (%v)", before, describe(dir), err)
				}
			}
		})
	}
}
