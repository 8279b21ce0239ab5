package loader_test

import (
	"bytes"
	"io"
	"log"
	"log/slog"
	"net/http"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/google/go-containerregistry/pkg/registry"

	"github.com/ggmlpack/ggmlpack/bundles"
	"github.com/ggmlpack/ggmlpack/internal/base/fsutil"
	"github.com/ggmlpack/ggmlpack/internal/release"
	"github.com/ggmlpack/ggmlpack/internal/release/patch"
	"github.com/ggmlpack/ggmlpack/internal/testkit/standin"
	"github.com/ggmlpack/ggmlpack/loader"
	_ "github.com/ggmlpack/ggmlpack/loader/oci"
	"github.com/ggmlpack/ggmlpack/matrix"
	"github.com/ggmlpack/ggmlpack/publish"
	"github.com/ggmlpack/ggmlpack/publish/folder"
	"github.com/ggmlpack/ggmlpack/publish/oci"
)

// dataOf returns a version's data files. One is edited in each version, one stays, and gzip does badly on the third.
func dataOf(version string) map[string][]byte {
	return map[string][]byte{
		"edited.dat":   slices.Insert(standin.Noise("edited", 60_000), 30_000, []byte(version)...),
		"same.dat":     standin.Noise("same", 60_000),
		"repeated.dat": bytes.Repeat(standin.Noise("repeated", 50_000), 5),
	}
}

func dataRelease(t *testing.T, version string) *publish.Release {
	dir := standin.WithData(t, standin.Spec{Version: version}, dataOf(version))
	return standin.Open(t, dir, publish.Options{})
}

// installData installs every bundle through the store, checks the data files, and returns the bytes that the progress
// counted and the log.
func installData(t *testing.T, from, store, version string) (int64, string) {
	t.Helper()
	source, err := loader.Locate(from)
	must(t, err)
	var said bytes.Buffer
	var last loader.Progress
	dir := filepath.Join(t.TempDir(), "ggml")
	_, err = loader.InstallAll(t.Context(), source, dir, matrix.LinuxX64, loader.StoreIn(store),
		loader.LogTo(slog.New(slog.NewTextHandler(&said, nil))), loader.OnProgress(func(p loader.Progress) { last = p }))
	must(t, err)
	for name, want := range dataOf(version) {
		if got, err := os.ReadFile(filepath.Join(dir, name)); err != nil || !bytes.Equal(got, want) {
			t.Fatalf("%s is not that of version %s (%v)\n%s", name, version, err, &said)
		}
	}
	if last.AllDone != last.AllTotal {
		t.Errorf("the progress ended at %+v", last)
	}
	return last.AllDone, said.String()
}

func TestPatchesServeEachKindOfSource(t *testing.T) {
	t.Setenv(fsutil.CacheVariable, t.TempDir())
	t.Setenv("DOCKER_CONFIG", t.TempDir())
	dir := t.TempDir()
	web := serve(t, dir).URL
	images := "oci://" + standin.Serve(t, registry.New(registry.Logger(log.New(io.Discard, "", 0)))).Host + "/ggml:latest"
	stores := map[string]string{web: t.TempDir(), images: t.TempDir()}
	// A folder is read in place by install, so it starts from what another source has stored.
	stores[dir] = stores[web]
	for version, want := range [][2]int64{{170_000, 180_000}, {1, 8000}} {
		number := string(rune('1' + version))
		rel := dataRelease(t, number)
		_, err := folder.Push(t.Context(), rel, dir)
		must(t, err)
		_, err = oci.Push(t.Context(), rel, images)
		must(t, err)
		for _, from := range []string{dir, web, images} {
			if size, said := installData(t, from, stores[from], number); size < want[0] || size > want[1] || said != "" {
				t.Errorf("version %s from %s took %d bytes, want %v\n%s", number, from, size, want, said)
			}
		}
	}
}

func TestDamagedCutAndMismatchedPatchesEndInTheRightFiles(t *testing.T) {
	t.Setenv(fsutil.CacheVariable, t.TempDir())
	first := t.TempDir()
	_, err := folder.Push(t.Context(), dataRelease(t, "1"), first)
	must(t, err)
	second := filepath.Join(t.TempDir(), "site")
	must(t, os.CopyFS(second, os.DirFS(first)))
	rel := dataRelease(t, "2")
	_, err = folder.Push(t.Context(), rel, second)
	must(t, err)
	runtime, _ := rel.Index.Part("linux-x64/vulkan/runtime")
	stored, err := os.ReadFile(filepath.Join(second, patch.ListName(rel.Index)))
	must(t, err)
	list, err := patch.ParseList(stored)
	must(t, err)
	small := list.For(runtime)[0]
	content, err := os.ReadFile(filepath.Join(second, small.Archive.Name))
	must(t, err)
	flipped := slices.Clone(content)
	flipped[len(flipped)/2] ^= 1

	// listed returns a list whose one patch has this content, so that only its result can give it away.
	listed := func(content []byte, change func(*patch.Patch)) map[string][]byte {
		p := small
		sum := fsutil.HashBytes(content)
		p.Archive = bundles.Archive{Name: patch.FileName(sum), Size: int64(len(content)), SHA256: sum}
		change(&p)
		spoiled := patch.List{Format: patch.Format, Patches: []patch.Patch{p}}
		return map[string][]byte{patch.ListName(rel.Index): spoiled.Marshal(), p.Archive.Name: content}
	}
	same := func(*patch.Patch) {}
	for name, files := range map[string]map[string][]byte{
		"damaged":            {small.Archive.Name: flipped},
		"cut":                {small.Archive.Name: content[:len(content)/2]},
		"gone":               {small.Archive.Name: nil},
		"damaged and listed": listed(flipped, same),
		"cut and listed":     listed(content[:len(content)/2], same),
		"for another base": listed(content, func(p *patch.Patch) {
			p.Bases = []string{fsutil.HashBytes(dataOf("1")["same.dat"])}
		}),
		"for other files":         listed(content, func(p *patch.Patch) { p.Files = nil }),
		"larger than the archive": listed(content, func(p *patch.Patch) { p.Archive.Size = 1 << 40 }),
		"in a damaged list":       {patch.ListName(rel.Index): stored[:100]},
		"in a newer list":         {patch.ListName(rel.Index): []byte(`{"format": 2}`)},
	} {
		t.Run(name, func(t *testing.T) {
			dir := filepath.Join(t.TempDir(), "site")
			must(t, os.CopyFS(dir, os.DirFS(second)))
			for file, data := range files {
				if data == nil {
					must(t, os.Remove(filepath.Join(dir, file)))
				} else {
					must(t, os.WriteFile(filepath.Join(dir, file), data, 0o644))
				}
			}
			for _, from := range []string{dir, serve(t, dir).URL} {
				store := t.TempDir()
				installData(t, serve(t, first).URL, store, "1")
				size, _ := installData(t, from, store, "2")
				if size < runtime.Archive.Size || size > runtime.Archive.Size+small.Archive.Size+8000 {
					t.Errorf("from %s it took %d bytes, and the archive has %d", from, size, runtime.Archive.Size)
				}
				if left, _ := filepath.Glob(filepath.Join(store, "v1", "downloads", "*")); len(left) > 0 {
					t.Errorf("%s stayed", left)
				}
			}
		})
	}
}

func TestAnUpdateFetchesTheBytesThatItPredicts(t *testing.T) {
	k := getKit(t)
	newMachine(t, "", "")
	s := newSite(t)
	var served atomic.Int64
	s.interfere = func(_ http.ResponseWriter, r *http.Request, content []byte, _ int) bool {
		if !strings.HasSuffix(r.URL.Path, ".json") {
			served.Add(int64(len(content)))
		}
		return false
	}
	for _, version := range []string{"1", "2"} {
		rel := standin.Open(t, withEditedCore(t, k, version), publish.Options{})
		_, err := folder.Push(t.Context(), rel, s.dir)
		must(t, err)
		served.Store(0)
		offer, err := loader.CheckUpdate(t.Context(), s.source())
		must(t, err)
		equal(t, "fetched by a dry run", served.Load(), 0)
		var totals []int64
		_, err = loader.Update(t.Context(), s.source(),
			loader.OnProgress(func(p loader.Progress) { totals = append(totals, p.AllTotal) }))
		must(t, err)
		equal(t, "fetched", served.Load(), offer.Download)
		equal(t, "the totals of the progress", slices.Compact(totals), []int64{offer.Download})
		if version == "2" && offer.Download > 1000 {
			t.Errorf("an edit of one file took %d bytes", offer.Download)
		}
	}
	s.start("2", matrix.CPU)
}

// withEditedCore returns the kit's CPU release, whose core has one more file that changes with the version.
func withEditedCore(t *testing.T, k kit, version string) string {
	base, err := release.Open(k.cpuRelease())
	must(t, err)
	var staged []release.Staged
	for _, part := range base.Index.Parts {
		if part.Kind != bundles.KindCore {
			staged = append(staged, base.Staged(part))
			continue
		}
		inputs := []release.Input{{Path: "edited.dat", Role: bundles.RoleData, Data: dataOf(version)["edited.dat"]}}
		must(t, base.Stream(t.Context(), part, func(file bundles.File, content io.Reader) error {
			data, err := io.ReadAll(content)
			inputs = append(inputs, release.Input{Path: file.Path, Role: file.Role, Data: data})
			return err
		}))
		part.Symbols = nil
		staged = append(staged, standin.Stage(t, part, inputs...))
	}
	head := *base.Index
	head.Version = version
	dir := t.TempDir()
	_, err = release.Add(t.Context(), dir, head, staged)
	must(t, err)
	return dir
}
