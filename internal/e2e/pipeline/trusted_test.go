//go:build linux && amd64

package pipeline

import (
	"encoding/json"
	"fmt"
	"net/http"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"testing"

	"github.com/goccy/go-yaml"

	"github.com/ggmlpack/ggmlpack/internal/testkit"
	"github.com/ggmlpack/ggmlpack/internal/testkit/standin"
	"github.com/ggmlpack/ggmlpack/internal/testkit/testlibs"
)

// trustingIndex stands in for GitHub's identity service, and for a Python index that trusts the job named "release".
func trustingIndex(t *testing.T) (server *standin.Server, wheels *sync.Map) {
	wheels = &sync.Map{}
	routes := http.NewServeMux()
	routes.HandleFunc("GET /identity", func(w http.ResponseWriter, r *http.Request) {
		job := strings.TrimPrefix(r.Header.Get("Authorization"), "Bearer ")
		fmt.Fprintf(w, `{"value": "%s for %s"}`, job, r.FormValue("audience"))
	})
	routes.HandleFunc("GET /_/oidc/audience", func(w http.ResponseWriter, _ *http.Request) {
		fmt.Fprint(w, `{"audience": "the index"}`)
	})
	routes.HandleFunc("POST /_/oidc/mint-token", func(w http.ResponseWriter, r *http.Request) {
		var asked struct{ Token string }
		if json.NewDecoder(r.Body).Decode(&asked) != nil || asked.Token != "release for the index" {
			http.Error(w, `{"errors": [{"code": "invalid-publisher"}]}`, http.StatusUnprocessableEntity)
			return
		}
		fmt.Fprintf(w, `{"token": %q}`, standin.Password)
	})
	routes.HandleFunc("POST /legacy/", func(w http.ResponseWriter, r *http.Request) {
		_, file, err := r.FormFile("content")
		if _, password, _ := r.BasicAuth(); err != nil || password != standin.Password {
			w.WriteHeader(http.StatusForbidden)
			return
		}
		wheels.Store(file.Filename, r.FormValue("sha256_digest"))
	})
	routes.HandleFunc("GET /simple/{project}/", func(w http.ResponseWriter, _ *http.Request) {
		for name, sum := range wheels.Range {
			fmt.Fprintf(w, `<a href="/%[1]s#sha256=%[2]s">%[1]s</a>`, name, sum)
		}
	})
	return standin.Serve(t, routes), wheels
}

func TestTheActionPublishesWithNoStoredKey(t *testing.T) {
	index, wheels := trustingIndex(t)
	feed := standin.NewFeed(t)
	w := newWorkflow(t, t.TempDir(), map[string]string{
		"inputs.pypi":                       index.URL + "/legacy/",
		"inputs.nuget":                      feed.Index,
		"steps.nuget.outputs.NUGET_API_KEY": standin.Password,
	})
	var action struct{ Runs job }
	file := filepath.Join(testkit.Root(), ".github", "actions", "publish", "action.yaml")
	check(t, yaml.Unmarshal(testlibs.Read(t, file), &action))
	w.Jobs["action"] = action.Runs
	check(t, os.CopyFS(filepath.Join(w.artifacts, "ggmlpack-release"), os.DirFS(standin.Release(t, standin.Spec{}))))
	w.Env = map[string]string{
		"ACTIONS_ID_TOKEN_REQUEST_URL":   index.URL + "/identity?api-version=2",
		"ACTIONS_ID_TOKEN_REQUEST_TOKEN": "another",
	}
	_, result := w.job("action", nil)
	result.Want(t, 1, "does not trust this job", "invalid-publisher")
	if len(feed.Pushed()) > 0 {
		t.Errorf("the feed got %v", feed.Pushed())
	}

	w.Env["ACTIONS_ID_TOKEN_REQUEST_TOKEN"] = "release"
	w.pass("action")
	uploaded := 0
	for range wheels.Range {
		uploaded++
	}
	if uploaded != 1 || len(feed.Pushed()) != 1 {
		t.Errorf("the index got %d wheels, and the feed %v", uploaded, feed.Pushed())
	}
}
