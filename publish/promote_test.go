package publish_test

import (
	"encoding/json"
	"errors"
	"maps"
	"net/http"
	"os"
	"path/filepath"
	"slices"
	"testing"

	"github.com/ggmlpack/ggmlpack/internal/jobs"
	"github.com/ggmlpack/ggmlpack/internal/release"
	"github.com/ggmlpack/ggmlpack/internal/release/recall"
	"github.com/ggmlpack/ggmlpack/internal/release/signature"
	"github.com/ggmlpack/ggmlpack/internal/testkit"
	"github.com/ggmlpack/ggmlpack/internal/testkit/standin"
	"github.com/ggmlpack/ggmlpack/loader"
	"github.com/ggmlpack/ggmlpack/matrix"
	"github.com/ggmlpack/ggmlpack/publish"
	"github.com/ggmlpack/ggmlpack/publish/folder"
)

func send(t *testing.T, from jobs.Outgoing, destinations ...string) (*jobs.Sent, error) {
	t.Helper()
	return jobs.Publish{Outgoing: from, Destinations: destinations}.Run(t.Context(), nil)
}

func mustSend(t *testing.T, from string, destinations ...string) *jobs.Sent {
	t.Helper()
	sent, err := send(t, jobs.Outgoing{Release: from}, destinations...)
	if err != nil {
		t.Fatal(err)
	}
	return sent
}

func signedRelease(t *testing.T, version string, sign func([]byte) ([]byte, error)) string {
	t.Helper()
	dist := standin.Release(t, standin.Spec{Version: version, Build: version, Backends: []matrix.Backend{matrix.Vulkan}})
	signed, _ := sign([]byte(read(t, dist, "index.json")))
	return testkit.Write(t, dist, map[string]string{signature.File: string(signed)})
}

func contentOf(t *testing.T, dir string) map[string]string {
	t.Helper()
	entries, _ := os.ReadDir(dir)
	files := map[string]string{}
	for _, entry := range entries {
		files[entry.Name()] = read(t, dir, entry.Name())
	}
	return files
}

func TestAReleaseKeepsItsDigestsAndSignatureWhereverItIsPromoted(t *testing.T) {
	t.Setenv("GGMLPACK_CACHE", t.TempDir())
	public, sign := newSigner()
	dist := signedRelease(t, "1.0.0", sign)
	beta := "oci://" + memoryRegistry(t) + "/ggml:beta"
	stable := "oci://" + memoryRegistry(t) + "/ggml:stable"
	site := t.TempDir()
	first := mustSend(t, dist, beta)
	os.RemoveAll(dist)

	promoted, err := send(t, jobs.Outgoing{Release: beta, PinKeys: []string{public}}, stable, site)
	if err != nil {
		t.Fatal(err)
	}
	top := func(sent *jobs.Sent) string { return sent.Artifacts[len(sent.Artifacts)-1].SHA256 }
	if promoted.Digest != first.Digest || top(promoted) != top(first) {
		t.Errorf("%+v became %+v", first, promoted)
	}
	layout := t.TempDir()
	served := standin.Serve(t, http.FileServer(http.Dir(site))).URL
	if _, err := (jobs.Pack{Outgoing: jobs.Outgoing{Release: served}, Format: "oci", Out: layout}).Run(
		t.Context(),
		nil,
	); err != nil {
		t.Fatal(err)
	}
	mirrors := []string{stable, site}
	for _, from := range []string{layout, layout + ":1.0.0", filepath.Join(site, "ggml-1.0.0.index.json")} {
		mirrors = append(mirrors, t.TempDir())
		mustSend(t, from, mirrors[len(mirrors)-1])
	}
	for _, mirror := range mirrors {
		source, _ := loader.Locate(mirror)
		pins := []loader.Option{loader.PinKey(public), loader.PinDigest(first.Digest)}
		if _, err := loader.InstallAll(t.Context(), source, t.TempDir(), matrix.LinuxX64, pins...); err != nil {
			t.Errorf("%s: %v", mirror, err)
		}
	}

	another, _ := newSigner()
	_, err = send(t, jobs.Outgoing{Release: beta, PinKeys: []string{another}}, t.TempDir())
	testkit.WantError(t, err, "not pinned")
	_, err = send(t, jobs.Outgoing{Release: beta + "-cpu"}, t.TempDir())
	testkit.WantError(t, err, "only a part", "linux-x64/vulkan")
	_, err = send(t, jobs.Outgoing{Release: standin.Release(t, standin.Spec{Version: "2.0.0"})}, stable)
	testkit.WantError(t, err, "serves the signed ggml 1.0.0", "ggmlpack sign")
}

func TestAServedFolderLosesNothingWhenItIsUsedAsARelease(t *testing.T) {
	beta := t.TempDir()
	stable := t.TempDir()
	for _, version := range []string{"1.0.0", "2.0.0"} {
		mustSend(t, standin.Release(t, standin.Spec{Version: version, Build: version}), beta)
		before := contentOf(t, beta)
		mustSend(t, beta, stable)
		if !maps.Equal(before, contentOf(t, beta)) {
			t.Errorf("publishing %s from the folder changed it", version)
		}
		if _, err := (jobs.Pack{Outgoing: jobs.Outgoing{Release: beta}, Format: "tar"}).Run(t.Context(), nil); err != nil {
			t.Fatal(err)
		}
	}
	rebuilt := standin.Release(t, standin.Spec{Version: "1.0.0", Build: "other"})
	_, err := jobs.Pack{Outgoing: jobs.Outgoing{Release: rebuilt}, Format: "tar", Out: beta}.Run(t.Context(), nil)
	testkit.WantError(t, err, "never replaced")
	next, _ := release.Open(standin.Release(t, standin.Spec{Version: "3.0.0", Build: "next"}))
	standin.Add(t, beta, standin.Spec{Version: "3.0.0"}, next.Staged(next.Index.Parts[0]))
	left := contentOf(t, beta)
	for name, content := range contentOf(t, stable) {
		if name != "index.json" && left[name] != content {
			t.Errorf("%s was lost or changed", name)
		}
	}
}

func TestAMirrorFollowsARecallWithoutTheKey(t *testing.T) {
	_, sign := newSigner()
	site := t.TempDir()
	mirror := t.TempDir()
	older := signedRelease(t, "1.0.0", sign)
	mustSend(t, signedRelease(t, "2.0.0", sign), site, mirror)
	if _, err := folder.Push(
		t.Context(),
		standin.Open(t, older, publish.Options{TakeOver: true, SignNotice: sign}),
		site,
	); err != nil {
		t.Fatal(err)
	}
	if _, err := send(t, jobs.Outgoing{Release: site, TakeOver: true}, mirror); err != nil {
		t.Fatal(err)
	}
	if read(t, mirror, recall.SignatureFile) != read(t, site, recall.SignatureFile) {
		t.Error("the mirror has another notice")
	}
}

func TestNoDestinationTakesAVersionAgainUnderAnotherSpelling(t *testing.T) {
	repository := "oci://" + memoryRegistry(t) + "/ggml"
	out := t.TempDir()
	t.Setenv("NUGET_API_KEY", standin.Password)
	feed := "nuget+" + standin.NewFeed(t).Index
	ways := map[string]func(dist string) (*jobs.Sent, error){}
	for _, destination := range []string{filepath.Join(out, "site"), repository, repository + ":latest", feed} {
		ways[destination] = func(dist string) (*jobs.Sent, error) {
			return send(t, jobs.Outgoing{Release: dist}, destination)
		}
	}
	for _, format := range []string{"oci", "nuget", "wheel"} {
		ways[format] = func(dist string) (*jobs.Sent, error) {
			job := jobs.Pack{Outgoing: jobs.Outgoing{Release: dist}, Format: format, Out: filepath.Join(out, format)}
			return job.Run(t.Context(), nil)
		}
	}
	first := standin.Release(t, standin.Spec{Version: "1.0.0"})
	for name, way := range ways {
		_, err := way(first)
		again, errAgain := way(first)
		if err != nil || errAgain != nil {
			t.Fatalf("%s: %v, and then %v", name, err, errAgain)
		}
		if slices.ContainsFunc(again.Artifacts, func(a publish.Artifact) bool { return a.Status != publish.Present }) {
			text, _ := json.Marshal(again)
			t.Errorf("%s took the same bytes twice: %s", name, text)
		}
	}
	for _, version := range []string{"1.0.0", "1.0", "1.0.0.0", "V1.00", "1.0.0+fix"} {
		rebuilt := standin.Release(t, standin.Spec{Version: version, Build: "other"})
		for name, way := range ways {
			if _, err := way(rebuilt); !errors.Is(err, publish.ErrTaken) {
				t.Errorf("%s as %s gave %v", name, version, err)
			}
		}
	}
}

func TestATagWithADigitMovesOnlyIfItIsNamedAChannel(t *testing.T) {
	repository := "oci://" + memoryRegistry(t) + "/ggml"
	newer := jobs.Outgoing{Release: standin.Release(t, standin.Spec{Version: "1.1.0"})}
	mustSend(t, standin.Release(t, standin.Spec{Version: "1.0.0"}), repository, repository+":v1")
	_, err := send(t, newer, repository+":v1")
	testkit.WantError(t, err, "--channel")
	newer.Channels = []string{"*"}
	if _, err := send(t, newer, repository+":v1"); err != nil {
		t.Error(err)
	}
	_, err = send(t, newer, repository+":1.0.0")
	testkit.WantError(t, err, "own tag never moves")
}

func TestARememberedAuditCoversNoOtherBytesOrPolicy(t *testing.T) {
	t.Setenv("GGMLPACK_CACHE", t.TempDir())
	dist := standin.Release(t, standin.Spec{})
	policy := filepath.Join(testkit.Write(t, t.TempDir(), map[string]string{"policy.yaml": "{}"}), "policy.yaml")
	check := func() error { return standin.Open(t, dist, publish.Options{Policy: policy}).Check(t.Context()) }
	if err := errors.Join(check(), check()); err != nil {
		t.Fatal(err)
	}
	testkit.Write(t, filepath.Dir(policy), map[string]string{"policy.yaml": "no-such-key: 1"})
	testkit.WantError(t, check(), "no-such-key")
	testkit.Write(t, filepath.Dir(policy), map[string]string{"policy.yaml": "{}"})
	part := standin.Open(t, dist, publish.Options{}).Index.Parts[0].Archive.Name
	damaged := []byte(read(t, dist, part))
	damaged[len(damaged)/2]++
	testkit.Write(t, dist, map[string]string{part: string(damaged)})
	if check() == nil {
		t.Error("a damaged part passed")
	}
}

func TestALaterDestinationsWrongKeyStopsTheFirst(t *testing.T) {
	t.Setenv("NUGET_API_KEY", "mistyped")
	site := filepath.Join(t.TempDir(), "site")
	feed := standin.NewFeed(t)
	dist := jobs.Outgoing{Release: standin.Release(t, standin.Spec{})}
	_, err := send(t, dist, site, "nuget+"+feed.Index)
	testkit.WantError(t, err, "403", "no destination got anything")
	if _, err := os.Stat(site); err == nil {
		t.Error("the folder was made")
	}
	t.Setenv("NUGET_API_KEY", standin.Password)
	if _, err := send(t, dist, site, "nuget+"+feed.Index); err != nil || len(feed.Pushed()) != 1 {
		t.Errorf("pushed %v: %v", feed.Pushed(), err)
	}
}
