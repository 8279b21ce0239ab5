//go:build linux && amd64

package pipeline

import (
	"encoding/json"
	"maps"
	"net/http"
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
	w.pass("access")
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

// pass runs jobs that have no matrix, and fails the test unless each succeeds.
func (w *workflow) pass(jobs ...string) {
	w.t.Helper()
	for _, job := range jobs {
		_, result := w.job(job, nil)
		result.Want(w.t, 0)
	}
}

func (w *workflow) wantRelease(whole string) {
	w.t.Helper()
	compare := exec.CommandContext(w.t.Context(), testkit.Need(w.t, "diff"),
		filepath.Join(whole, bundles.IndexFile), filepath.Join(w.artifacts, "ggmlpack-release", bundles.IndexFile))
	testkit.Exec(w.t, compare).Want(w.t, 0)
}

// copiesOf lists the files under dir that take room of their own and are about as large as a part's archive.
// It leaves out the part's zstd form, which only some parts get.
func copiesOf(t *testing.T, part bundles.Part, dir string) []string {
	inodes := map[uint64]string{}
	check(t, filepath.Walk(dir, func(path string, info os.FileInfo, err error) error {
		if err == nil && info.Size() > part.Archive.Size/2 && !strings.HasPrefix(info.Name(), "patch-") {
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
	requests := strings.Join(registry.Take(), "\n")
	for _, kind := range []string{"part", "object"} {
		if !strings.Contains(requests, "PUT /v2/cache/manifests/"+kind) {
			t.Errorf("the shards shared no %s", kind)
		}
	}
	index, err := bundles.Parse(testlibs.Read(t, filepath.Join(whole, bundles.IndexFile)))
	check(t, err)
	runtime, _ := index.Part("linux-x64/blas/runtime")
	w.after = func(id string, r *root) {
		// The folder to serve has the runtime as a part, in the whole archive and in the runtime's own.
		want := map[string]int{"pack": 3, "publish": 1}[id]
		if got := copiesOf(t, runtime, r.temp); want > 0 && len(got) != want {
			t.Errorf("after %s the disk holds the runtime in %q, want %d copies", id, got, want)
		}
	}
	w.pass("sign", "publish", "github-release")
	w.wantRelease(whole)
	if !slices.Contains(registry.Take(), "PUT /v2/ggml/manifests/v1") || len(feed.Pushed()) != 4 {
		t.Errorf("the release is not in both places; the feed has %v", feed.Pushed())
	}
	installed := filepath.Join(t.TempDir(), "installed")
	testkit.Ggmlpack(t, "install", filepath.Join(w.github, "assets"), installed, "--all").Want(t, 0)

	// A GitHub release that cannot take the files is found out before another destination gets any.
	testkit.Write(t, w.github, map[string]string{"assets/index.json": "another"})
	w.context["inputs.oci"] = registry.Host + "/other:v1"
	_, result := w.job("publish", nil)
	result.Want(t, 1, "another index.json")
	if requests := registry.Take(); len(requests) > 0 {
		t.Errorf("the registry got %q", requests)
	}
}

func TestACacheThatCannotBeWrittenCostsNoResult(t *testing.T) {
	repository, whole := newRepository(t, "platforms: linux-x64\nbackends: cpu\nlevels: x64\n", nil)
	registry := standin.Registry(t)
	registry.Fault(func(r *http.Request) int {
		if r.Method == http.MethodPost {
			return http.StatusForbidden
		}
		return 0
	})
	w := newWorkflow(t, repository, map[string]string{
		"inputs.config":             configFile,
		"inputs.cache":              registry.Host + "/cache",
		"secrets.registry-user":     standin.User,
		"secrets.registry-password": standin.Password,
	})
	w.build(0, 1)
	w.pass("sign", "publish")
	w.wantRelease(whole)
	if !strings.Contains(w.said, "::warning::The cache cannot be written") {
		t.Errorf("nothing warned of the cache:\n%s", w.said)
	}
}
