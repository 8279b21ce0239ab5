package publish_test

import (
	"bytes"
	"io"
	"log"
	"net/http"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/google/go-containerregistry/pkg/registry"

	"github.com/ggmlpack/ggmlpack/internal/base/fsutil"
	"github.com/ggmlpack/ggmlpack/internal/release/patch"
	"github.com/ggmlpack/ggmlpack/internal/testkit"
	"github.com/ggmlpack/ggmlpack/internal/testkit/standin"
	"github.com/ggmlpack/ggmlpack/publish"
	"github.com/ggmlpack/ggmlpack/publish/folder"
	"github.com/ggmlpack/ggmlpack/publish/oci"
)

// patched is what one run of publish did about patches.
type patched struct {
	written, present int
	log              string
}

// pushPatched publishes with an empty cache, so that all that is not made again is known from the destination.
func pushPatched(t *testing.T, dir, destination string) patched {
	t.Helper()
	t.Setenv(fsutil.CacheVariable, t.TempDir())
	var said bytes.Buffer
	push := folder.Push
	if strings.HasPrefix(destination, "oci://") {
		push = oci.Push
	}
	artifacts, err := push(t.Context(), standin.Open(t, dir, publish.Options{Log: &said}), destination)
	if err != nil {
		t.Fatal(err)
	}
	result := patched{log: said.String()}
	for _, artifact := range artifacts {
		switch {
		case !patch.IsFile(artifact.Name):
		case artifact.Status == publish.Written:
			result.written++
		default:
			result.present++
		}
	}
	return result
}

func (p patched) want(t *testing.T, written, present int) {
	t.Helper()
	if p.written != written || p.present != present || written == 0 && strings.Contains(p.log, "try the") {
		t.Fatalf(
			"%d patches were written and %d present, want %d and %d\n%s",
			p.written,
			p.present,
			written,
			present,
			p.log,
		)
	}
}

// editedRelease has a data file into which a few bytes are put, at a place of their own for each edit.
func editedRelease(t *testing.T, version string, edit int) string {
	data := slices.Insert(standin.Noise("kernels", 40_000), edit*1000, []byte("an edit")...)
	return standin.WithData(t, standin.Spec{Version: version}, map[string][]byte{"kernels.dat": data})
}

func TestPatchesStartFromTheLastThreeVersionsAndAreMadeOnce(t *testing.T) {
	versions := []string{"1.7", "1.8", "1.9", "1.10", "1.11"}
	var releases []string
	for i, version := range versions {
		releases = append(releases, editedRelease(t, version, i))
	}
	unchanged := editedRelease(t, "1.12", len(versions)-1)
	for name, destination := range map[string]string{
		"a folder":  filepath.Join(t.TempDir(), "site"),
		"tags":      "oci://" + memoryRegistry(t) + "/ggml",
		"a channel": "oci://" + memoryRegistry(t) + "/ggml:latest",
	} {
		t.Run(name, func(t *testing.T) {
			for i, dir := range releases {
				pushPatched(t, dir, destination).want(t, min(i, 3), 0)
			}
			pushPatched(t, releases[4], destination).want(t, 0, 3)
			pushPatched(t, unchanged, destination).want(t, 0, 3)
		})
	}
}

func TestTheZstdFormGoesOutOnlyWhereItIsMuchSmaller(t *testing.T) {
	// gzip does not see a repeat that lies this far back.
	repeated := bytes.Repeat(standin.Noise("shader", 100_000), 4)
	site := filepath.Join(t.TempDir(), "site")
	pushPatched(t, standin.WithData(t, standin.Spec{}, map[string][]byte{"shaders.dat": repeated}), site).want(t, 1, 0)
	plain := standin.WithData(t, standin.Spec{}, map[string][]byte{"shaders.dat": standin.Noise("shader", 400_000)})
	other := filepath.Join(t.TempDir(), "site")
	if result := pushPatched(t, plain, other); result.written != 0 {
		t.Errorf("%d patches for data that does not compress", result.written)
	}
	if lists, _ := filepath.Glob(filepath.Join(other, "*"+patch.ListSuffix)); len(lists) > 0 {
		t.Errorf("a release without patches has %s", lists)
	}
}

func TestPublishingAgainMendsPatches(t *testing.T) {
	site := filepath.Join(t.TempDir(), "site")
	first := editedRelease(t, "1", 1)
	second := editedRelease(t, "2", 2)
	pushPatched(t, first, site)
	pushPatched(t, second, site).want(t, 1, 0)
	files, _ := filepath.Glob(filepath.Join(site, "patch-*"))
	testkit.Write(t, site, map[string]string{filepath.Base(files[0]): "damaged"})
	pushPatched(t, second, site).want(t, 1, 0)

	runtimes, _ := filepath.Glob(filepath.Join(first, "part-*runtime*"))
	old := filepath.Join(site, filepath.Base(runtimes[0]))
	if err := os.Remove(old); err != nil {
		t.Fatal(err)
	}
	third := editedRelease(t, "3", 3)
	without := pushPatched(t, third, site)
	without.want(t, 1, 0)
	if !strings.Contains(without.log, "warning: the release goes out without the patch of") {
		t.Errorf("no warning in\n%s", without.log)
	}
	if err := fsutil.Copy(old, runtimes[0]); err != nil {
		t.Fatal(err)
	}
	pushPatched(t, third, site).want(t, 1, 1)
}

func TestKeepRemovesThePatchesThatOnlyOldVersionsList(t *testing.T) {
	t.Setenv(fsutil.CacheVariable, t.TempDir())
	site := filepath.Join(t.TempDir(), "site")
	// Version 3 has the files of version 2, so it lists the patch that was made for that.
	for i, step := range []struct{ edit, patches, lists int }{{1, 0, 0}, {2, 1, 1}, {2, 1, 1}, {3, 1, 1}} {
		rel := standin.Open(t, editedRelease(t, strconv.Itoa(i+1), step.edit), publish.Options{Keep: 1})
		if _, err := folder.Push(t.Context(), rel, site); err != nil {
			t.Fatal(err)
		}
		files, _ := filepath.Glob(filepath.Join(site, "patch-*"))
		lists, _ := filepath.Glob(filepath.Join(site, "*"+patch.ListSuffix))
		if len(files) != step.patches || len(lists) != step.lists {
			t.Fatalf("after version %d the folder has %s and %s", i+1, files, lists)
		}
		for _, list := range lists {
			if text, _ := os.ReadFile(list); !strings.Contains(string(text), filepath.Base(files[0])) {
				t.Errorf("%s does not list %s", list, files[0])
			}
		}
	}
}

func TestARegistryThatRefusesPatchesStillGetsTheRelease(t *testing.T) {
	t.Setenv("DOCKER_CONFIG", t.TempDir())
	server := standin.Serve(t, registry.New(registry.Logger(log.New(io.Discard, "", 0))))
	server.Fault(func(r *http.Request) int {
		if r.Method == http.MethodPut && strings.HasSuffix(r.URL.Path, ".patches") {
			return http.StatusBadRequest
		}
		return 0
	})
	destination := "oci://" + server.Host + "/ggml"
	pushPatched(t, editedRelease(t, "1", 1), destination)
	if said := pushPatched(t, editedRelease(t, "2", 2), destination).log; !strings.Contains(said, "without patches") {
		t.Errorf("no warning in\n%s", said)
	}
}
