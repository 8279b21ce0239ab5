package release_test

import (
	"bytes"
	"fmt"
	"io"
	"maps"
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"
	"testing"

	"github.com/ggmlpack/ggmlpack/bundles"
	"github.com/ggmlpack/ggmlpack/internal/release"
	"github.com/ggmlpack/ggmlpack/internal/testkit"
	"github.com/ggmlpack/ggmlpack/matrix"
)

var head = bundles.Index{Name: "ggml", Version: "1.1.1", GGML: bundles.Source{Version: "1.1.1"}}

// eachSeed runs a property on generators with fixed seeds, so that a failure can be run again by its name.
func eachSeed(t *testing.T, seeds uint64, property func(*testing.T, *rand.Rand)) {
	for seed := range seeds {
		t.Run(fmt.Sprint("seed ", seed), func(t *testing.T) { property(t, rand.New(rand.NewPCG(seed, 0))) })
	}
}

func shuffled[T any](random *rand.Rand, items []T) []T {
	items = slices.Clone(items)
	random.Shuffle(len(items), func(i, j int) { items[i], items[j] = items[j], items[i] })
	return items
}

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func stage(t *testing.T, part bundles.Part, content string) release.Staged {
	t.Helper()
	staged, err := release.Stage(t.TempDir(), part,
		[]release.Input{{Path: "file", Role: bundles.RoleModule, Data: []byte(content)}})
	must(t, err)
	return staged
}

// Whatever is added and in whichever order, the folder holds the newest of each part, and the user's own files.
func TestAddKeepsTheNewestPartsAndNothingElse(t *testing.T) {
	eachSeed(t, 5, func(t *testing.T, random *rand.Rand) {
		dir := testkit.Write(t, t.TempDir(), map[string]string{"notes.txt": "", "part-of-mine.tgz": ""})
		newest := map[string]string{}
		for range 8 {
			part := shuffled(random, someParts(random))[0]
			if part.Kind == bundles.KindBackend {
				delete(newest, part.ID+"/runtime")
			}
			newest[part.ID] = fmt.Sprint(random.Int())
			_, err := release.Add(t.Context(), dir, head, []release.Staged{stage(t, part, newest[part.ID])})
			must(t, err)
		}
		rel, err := release.Open(dir)
		must(t, err)
		held := map[string]string{}
		want := []string{".lock", bundles.IndexFile, "notes.txt", "part-of-mine.tgz"}
		for _, part := range rel.Index.Parts {
			want = append(want, part.Archive.Name)
			must(t, rel.Staged(part).Walk(func(_ bundles.File, content io.Reader) error {
				data, err := io.ReadAll(content)
				held[part.ID] = string(data)
				return err
			}))
		}
		if entries, _ := os.ReadDir(dir); !maps.Equal(held, newest) || len(entries) != len(want) {
			t.Errorf("the folder holds %v in %v, want %v in %v", held, entries, newest, want)
		}
	})
}

func TestARefusedAddChangesNothing(t *testing.T) {
	dir := t.TempDir()
	first := head
	first.GGML.SHA256 = "one tree"
	core := bundles.Part{Kind: bundles.KindCore, Platform: matrix.LinuxX64, ABI: bundles.ABI{Compiler: "gcc"}}
	_, err := release.Add(t.Context(), dir, first, []release.Staged{stage(t, core, "core")})
	must(t, err)
	before, _ := os.ReadFile(filepath.Join(dir, bundles.IndexFile))
	level := stage(
		t,
		bundles.Part{Kind: bundles.KindLevel, Platform: matrix.LinuxX64, Level: "x64", ABI: bundles.ABI{Compiler: "clang"}},
		"level",
	)
	for says, source := range map[string]bundles.Source{
		"cannot be mixed": {Version: "1.2.0"}, "another source tree": {Version: "1.1.1", SHA256: "another tree"}, "must never meet": first.GGML,
	} {
		_, err := release.Add(t.Context(), dir, bundles.Index{Name: "ggml", Version: "1.1.1", GGML: source},
			[]release.Staged{level})
		testkit.WantError(t, err, says)
	}
	after, _ := os.ReadFile(filepath.Join(dir, bundles.IndexFile))
	if archives, _ := filepath.Glob(filepath.Join(dir, "*.tgz")); !bytes.Equal(before, after) || len(archives) != 1 {
		t.Errorf("the folder now holds %v and\n%s", archives, after)
	}
}
