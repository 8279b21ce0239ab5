package oci_test

import (
	"bytes"
	"encoding/json"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-containerregistry/pkg/authn"
	"github.com/google/go-containerregistry/pkg/name"
	v1 "github.com/google/go-containerregistry/pkg/v1"
	"github.com/google/go-containerregistry/pkg/v1/remote"
	"github.com/google/go-containerregistry/pkg/v1/remote/transport"
	"github.com/google/go-containerregistry/pkg/v1/validate"

	"github.com/ggmlpack/ggmlpack/internal/base/fsutil"
	"github.com/ggmlpack/ggmlpack/internal/release/sbom"
	"github.com/ggmlpack/ggmlpack/internal/remote/registry"
	"github.com/ggmlpack/ggmlpack/internal/testkit"
	"github.com/ggmlpack/ggmlpack/internal/testkit/standin"
	"github.com/ggmlpack/ggmlpack/matrix"
	"github.com/ggmlpack/ggmlpack/publish"
	"github.com/ggmlpack/ggmlpack/publish/oci"
)

var withRuntime = standin.Spec{Backends: []matrix.Backend{matrix.Vulkan}, Runtime: 2 << 20}

// serve returns a front for the real registry, to which the test is logged in, and the keychain's file.
func serve(t *testing.T) (*standin.Server, string) {
	t.Helper()
	front := standin.Registry(t)
	return front, standin.Login(t, front.Host, standin.Password)
}

func push(t *testing.T, dir, reference string, options publish.Options) ([]publish.Artifact, error) {
	t.Helper()
	return oci.Push(t.Context(), standin.Open(t, dir, options), "oci://"+reference)
}

func mustPush(t *testing.T, dir, reference string) []publish.Artifact {
	t.Helper()
	artifacts, err := push(t, dir, reference, publish.Options{})
	if err != nil {
		t.Fatal(err)
	}
	return artifacts
}

func run(t *testing.T, tool string, args ...string) testkit.Result {
	t.Helper()
	return testkit.Exec(t, exec.CommandContext(t.Context(), testkit.Need(t, tool), args...))
}

// whole fetches every byte under the reference, checks it against its digests, and returns the index.
func whole(t *testing.T, reference string) *v1.IndexManifest {
	t.Helper()
	ref, _ := name.ParseReference(reference)
	index, err := remote.Index(ref, remote.WithAuthFromKeychain(authn.DefaultKeychain))
	if err == nil {
		err = validate.Index(index)
	}
	if err != nil {
		t.Fatal(err)
	}
	manifest, _ := index.IndexManifest()
	return manifest
}

func count(requests []string, prefix, text string) int {
	return len(
		slices.DeleteFunc(
			slices.Clone(requests),
			func(r string) bool { return !strings.HasPrefix(r, prefix) || !strings.Contains(r, text) },
		),
	)
}

func TestOtherClientsCopyWhatWasPushed(t *testing.T) {
	front, keychain := serve(t)
	spec := withRuntime
	spec.Platforms = []matrix.Platform{matrix.LinuxX64, matrix.WinX64}
	dir := standin.Release(t, spec)
	repo := front.Host + "/team/ggml"
	mustPush(t, dir, repo)
	if requests := front.Take(); count(
		requests[slices.Index(requests, "PUT /v2/team/ggml/manifests/1.1.1"):],
		"PUT",
		"",
	) != 1 {
		t.Errorf("the tag did not go last: %q", requests)
	}

	var listed []string
	images := whole(t, repo+":1.1.1").Manifests
	for _, image := range images {
		listed = append(listed, image.Platform.String()+" "+image.Annotations[registry.BackendKey])
	}
	if want := []string{
		"linux/amd64 cpu",
		"windows/amd64 cpu",
		"linux/amd64 vulkan",
		"windows/amd64 vulkan",
	}; !slices.Equal(
		listed,
		want,
	) {
		t.Errorf("the index lists %q, want %q", listed, want)
	}
	if got := images[0].Annotations[registry.RequiresKey]; got != `[{"type":"glibc","min":"2.17"}]` {
		t.Errorf("the requirements are %s", got)
	}

	skopeo := []string{
		"--insecure-policy",
		"copy",
		"--authfile",
		keychain,
		"--src-tls-verify=false",
		"--dest-tls-verify=false",
	}
	run(t, "skopeo", append(skopeo, "--all", "docker://"+repo+":1.1.1", "docker://"+repo+"-skopeo:all")...).Want(t, 0)
	run(
		t,
		"skopeo",
		append(
			skopeo,
			"--override-os=linux",
			"--override-arch=amd64",
			"docker://"+repo+":1.1.1-vulkan",
			"docker://"+repo+"-skopeo:one",
		)...).Want(t,
		0)
	run(
		t,
		"oras",
		"cp",
		"--recursive",
		"--from-plain-http",
		"--to-plain-http",
		"--from-registry-config",
		keychain,
		"--to-registry-config",
		keychain,
		repo+":1.1.1",
		repo+"-oras:all",
	).Want(t,
		0)
	index, _ := os.ReadFile(filepath.Join(dir, "index.json"))
	for copied, bundles := range map[string]int{"-skopeo:all": 4, "-skopeo:one": 1, "-oras:all": 4, ":1.1.1-vulkan": 2} {
		ref, _ := name.ParseReference(repo + copied)
		client, err := registry.Connect(t.Context(), ref.Context(), transport.PullScope, nil)
		if err != nil {
			t.Fatal(err)
		}
		found, err := client.Read(t.Context(), ref)
		if err != nil || !bytes.Equal(found.Index, index) || len(found.Bundles) != bundles {
			t.Fatalf("%s does not hold the release: %v", copied, err)
		}
	}
	run(
		t,
		"oras",
		"discover",
		"--plain-http",
		"--registry-config",
		keychain,
		repo+"-oras@"+images[2].Digest.String(),
	).Want(t, 0,
		sbom.MediaType)
}

func TestASecondGGMLSendsNoVendorByte(t *testing.T) {
	front, _ := serve(t)
	mustPush(t, standin.Release(t, withRuntime), front.Host+"/ggml")
	var sent int64
	front.Fault(func(r *http.Request) int { sent += r.ContentLength; return 0 })
	next := withRuntime
	next.GGML = "1.2.0"
	artifacts := mustPush(t, standin.Release(t, next), front.Host+"/ggml")
	front.Fault(nil)
	if sent == 0 || sent > int64(next.Runtime)/10 {
		t.Errorf("sent %d bytes", sent)
	}
	for _, artifact := range artifacts {
		if (artifact.Status == publish.Present) != strings.HasSuffix(artifact.Name, "/runtime") {
			t.Errorf("%s is %s", artifact.Name, artifact.Status)
		}
	}
	whole(t, front.Host+"/ggml:1.2.0")
}

func TestAPublishedVersionIsNeverReplaced(t *testing.T) {
	front, _ := serve(t)
	repo := front.Host + "/ggml"
	first := standin.Release(t, standin.Spec{})
	rebuilt := standin.Release(t, standin.Spec{Build: "other"})
	newer := standin.Release(t, standin.Spec{GGML: "1.2.0"})
	mustPush(t, first, repo+":v1")
	mustPush(t, first, repo+":latest")
	front.Take()
	for _, c := range []struct{ dir, tag, says string }{
		{rebuilt, ":v1", "never replaced"}, {rebuilt, ":latest", "never replaced"}, {newer, ":v1", "never moves"},
	} {
		_, err := push(t, c.dir, repo+c.tag, publish.Options{})
		testkit.WantError(t, err, "1.1.1 is already published", c.says)
	}
	if requests := front.Take(); count(requests, "PUT", "")+count(requests, "PATCH", "") > 0 {
		t.Errorf("refused pushes sent something: %q", requests)
	}
	if again := mustPush(
		t,
		first,
		repo+":v1",
	); slices.ContainsFunc(
		again,
		func(a publish.Artifact) bool { return a.Status != publish.Present },
	) {
		t.Errorf("pushing the same again gave %v", again)
	}
	mustPush(t, newer, repo+":latest")
	if got := whole(t, repo+":latest").Annotations[registry.VersionKey]; got != "1.2.0" {
		t.Errorf("latest is %s", got)
	}
}

func TestChecksComeBeforeTheFirstUpload(t *testing.T) {
	front, _ := serve(t)
	dir := standin.Release(t, withRuntime)
	repo := front.Host + "/ggml"
	planned, err := push(t, dir, repo, publish.Options{DryRun: true})
	if err != nil || len(planned) != 8 ||
		slices.ContainsFunc(planned, func(a publish.Artifact) bool { return a.Status != publish.Planned }) {
		t.Errorf("the dry run gave %v, %v", planned, err)
	}
	_, err = push(t, dir, repo, publish.Options{MaxSize: 1e6})
	testkit.WantError(t, err, "vulkan/runtime has 2.1 MB", "limit of 1.0 MB")
	standin.Login(t, front.Host, "mistyped-password")
	_, err = push(t, dir, repo, publish.Options{DryRun: true})
	testkit.WantError(t, err, "docker login "+front.Host)
	if requests := front.Take(); count(requests, "GET", "")+count(requests, "HEAD", "") != len(requests) {
		t.Errorf("something was sent: %q", requests)
	}
}

func TestPushSurvivesFaults(t *testing.T) {
	front, _ := serve(t)
	dir := standin.Release(t, withRuntime)
	for repo, fault := range map[string]int{"conflict": 409, "busy": 429, "broken": 500, "dropped": standin.Drop, "lost": standin.Lose} {
		// Each kind of request fails the first time, as do two of the chunks that a limit on requests brings about.
		seen := map[string]int{}
		front.Fault(func(r *http.Request) int {
			kind := r.Method + " " + strings.Join(strings.SplitN(r.URL.Path+"///", "/", 5)[:4], "/")
			seen[kind]++
			if seen[kind] == 1 {
				return fault
			}
			if chunk := r.Header.Get("Content-Range"); chunk != "" && !strings.HasPrefix(chunk, "0-") && seen["chunk"] < 2 {
				seen["chunk"]++
				return fault
			}
			if r.ContentLength > 200<<10 {
				return http.StatusRequestEntityTooLarge
			}
			return 0
		})
		mustPush(t, dir, front.Host+"/"+repo)
		front.Fault(nil)
		whole(t, front.Host+"/"+repo+":1.1.1")
	}
}

func TestACutPushSetsNoTagAndCanBeFinished(t *testing.T) {
	front, _ := serve(t)
	dir := standin.Release(t, withRuntime)
	repo := front.Host + "/ggml"
	for says, fault := range map[string]int{"tried 7 times": 503, "even in chunks": 413} {
		front.Fault(func(r *http.Request) int {
			if r.ContentLength > 30<<10 {
				return fault
			}
			return 0
		})
		_, err := push(t, dir, repo, publish.Options{})
		testkit.WantError(t, err, "vulkan/runtime", says, "the same command will finish the job")
	}
	if requests := front.Take(); count(requests, "PUT", "/manifests/") > 0 {
		t.Errorf("a manifest went up before its layers: %q", requests)
	}
	front.Fault(nil)
	if artifacts := mustPush(t, dir, repo); artifacts[0].Status != publish.Present {
		t.Errorf("the second run sent %s again", artifacts[0].Name)
	}
	whole(t, repo+":1.1.1")
}

func TestOtherClientsReadTheLayout(t *testing.T) {
	dir := standin.Release(t, withRuntime)
	out := t.TempDir()
	for _, tag := range []string{"", "latest", ""} {
		if _, err := oci.Pack(t.Context(), standin.Open(t, dir, publish.Options{}), out, tag); err != nil {
			t.Fatal(err)
		}
	}
	run(t, "skopeo", "--insecure-policy", "copy", "--all", "oci:"+out+":latest", "dir:"+t.TempDir()).Want(t, 0)
	var index v1.IndexManifest
	if err := json.Unmarshal(
		[]byte(run(t, "oras", "manifest", "fetch", "--oci-layout", out+":1.1.1-vulkan").Want(t, 0).Stdout),
		&index,
	); err != nil {
		t.Fatal(err)
	}
	run(t, "oras", "discover", "--oci-layout", out+"@"+index.Manifests[0].Digest.String()).Want(t, 0, sbom.MediaType)

	before, _, _ := fsutil.HashFile(filepath.Join(dir, "index.json"))
	_, err := oci.Pack(t.Context(), standin.Open(t, dir, publish.Options{}), dir, "")
	testkit.WantError(t, err, "not an OCI layout's")
	if after, _, _ := fsutil.HashFile(filepath.Join(dir, "index.json")); after != before {
		t.Error("the release's own index was replaced")
	}
}

func TestBadReferences(t *testing.T) {
	dir := standin.Release(t, standin.Spec{})
	for reference, says := range map[string]string{
		"team/ggml:1":                 "is not oci://HOST/REPO:TAG",
		"127.0.0.1:1":                 "is not oci://HOST/REPO:TAG",
		"127.0.0.1:1/Team/GGML":       "only a-z",
		"me:hunter2@127.0.0.1:1/ggml": "docker login",
		"127.0.0.1:1/ggml:" + strings.Repeat("x", 127):     "cannot be a tag",
		"127.0.0.1:1/ggml@sha256:" + fsutil.HashBytes(nil): "publish to a tag",
	} {
		_, err := push(t, dir, reference, publish.Options{})
		testkit.WantError(t, err, says)
		if strings.Contains(err.Error(), "hunter2") {
			t.Errorf("the password is in: %v", err)
		}
	}
}
