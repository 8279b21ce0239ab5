package folder_test

import (
	"errors"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/ggmlpack/ggmlpack/internal/release"
	"github.com/ggmlpack/ggmlpack/internal/testkit"
	"github.com/ggmlpack/ggmlpack/internal/testkit/standin"
	"github.com/ggmlpack/ggmlpack/matrix"
	"github.com/ggmlpack/ggmlpack/publish"
)

func namesIn(dir string) []string {
	entries, _ := os.ReadDir(dir)
	var names []string
	for _, entry := range entries {
		names = append(names, entry.Name())
	}
	return names
}

func TestKeepRemovesOnlyWhatOldVersionsAloneNeed(t *testing.T) {
	theirs := map[string]string{
		"notes.txt":                  "mine",
		"ggml-1.9.0-src.tar.gz":      "mine",
		"part-mine-0123456789ab.tgz": "mine",
	}
	site := testkit.Write(t, t.TempDir(), theirs)
	fresh := testkit.Write(t, t.TempDir(), theirs)
	releases := map[string]string{}
	for _, version := range []string{"1.8.0", "1.9.0", "1.10.0", "1.11.0"} {
		// All share one vendor runtime.
		spec := standin.Spec{Version: version, Build: version, Backends: []matrix.Backend{matrix.Vulkan}, Runtime: 1000}
		releases[version] = standin.Release(t, spec)
		mustPush(t, releases[version], site)
	}
	const edited = "ggml-1.8.0-linux-x64-cpu.cdx.json"
	testkit.Write(t, site, map[string]string{edited: "edited"})
	before := namesIn(site)
	planned, err := push(t, releases["1.11.0"], site, publish.Options{Keep: 2, DryRun: true})
	if err != nil || planned[len(planned)-1].Status != publish.PlannedRemoval || !slices.Equal(before, namesIn(site)) {
		t.Fatalf("the dry run gave %v, %v", planned, err)
	}
	if _, err := push(t, releases["1.11.0"], site, publish.Options{Keep: 2}); err != nil {
		t.Fatal(err)
	}
	mustPush(t, releases["1.10.0"], fresh)
	mustPush(t, releases["1.11.0"], fresh)
	notPatches := func(names []string) []string {
		return slices.DeleteFunc(names, func(name string) bool { return strings.HasPrefix(name, "patch-") })
	}
	want := slices.Sorted(slices.Values(append(namesIn(fresh), edited, "removed-versions.json")))
	if got := namesIn(site); !slices.Equal(notPatches(got), notPatches(want)) {
		t.Errorf("the folder holds\n%q, want\n%q", got, want)
	}
	os.Remove(filepath.Join(site, edited))
	mustPush(t, releases["1.11.0"], site)

	rebuilt := standin.Release(t, standin.Spec{Version: "1.9", Build: "other"})
	if _, err := push(t, rebuilt, site, publish.Options{TakeOver: true}); !errors.Is(err, publish.ErrTaken) {
		t.Errorf("a removed version came back with other bytes: %v", err)
	}
	if _, err := push(t, releases["1.9.0"], site, publish.Options{TakeOver: true, Keep: 1}); err != nil {
		t.Fatal(err)
	}
	if kept, _ := release.KeptIndexes(
		site,
	); !slices.Equal(
		kept,
		[]string{"ggml-1.11.0.index.json", "ggml-1.9.0.index.json"},
	) {
		t.Errorf("after a recall, the folder keeps %q", kept)
	}
	if err := standin.Open(t, site, publish.Options{}).Check(t.Context()); err != nil {
		t.Error(err)
	}
}

func TestAListOfRemovedVersionsInFormat1Opens(t *testing.T) {
	const list = `{"format": 1, "versions": [{"name": "ggml", "version": "1.1.1", "index": "sha256:00"}]}`
	site := testkit.Write(t, t.TempDir(), map[string]string{"removed-versions.json": list})
	_, err := push(t, standin.Release(t, standin.Spec{}), site, publish.Options{})
	testkit.WantError(t, err, "1.1.1 is already published")
}
