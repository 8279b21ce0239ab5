package store_test

import (
	"bytes"
	"context"
	"fmt"
	"io"
	"math/rand/v2"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"testing/iotest"

	"github.com/ggmlpack/ggmlpack/bundles"
	"github.com/ggmlpack/ggmlpack/internal/base/fsutil"
	"github.com/ggmlpack/ggmlpack/internal/store"
	"github.com/ggmlpack/ggmlpack/internal/testkit"
)

// partOf returns a part whose files each hold their own name.
func partOf(names ...string) (part bundles.Part) {
	for _, name := range names {
		part.Files = append(part.Files,
			bundles.File{Path: name, Size: int64(len(name)), SHA256: fsutil.HashBytes([]byte(name))})
	}
	return part
}

func set(t *testing.T, s *store.Store, parts ...bundles.Part) (dir string, fetched int) {
	t.Helper()
	dir, err := s.Set(t.Context(), parts, func(_ context.Context, part bundles.Part, dir string) error {
		for _, file := range part.Files {
			testkit.Write(t, dir, map[string]string{file.Path: file.Path})
		}
		fetched++
		return nil
	})
	if err != nil {
		t.Fatal(err)
	}
	return dir, fetched
}

func TestASetIsWholeAfterAnyDamageAndThenCostsNoFetch(t *testing.T) {
	all := []bundles.Part{
		partOf("core.so", "licenses/MIT"),
		partOf("level.so", "licenses/MIT"),
		partOf("gpu.so", "data/kernels"),
	}
	damages := []func(string) error{
		os.RemoveAll,
		func(path string) error { return os.Truncate(path, 2) },
		func(path string) error { return os.WriteFile(path, bytes.ToUpper([]byte(filepath.Base(path))), 0o644) },
	}
	for seed := range uint64(10) {
		random := rand.New(rand.NewPCG(seed, 0))
		root := t.TempDir()
		for step := range 8 {
			parts := all[random.IntN(2) : 2+random.IntN(2)]
			dir, _ := set(t, store.At(root), parts...)
			for _, part := range parts {
				for _, file := range part.Files {
					if data, err := os.ReadFile(filepath.Join(dir, file.Path)); string(data) != file.Path {
						t.Fatalf("seed %d, step %d: %s holds %q (%v)", seed, step, file.Path, data, err)
					}
				}
			}
			if _, fetched := set(t, store.At(root), parts...); fetched > 0 {
				t.Fatalf("seed %d, step %d: %d parts were fetched again", seed, step, fetched)
			}
			paths, _ := filepath.Glob(filepath.Join(root, "v1", "*s", "*", "*"))
			_ = damages[random.IntN(len(damages))](paths[random.IntN(len(paths))])
		}
	}
}

func TestADownloadThatIsCutFetchesNoByteTwice(t *testing.T) {
	data := []byte(strings.Repeat("0123456789", 100))
	archive := bundles.Archive{Name: "part.tar.gz", Size: int64(len(data)), SHA256: fsutil.HashBytes(data)}
	for seed := range uint64(10) {
		random := rand.New(rand.NewPCG(seed, 0))
		s := store.At(t.TempDir())
		var got []byte
		for sent := int64(0); got == nil; {
			// Each cut also ends the process that was downloading.
			ctx, kill := context.WithCancel(t.Context())
			_ = s.Download(ctx, archive, func(_ context.Context, offset int64) (io.ReadCloser, error) {
				kill()
				if offset != sent {
					t.Fatalf("seed %d: asked from %d, after %d bytes", seed, offset, sent)
				}
				sent = min(sent+1+random.Int64N(400), archive.Size)
				return io.NopCloser(
					io.MultiReader(bytes.NewReader(data[offset:sent]), iotest.ErrReader(io.ErrUnexpectedEOF)),
				), nil
			}, func(int64) {}, func(whole io.Reader) (err error) {
				got, err = io.ReadAll(whole)
				return err
			})
			kill()
		}
		if !bytes.Equal(got, data) {
			t.Fatalf("seed %d: got %q", seed, got)
		}
	}
}

func TestPruneRemovesOnlyWhatTheStoreMade(t *testing.T) {
	used := t.TempDir()
	dir, _ := set(t, store.At(used), partOf("core.so", "licenses/MIT"))
	store.At(used).Answers().Put(strings.Repeat("a", 32), true)
	run, err := store.At(used).NewRun()
	if err != nil || run.Write("libggml.so", nil) != nil {
		t.Fatal(err)
	}
	if _, err := store.At(
		used,
	).Prune(
		t.Context(),
		store.Pruning{},
	); err != nil ||
		!store.At(used).Has(partOf("core.so", "licenses/MIT")) {
		t.Fatalf("a part that this process holds was pruned (%v)", err)
	}
	// Under another name, and without its lock files, the store is one that no process holds.
	root := filepath.Join(t.TempDir(), "store")
	if err := os.Rename(used, root); err != nil || os.RemoveAll(filepath.Join(root, "v1", "locks")) != nil {
		t.Fatal(err)
	}
	users := map[string]string{"sets/" + filepath.Base(dir) + "/chat.json": "", "runs/run-12/bin/output.txt": ""}
	for kind := range strings.FieldsSeq("parts sets archives downloads answers runs") {
		users[kind+"/thesis/draft.tex"] = ""
		users[kind+"/notes.txt"] = ""
	}
	testkit.Write(t, filepath.Join(root, "v1"), users)
	testkit.Write(t, filepath.Join(root, "v1"),
		map[string]string{"parts/" + fsutil.TempPrefix + strings.Repeat("b", 32) + "/half.so": ""})
	if _, err := store.At(root).Prune(t.Context(), store.Pruning{}); err != nil {
		t.Fatal(err)
	}
	left := map[string]string{}
	_ = filepath.WalkDir(filepath.Join(root, "v1"), func(path string, entry os.DirEntry, _ error) error {
		if name, _ := filepath.Rel(filepath.Join(root, "v1"), path); !entry.IsDir() && filepath.Dir(name) != "locks" {
			left[filepath.ToSlash(name)] = ""
		}
		return nil
	})
	if fmt.Sprint(left) != fmt.Sprint(users) {
		t.Fatalf("left %v, want %v", left, users)
	}
}
