package nuget_test

import (
	"archive/zip"
	"bytes"
	"errors"
	"fmt"
	"net/http"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/ggmlpack/ggmlpack/internal/testkit"
	"github.com/ggmlpack/ggmlpack/internal/testkit/standin"
	"github.com/ggmlpack/ggmlpack/matrix"
	"github.com/ggmlpack/ggmlpack/publish"
	"github.com/ggmlpack/ggmlpack/publish/nuget"
)

var (
	withRuntime = standin.Spec{Backends: []matrix.Backend{matrix.Vulkan}, Runtime: 300e3}
	inOrder     = []string{"Ggml.Backend.Vulkan.Deps", "Ggml.Backend.Cpu", "Ggml.Backend.Vulkan"}
)

func push(t *testing.T, dir, address string, options publish.Options) ([]publish.Artifact, error) {
	t.Helper()
	return nuget.Push(t.Context(), standin.Open(t, dir, options), address, nuget.Metadata{})
}

func newFeed(t *testing.T) *standin.Feed {
	t.Helper()
	t.Setenv(nuget.KeyVariable, standin.Password+"\n")
	return standin.NewFeed(t)
}

func TestPushSurvivesFaults(t *testing.T) {
	dir := standin.Release(t, withRuntime)
	for _, fault := range []int{409, 429, 500, standin.Drop, standin.Lose} {
		feed := newFeed(t)
		seen := map[string]int{}
		feed.Fault(func(r *http.Request) int {
			seen[r.Method]++
			if seen[r.Method]%2 == 1 && (fault != 409 || r.Method == http.MethodPut) {
				return fault
			}
			return 0
		})
		if _, err := push(t, dir, feed.Index, publish.Options{}); err != nil || !slices.Equal(feed.Pushed(), inOrder) {
			t.Errorf("with fault %d, pushed %v: %v", fault, feed.Pushed(), err)
		}
	}
}

func TestAFeedWithALowerLimitRefusesBeforeAnythingIsPublished(t *testing.T) {
	dir := standin.Release(t, withRuntime)
	feed := newFeed(t)
	feed.Fault(func(r *http.Request) int {
		if r.ContentLength > 101e3 {
			return http.StatusRequestEntityTooLarge
		}
		return 0
	})
	_, err := push(t, dir, feed.Index, publish.Options{})
	testkit.WantError(t, err, "Vulkan.Deps", "413", "--max-size")
	if feed.Pushed() != nil {
		t.Fatalf("published %v", feed.Pushed())
	}
	if _, err := push(t, dir, feed.Index, publish.Options{MaxSize: 100e3}); err != nil || len(feed.Pushed()) != 7 {
		t.Errorf("split to fit, pushed %v: %v", feed.Pushed(), err)
	}
}

func TestACutPushIsFinished(t *testing.T) {
	dir := standin.Release(t, withRuntime)
	feed := newFeed(t)
	uploads := 0
	feed.Fault(func(r *http.Request) int {
		if r.Method == http.MethodPut {
			uploads++
			if uploads > 1 {
				return http.StatusBadGateway
			}
		}
		return 0
	})
	_, err := push(t, dir, feed.Index, publish.Options{})
	testkit.WantError(t, err, "502", "1 of 3 packages are published")
	feed.Fault(nil)
	countersign(t, filepath.Join(feed.Dir, "ggml.backend.vulkan.deps.1.1.1.nupkg"))
	artifacts, err := push(t, dir, feed.Index, publish.Options{})
	if err != nil || artifacts[0].Status != publish.Present || !slices.Equal(feed.Pushed(), inOrder) {
		t.Errorf("the second run gave %v: %v", artifacts, err)
	}
}

// countersign changes a package as a feed that signs packages does.
func countersign(t *testing.T, path string) {
	t.Helper()
	data, _ := os.ReadFile(path)
	old, err := zip.NewReader(bytes.NewReader(data), int64(len(data)))
	if err != nil {
		t.Fatal(err)
	}
	var signed bytes.Buffer
	out := zip.NewWriter(&signed)
	for _, file := range old.File {
		err = errors.Join(err, out.Copy(file))
	}
	_, added := out.Create(".signature.p7s")
	if err := errors.Join(err, added, out.Close(), os.WriteFile(path, signed.Bytes(), 0o644)); err != nil {
		t.Fatal(err)
	}
}

func TestAPublishedVersionIsNeverReplaced(t *testing.T) {
	feed := newFeed(t)
	rebuilt := withRuntime
	if _, err := push(t, standin.Release(t, standin.Spec{}), feed.Index, publish.Options{}); err != nil {
		t.Fatal(err)
	}
	rebuilt.Build = "other"
	_, err := push(t, standin.Release(t, rebuilt), feed.Index, publish.Options{})
	testkit.WantError(t, err, "Ggml.Backend.Cpu 1.1.1 is already published with other content")
	if len(feed.Pushed()) != 1 {
		t.Errorf("pushed %v", feed.Pushed())
	}
}

func TestADryRunSendsNothing(t *testing.T) {
	feed := newFeed(t)
	planned, err := push(t, standin.Release(t, withRuntime), feed.Index, publish.Options{DryRun: true})
	if err != nil || len(planned) != 3 || planned[2].Status != publish.Planned ||
		slices.Contains(feed.Take(), "PUT /push") {
		t.Errorf("the dry run gave %v: %v", planned, err)
	}
}

func TestSecretsStayOutOfMessages(t *testing.T) {
	dir := standin.Release(t, standin.Spec{})
	feed := newFeed(t)
	for _, c := range []struct{ key, address, says string }{
		{"", feed.Index, "set NUGET_API_KEY"},
		{"hunter2", feed.Index, "no such key: ***"},
		{"hunter2\nhunter2", feed.Index, "line break"},
		{"key", "http://me:hunter2@" + feed.Host + "/other?token=hunter2", "not the service index"},
		{"key", "http://me:hunter2/x@" + feed.Host, "not a URL"},
	} {
		var log bytes.Buffer
		t.Setenv(nuget.KeyVariable, c.key)
		_, err := push(t, dir, c.address, publish.Options{Log: &log})
		testkit.WantError(t, err, c.says)
		if strings.Contains(err.Error()+log.String(), "hunter2") {
			t.Errorf("a secret is in: %v\n%s", err, &log)
		}
	}
}

func TestAConflictWithoutThePackageIsAFailure(t *testing.T) {
	feed := newFeed(t)
	feed.Fault(func(r *http.Request) int { return map[string]int{http.MethodPut: http.StatusConflict}[r.Method] })
	artifacts, err := push(t, standin.Release(t, standin.Spec{}), feed.Index, publish.Options{})
	if !errors.Is(err, publish.ErrTaken) {
		t.Fatalf("gave %v, %v", artifacts, err)
	}
	testkit.WantError(t, err, "409", "does not serve", "0 of 1 packages")
}

func TestNothingGoesToAFeedThatCannotBeRead(t *testing.T) {
	dir := standin.Release(t, standin.Spec{})
	feed := newFeed(t)
	readersPassword := "another"
	feed.Fault(func(r *http.Request) int {
		if _, password, _ := r.BasicAuth(); strings.HasPrefix(r.URL.Path, "/content/") && password != readersPassword {
			return http.StatusUnauthorized
		}
		return 0
	})
	_, err := push(t, dir, feed.Index, publish.Options{})
	testkit.WantError(t, err, "401", "a login that may read it")
	if feed.Pushed() != nil {
		t.Fatal("a package went to a feed that might replace a published one")
	}
	readersPassword = standin.Password
	if _, err := push(t, dir, feed.Index, publish.Options{}); err != nil {
		t.Errorf("with a key that is also a password: %v", err)
	}
}

func TestADryRunKnowsTheGallerysLimits(t *testing.T) {
	feed := newFeed(t)
	gallery := standin.Serve(t, http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
		fmt.Fprintf(w, `{"resources": [{"@id": "%[1]s/push", "@type": "PackagePublish/2.0.0"},
			{"@id": "%[1]s/content", "@type": "PackageBaseAddress/3.0.0"},
			{"@id": "%[1]s/search", "@type": "SearchGalleryQueryService/3.0.0-rc"}]}`, feed.URL)
	}))
	rel := standin.Open(t, standin.Release(t, standin.Spec{}), publish.Options{DryRun: true})
	wordy := nuget.Metadata{Description: strings.Repeat("word ", 800)}
	if _, err := nuget.Push(t.Context(), rel, feed.Index, wordy); err != nil {
		t.Error(err)
	}
	_, err := nuget.Push(t.Context(), rel, gallery.URL, wordy)
	testkit.WantError(t, err, "at most 4000 characters", "nuget.description")
}

func TestAPrivateFeedsLoginComesFromTheEnvironment(t *testing.T) {
	dir := standin.Release(t, standin.Spec{})
	feed := newFeed(t)
	feed.Fault(func(r *http.Request) int {
		if user, password, _ := r.BasicAuth(); user != "me" || password != "p@ss/word" {
			return http.StatusUnauthorized
		}
		return 0
	})
	_, err := push(t, dir, feed.Index, publish.Options{})
	testkit.WantError(t, err, "401", "NUGET_PASSWORD")
	t.Setenv("NUGET_PASSWORD", "p@ss/word\n")
	for user, address := range map[string]string{"me": feed.Index, "": strings.Replace(feed.Index, "//", "//me@", 1)} {
		t.Setenv("NUGET_USERNAME", user)
		if _, err := push(t, dir, address, publish.Options{}); err != nil {
			t.Errorf("%s: %v", address, err)
		}
	}
}
