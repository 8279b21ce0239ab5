package npm_test

import (
	"encoding/json"
	"io"
	"maps"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"sync"
	"testing"

	"github.com/ggmlpack/ggmlpack/internal/testkit"
	"github.com/ggmlpack/ggmlpack/internal/testkit/standin"
)

const token = "correct-horse-battery"

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// memoryRegistry takes uploads and serves them, as a registry does.
type memoryRegistry struct {
	*standin.Server

	mu        sync.Mutex
	documents map[string]*document
	files     map[string][]byte
	// uploads lists the packages in the order of their arrival.
	uploads []string
}

type document struct {
	Name        string                           `json:"name"`
	Tags        map[string]string                `json:"dist-tags"`
	Versions    map[string]json.RawMessage       `json:"versions"`
	Attachments map[string]struct{ Data []byte } `json:"_attachments,omitempty"`
}

func newRegistry(t *testing.T) *memoryRegistry {
	t.Setenv("NPM_TOKEN", token)
	r := &memoryRegistry{documents: map[string]*document{}, files: map[string][]byte{}}
	r.Server = standin.Serve(t, r)
	return r
}

func (r *memoryRegistry) ServeHTTP(w http.ResponseWriter, req *http.Request) {
	r.mu.Lock()
	defer r.mu.Unlock()
	name := strings.TrimPrefix(req.URL.Path, "/")
	switch {
	case req.Method == http.MethodPut && req.Header.Get("Authorization") != "Bearer "+token:
		http.Error(w, "no such token: "+req.Header.Get("Authorization"), http.StatusUnauthorized)
	case req.Method == http.MethodPut:
		w.WriteHeader(r.accept(name, req.Body))
	case r.files[name] != nil:
		_, _ = w.Write(r.files[name])
	case r.documents[name] != nil:
		_ = json.NewEncoder(w).Encode(r.documents[name])
	default:
		http.NotFound(w, req)
	}
}

func (r *memoryRegistry) accept(name string, body io.Reader) int {
	var upload document
	if json.NewDecoder(body).Decode(&upload) != nil || upload.Name != name {
		return http.StatusBadRequest
	}
	if r.documents[name] == nil {
		r.documents[name] = &document{Name: name, Tags: map[string]string{}, Versions: map[string]json.RawMessage{}}
	}
	for version, manifest := range upload.Versions {
		if r.documents[name].Versions[version] != nil {
			return http.StatusForbidden
		}
		r.documents[name].Versions[version] = manifest
	}
	maps.Copy(r.documents[name].Tags, upload.Tags)
	for file, attachment := range upload.Attachments {
		r.files[name+"/-/"+file] = attachment.Data
	}
	r.uploads = append(r.uploads, name)
	return http.StatusCreated
}

func (r *memoryRegistry) uploaded() []string {
	r.mu.Lock()
	defer r.mu.Unlock()
	return append([]string{}, r.uploads...)
}

// install has the real npm install the project in a new folder, which it returns.
func install(t *testing.T, manifest string, flags ...string) string {
	t.Helper()
	dir := testkit.Write(t, t.TempDir(), map[string]string{"package.json": manifest})
	args := []string{
		"install",
		"--no-audit",
		"--no-fund",
		"--no-update-notifier",
		"--ignore-scripts",
		"--noproxy=127.0.0.1",
	}
	cmd := exec.CommandContext(t.Context(), testkit.Need(t, "npm"), append(args, flags...)...)
	cmd.Dir = dir
	testkit.Exec(t, cmd).Want(t, 0)
	return dir
}

// install is the function of that name, with this registry alone and an empty cache.
func (r *memoryRegistry) install(t *testing.T, manifest string, flags ...string) string {
	t.Helper()
	return install(t, manifest, append(flags, "--registry", r.URL, "--cache", filepath.Join(t.TempDir(), "cache"))...)
}

// runNode runs an ES module in the project's folder.
func runNode(t *testing.T, dir, code string, env ...string) testkit.Result {
	t.Helper()
	testkit.Write(t, dir, map[string]string{"main.mjs": code})
	cmd := exec.CommandContext(t.Context(), testkit.Need(t, "node"), "main.mjs")
	cmd.Dir = dir
	cmd.Env = append(os.Environ(), env...)
	return testkit.Exec(t, cmd)
}
