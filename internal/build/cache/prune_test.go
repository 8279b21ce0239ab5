package cache

import (
	"fmt"
	"math/rand/v2"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/ggmlpack/ggmlpack/internal/base/fsutil"
	"github.com/ggmlpack/ggmlpack/internal/testkit"
)

const (
	hashA = "0483fe582d7e96654dc34f0de2e32f9a"
	hashB = "11b44843b70eb32c03af69a8af551d99"
)

// firstRelease is a cache as the first release lays it out, in the order of pruning.
// Each entry has one file of 100 bytes.
var firstRelease = []struct{ entry, file, beside string }{
	{"work/linux-x64-cpu-aabbf481", "/hook.cmake", "work/linux-x64-cpu-aabbf481.lock"},
	{"work/zig", "/h/" + hashA + ".txt", ""},
	{"emulate/71d1be15a9be", "/runner-win-x64.lock", ""},
	{"emulate/wine", "/system.reg", "emulate/wine.lock"},
	{"toolchains/gcc-win-x64-71d1be15a9beece4", "/receipt.json", "toolchains/gcc-win-x64-71d1be15a9beece4.lock"},
	{"source/.ggmlpack-tmp-" + hashB, "/download", ""},
	{"source/trees/" + hashA, "/CMakeLists.txt", "source/locks/" + hashA + hashB},
	{"source/records/" + hashB, "", "source/locks/" + hashB},
	{"parts/" + hashA, "/entry.json", ""},
}

var content = strings.Repeat("x", 100)

func age(t *testing.T, path string, by time.Duration) {
	t.Helper()
	if err := os.Chtimes(path, time.Time{}, time.Now().Add(-by)); err != nil {
		t.Fatal(err)
	}
}

func exists(path string) bool {
	_, err := os.Lstat(path)
	return err == nil
}

func usedCache(t *testing.T) string {
	root := filepath.Join(t.TempDir(), "a [cache]")
	t.Setenv(fsutil.CacheVariable, root)
	for _, e := range firstRelease {
		testkit.Write(t, root, map[string]string{e.entry + e.file: content})
		age(t, filepath.Join(root, e.entry), time.Hour)
		if e.beside != "" {
			testkit.Write(t, root, map[string]string{e.beside: ""})
		}
	}
	return root
}

func wantPruned(t *testing.T, maxSize string, want Pruned) {
	t.Helper()
	for _, dryRun := range []bool{true, false} {
		if got, err := Prune(t.Context(), maxSize, dryRun); err != nil || got != want {
			t.Fatalf("pruning to %s (dry run: %v) gave %+v (%v), want %+v", maxSize, dryRun, got, err, want)
		}
	}
}

func TestTheLeastValuableEntriesGoFirst(t *testing.T) {
	root := usedCache(t)
	for i, e := range firstRelease {
		left := int64(len(firstRelease)-1-i) * 100
		wantPruned(t, fmt.Sprint(left, "B"), Pruned{Removed: 1, Freed: 100, Left: left})
		if exists(filepath.Join(root, e.entry)) {
			t.Errorf("%s stayed", e.entry)
		}
	}
}

func TestPruningTouchesOnlyWhatGgmlpackMade(t *testing.T) {
	root := usedCache(t)
	theirs := []string{
		"work/thesis/a.tex",
		"work/report-20240101/a.tex",
		"work/notes.txt",
		"work/crate/a",
		"work/crate.lock",
		"parts/x/entry.json",
		"parts/" + hashB + "/photo.jpg",
		"toolchains/x/gcc",
		"toolchains/gcc-0123456789abcdef/gcc",
		"source/app/main.c",
		"source/trees/oak/a",
		"source/trees/" + hashA[1:] + "0/a",
		"source/records/abbey-road",
		"budget/lease-2024-01-flat.pdf",
		"emulate/wine-arm64/notes.txt",
		"emulate/0123456789ab/rom",
	}
	for _, name := range theirs {
		testkit.Write(t, root, map[string]string{name: content})
		age(t, filepath.Join(root, name), 9*day)
		age(t, filepath.Dir(filepath.Join(root, name)), 9*day)
	}
	wantPruned(t, "0B", Pruned{Removed: 9, Freed: 900})
	// A checkout of zig has the name of zig's cache.
	theirs = append(theirs, "work/zig/build.zig")
	testkit.Write(t, root, map[string]string{"work/zig/build.zig": content})
	wantPruned(t, "0B", Pruned{})
	for _, name := range theirs {
		if !exists(filepath.Join(root, name)) {
			t.Errorf("%s was deleted", name)
		}
	}
}

func TestWhatARunningBuildUsesStays(t *testing.T) {
	root := usedCache(t)
	release := Hold(t.Context(), root)
	unlock, err := fsutil.Lock(t.Context(), filepath.Join(root, firstRelease[0].beside), nil)
	if err != nil {
		t.Fatal(err)
	}
	fsutil.MarkUsed(filepath.Join(root, firstRelease[4].entry))
	Parts{filepath.Join(root, "parts")}.Get(hashA, nil)
	wantPruned(t, "0B", Pruned{Removed: 5, Freed: 500, Left: 400, InUse: 400})
	release()
	unlock()
	wantPruned(t, "0B", Pruned{Removed: 4, Freed: 400})
}

// Whatever the ages and the limit, trimming removes the oldest parts, no more than it must, and none used in the last
// day.
func TestTrimmingKeepsTheNewestThatFit(t *testing.T) {
	for seed := range uint64(20) {
		random := rand.New(rand.NewPCG(seed, 0))
		root := t.TempDir()
		fit := random.IntN(9)
		t.Setenv(fsutil.CacheVariable, root)
		t.Setenv(LimitVariable, fmt.Sprint(fit*100+random.IntN(100), "B"))
		ranks := random.Perm(8)
		dir := func(i int) string { return filepath.Join(root, "parts", fmt.Sprintf("%032x", i)) }
		for i, rank := range ranks {
			age(t, testkit.Write(t, dir(i), map[string]string{EntryFile: content}), time.Duration(rank)*10*time.Hour)
		}
		Trim(t.Context(), nil)
		for i, rank := range ranks {
			if want := rank < max(fit, 3); exists(dir(i)) != want {
				t.Errorf("seed %d: with room for %d, the part of age %d0 hours must stay: %v", seed, fit, rank, want)
			}
		}
	}
}
