//go:build linux && amd64

package pipeline

import (
	"encoding/json"
	"maps"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"syscall"
	"testing"

	"github.com/ggmlpack/ggmlpack/bundles"
	"github.com/ggmlpack/ggmlpack/internal/testkit"
	"github.com/ggmlpack/ggmlpack/internal/testkit/standin"
	"github.com/ggmlpack/ggmlpack/internal/testkit/testlibs"
)

const configFile = "my $config.yaml"

// newRepository holds a configuration and the builder's stand-in for ggml, with the given files written over it.
// It also returns the release that one machine builds from them, which installs the tools that the runners share.
func newRepository(t *testing.T, configuration string, files map[string]string) (dir, whole string) {
	t.Helper()
	dir = testkit.Write(t, t.TempDir(), map[string]string{configFile: "source: tiny\n" + configuration})
	check(
		t,
		os.CopyFS(filepath.Join(dir, "tiny"),
			os.DirFS(filepath.Join(testkit.Root(), "internal", "build", "testdata", "tiny"))),
	)
	testkit.Write(t, filepath.Join(dir, "tiny"), files)
	return dir, testkit.Release(t, "all", "--strict", "--config", filepath.Join(dir, configFile))
}

// build runs the plan and all that it names, and returns the machines of the last stage.
func (w *workflow) build(wantAhead, wantShards int) (machines []*root) {
	w.t.Helper()
	r, planned := w.job("plan", nil)
	planned.Want(w.t, 0)
	var shards struct{ Include []map[string]any }
	var ahead []map[string]any
	outputs := map[string]any{"matrix": &shards, "device-code": &ahead}
	for _, line := range r.lines("output") {
		name, value, _ := strings.Cut(line, "=")
		check(w.t, json.Unmarshal([]byte(value), outputs[name]))
	}
	if len(ahead) != wantAhead || len(shards.Include) != wantShards {
		w.t.Fatalf("the plan is %q", r.lines("output"))
	}
	for _, entry := range ahead {
		_, result := w.job("device-code", entry)
		result.Want(w.t, 0)
	}
	for _, entry := range shards.Include {
		r, result := w.job("build", entry)
		result.Want(w.t, 0)
		machines = append(machines, r)
	}
	return machines
}

func (w *workflow) wantRelease(whole string) {
	w.t.Helper()
	compare := exec.CommandContext(w.t.Context(), testkit.Need(w.t, "diff"),
		filepath.Join(whole, bundles.IndexFile), filepath.Join(w.artifacts, "ggmlpack-release", bundles.IndexFile))
	testkit.Exec(w.t, compare).Want(w.t, 0)
}

// copiesOf lists the files under dir that take room of their own and are about as large as a part's archive.
func copiesOf(t *testing.T, part bundles.Part, dir string) []string {
	inodes := map[uint64]string{}
	check(t, filepath.Walk(dir, func(path string, info os.FileInfo, err error) error {
		if err == nil && info.Size() > part.Archive.Size/2 {
			inodes[info.Sys().(*syscall.Stat_t).Ino] = path
		}
		return err
	}))
	return slices.Sorted(maps.Values(inodes))
}

func TestTheWorkflowBuildsMergesAndPublishes(t *testing.T) {
	repository, whole := newRepository(
		t,
		"platforms: linux-x64\nbackends: [cpu, rpc, blas]\nlevels: [x64, haswell]\n",
		map[string]string{
			"src/ggml-blas/blas.c": "int openblas_get_num_threads(void);\nint ggml_backend_init(void) { return openblas_get_num_threads(); }\n",
		},
	)
	registry := standin.Registry(t)
	feed := standin.NewFeed(t)
	w := newWorkflow(t, repository, map[string]string{
		"inputs.config":             configFile,
		"inputs.shards":             "2",
		"inputs.cache":              registry.Host + "/cache",
		"inputs.oci":                registry.Host + "/ggml:v1",
		"inputs.nuget":              feed.Index,
		"inputs.github-release":     "v1",
		"secrets.registry-user":     standin.User,
		"secrets.registry-password": standin.Password,
		"secrets.nuget-api-key":     standin.Password,
	})
	w.build(0, 2)
	if !slices.ContainsFunc(
		registry.Take(),
		func(request string) bool { return strings.HasPrefix(request, "PUT /v2/cache/manifests/") },
	) {
		t.Error("the shards shared nothing")
	}
	index, err := bundles.Parse(testlibs.Read(t, filepath.Join(whole, bundles.IndexFile)))
	check(t, err)
	runtime, _ := index.Part("linux-x64/blas/runtime")
	w.after = func(id string, r *root) {
		// The folder to serve has the runtime as a part, in the whole archive and in the runtime's own.
		if want, got := map[string]int{"merge": 3, "publish": 1}[id], copiesOf(t, runtime,
			r.work); want > 0 &&
			len(got) != want {
			t.Errorf("after %s the disk holds the runtime in %q, want %d copies", id, got, want)
		}
	}
	for _, job := range []string{"publish", "github-release"} {
		_, result := w.job(job, nil)
		result.Want(t, 0)
	}
	w.wantRelease(whole)
	if !slices.Contains(registry.Take(), "PUT /v2/ggml/manifests/v1") || len(feed.Pushed()) != 4 {
		t.Errorf("the release is not in both places; the feed has %v", feed.Pushed())
	}
	testkit.Ggmlpack(
		t,
		"install",
		filepath.Join(w.github, "assets"),
		filepath.Join(t.TempDir(), "installed"),
		"--all",
	).Want(t,
		0)
}

func TestAGitHubReleaseIsPublishedWholeAndNeverChanged(t *testing.T) {
	w := newWorkflow(t, t.TempDir(), map[string]string{"inputs.github-release": "v1", "inputs.dry-run": "true"})
	site := testkit.Write(t, filepath.Join(w.artifacts, "ggmlpack-release"),
		map[string]string{"a.zip": "a", "index.json": "{}", "part.tar.gz": "p"})
	want := func(status int, draft, uploads string, texts ...string) {
		t.Helper()
		_, result := w.job("github-release", nil)
		result.Want(t, status, texts...)
		for name, want := range map[string]string{"draft": draft, "uploads": uploads} {
			if got, _ := os.ReadFile(filepath.Join(w.github, name)); strings.Join(strings.Fields(string(got)), " ") != want {
				t.Fatalf("%s is %q, want %q", name, got, want)
			}
		}
	}
	const all = "a.zip part.tar.gz index.json"
	want(0, "", "")
	w.context["inputs.dry-run"] = "false"
	testkit.Write(t, w.github, map[string]string{"cut": "part.tar.gz"})
	want(1, "true", "a.zip")
	testkit.Write(t, w.github, map[string]string{"cut": ""})
	want(0, "false", all)
	testkit.Write(t, w.github, map[string]string{"draft": "true", "body": "Somebody's notes"})
	want(0, "true", all)
	testkit.Write(t, site, map[string]string{"b.zip": "b", "index.json": "[]"})
	want(1, "true", all, "another index.json, which is never replaced")
}
