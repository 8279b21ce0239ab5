//go:build linux && amd64

package pipeline

import (
	"net/http"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/ggmlpack/ggmlpack/internal/testkit"
	"github.com/ggmlpack/ggmlpack/internal/testkit/standin"
)

func TestAccessTriesEveryDestinationAndPublishesNothing(t *testing.T) {
	registry := standin.Registry(t)
	feed := standin.NewFeed(t)
	index := standin.Serve(t, http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if _, password, _ := r.BasicAuth(); password != standin.Password {
			http.Error(w, "no such login", http.StatusForbidden)
		} else if r.URL.Path == "/terse/" {
			w.WriteHeader(http.StatusInternalServerError)
		} else {
			http.Error(w, "the form has no file", http.StatusBadRequest)
		}
	}))
	servers := []string{"oci://" + registry.Host + "/ggml:v1", "nuget+" + feed.Index, "pypi+" + index.URL + "/legacy/"}
	t.Setenv("DOCKER_CONFIG", t.TempDir())
	t.Setenv("GGMLPACK_REGISTRY", registry.Host)
	t.Setenv("GGMLPACK_REGISTRY_USER", standin.User)
	access := func(password string, destinations ...string) testkit.Result {
		for _, name := range []string{"GGMLPACK_REGISTRY_PASSWORD", "NUGET_API_KEY", "TWINE_PASSWORD"} {
			t.Setenv(name, password)
		}
		return testkit.Ggmlpack(t, append([]string{"access"}, destinations...)...)
	}

	refused := access("a-wrong-password", servers...).Want(t, 1, "NUGET_API_KEY", "TWINE_PASSWORD")
	if strings.Count(refused.Stdout, "failed") != 3 || strings.Contains(refused.Stderr, "a-wrong-password") {
		t.Errorf("each server must refuse, and no message may hold the password:\n%s%s", refused.Stdout, refused.Stderr)
	}
	dir := t.TempDir()
	taken := access(standin.Password, append(servers, filepath.Join(dir, "new", "site"))...).Want(t, 0)
	left, _ := os.ReadDir(dir)
	if strings.Count(taken.Stdout, "ok ") != 4 || len(left) > 0 || len(feed.Pushed()) > 0 {
		t.Errorf("it left %v and %v, and said:\n%s", left, feed.Pushed(), taken.Stdout)
	}
	access(standin.Password, "pypi+"+index.URL+"/terse/").Want(t, 0, "unknown")
	access(standin.Password, filepath.Join(testkit.Root(), "go.mod", "site")).Want(t, 1, "cannot write in")
}
