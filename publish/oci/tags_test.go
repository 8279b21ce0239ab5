package oci_test

import (
	"errors"
	"io"
	"log"
	"net/http"
	"net/http/httptest"
	"strings"
	"sync"
	"testing"

	"github.com/google/go-containerregistry/pkg/registry"

	"github.com/ggmlpack/ggmlpack/internal/testkit/standin"
	"github.com/ggmlpack/ggmlpack/publish"
)

func inMemoryRegistry(t *testing.T) http.Handler {
	t.Setenv("DOCKER_CONFIG", t.TempDir())
	return registry.New(registry.Logger(log.New(io.Discard, "", 0)))
}

func TestAPublisherWhoseTagIsOverwrittenFails(t *testing.T) {
	ours := standin.Release(t, standin.Spec{})
	theirs := standin.Release(t, standin.Spec{Version: "1.1.2"})
	for _, tag := range []string{"1.1.1-cpu", "1.1.1"} {
		store := inMemoryRegistry(t)
		// The other publisher looked before we set the tag, and sets it just after us.
		var once sync.Once
		front := standin.Serve(t, http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
			store.ServeHTTP(w, r)
			if r.Method == http.MethodPut && strings.HasSuffix(r.URL.Path, "/manifests/"+tag) {
				once.Do(func() {
					manifest := httptest.NewRecorder()
					store.ServeHTTP(manifest,
						httptest.NewRequestWithContext(r.Context(), http.MethodGet, "/v2/ggml/manifests/other", nil))
					store.ServeHTTP(httptest.NewRecorder(),
						httptest.NewRequestWithContext(r.Context(), http.MethodPut, r.URL.Path, manifest.Body))
				})
			}
		}))
		mustPush(t, theirs, front.Host+"/ggml:other")
		if _, err := push(t, ours, front.Host+"/ggml", publish.Options{}); !errors.Is(err, publish.ErrTaken) {
			t.Errorf("with %s lost: %v", tag, err)
		}
		if tag != "1.1.1" && count(front.Take(), "PUT", "/manifests/1.1.1") != 1 {
			t.Error("the loser of the first tag went on to set another")
		}
	}
}

func TestLatestMovesBackOnlyWhenAsked(t *testing.T) {
	latest := standin.Serve(t, inMemoryRegistry(t)).Host + "/ggml:latest"
	older := standin.Release(t, standin.Spec{})
	mustPush(t, standin.Release(t, standin.Spec{GGML: "1.2.0"}), latest)
	if _, err := push(t, older, latest, publish.Options{}); !errors.Is(err, publish.ErrTaken) {
		t.Errorf("unasked: %v", err)
	}
	if _, err := push(t, older, latest, publish.Options{TakeOver: true}); err != nil {
		t.Errorf("asked: %v", err)
	}
}

func TestARecallNamesTheBackendTagsThatItCannotMove(t *testing.T) {
	latest := standin.Serve(t, inMemoryRegistry(t)).Host + "/ggml:latest"
	mustPush(t, standin.Release(t, standin.Spec{GGML: "1.2.0", Backends: withRuntime.Backends}), latest)
	var said strings.Builder
	_, err := push(t, standin.Release(t, standin.Spec{}), latest, publish.Options{TakeOver: true, Log: &said})
	if err != nil || strings.Count(said.String(), "warning") != 1 || !strings.Contains(said.String(), "latest-vulkan") {
		t.Errorf("got %v after\n%s", err, &said)
	}
}

func TestALoginNeedsNoRightToListTags(t *testing.T) {
	front := standin.Serve(t, inMemoryRegistry(t))
	front.Fault(func(r *http.Request) int {
		if strings.HasSuffix(r.URL.Path, "/tags/list") {
			return http.StatusForbidden
		}
		return 0
	})
	mustPush(t, standin.Release(t, standin.Spec{}), front.Host+"/ggml:latest")
	_, err := push(t, standin.Release(t, standin.Spec{Build: "other"}), front.Host+"/ggml", publish.Options{})
	if !errors.Is(err, publish.ErrTaken) {
		t.Errorf("other bytes under another tag gave %v", err)
	}
}
