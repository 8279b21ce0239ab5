package sharing

import (
	"net/http"
	"net/http/httptest"
	"sync/atomic"
	"testing"

	"github.com/ggmlpack/ggmlpack/internal/build/cache"
	"github.com/ggmlpack/ggmlpack/internal/remote/retry"
	"github.com/ggmlpack/ggmlpack/internal/testkit"
)

func TestASilentSharedCacheIsWaitedForOnce(t *testing.T) {
	var asked atomic.Int32
	server := httptest.NewServer(http.HandlerFunc(func(_ http.ResponseWriter, r *http.Request) {
		if r.URL.Path == "/v2/cache/manifests/"+tagPrefix+"second" {
			asked.Add(1)
		}
		if r.URL.Path != "/v2/" {
			<-r.Context().Done()
		}
	}))
	defer server.Close()
	t.Setenv("DOCKER_CONFIG", t.TempDir())
	shared, err := Connect(t.Context(), "oci://"+server.Listener.Addr().String()+"/cache", false, func(string, ...any) {})
	if err != nil {
		t.Fatal(err)
	}
	t.Setenv(retry.StallVariable, "60ms")
	_, err = shared.Pull(t.Context(), "first", cache.Parts{}, nil)
	testkit.WantError(t, err, "nothing came for")
	if _, err := shared.Pull(t.Context(), "second", cache.Parts{}, nil); err != nil || asked.Load() > 0 {
		t.Errorf("it was asked again: %v", err)
	}
}
