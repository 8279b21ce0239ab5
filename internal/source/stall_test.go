package source

import (
	"bytes"
	"net/http"
	"net/http/httptest"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/ggmlpack/ggmlpack/internal/term/ui"
	"github.com/ggmlpack/ggmlpack/internal/testkit"
)

func TestASilentServerEndsTheFetch(t *testing.T) {
	testkit.Need(t, "git")
	host := testkit.Silent(t)
	for _, source := range []string{
		"http://" + host + "/ggml.tar.gz", "https://" + host + "/ggml.git", "git://" + host + "/ggml.git#v1",
		"http://me:hunter2@" + host + "/ggml.git#" + strings.Repeat("a", 40),
	} {
		var log bytes.Buffer
		g := tinyGetter(t, source)
		g.Progress = ui.New(&log)
		_, err := g.get(t.Context())
		testkit.WantError(t, err, "nothing came for")
		if !strings.Contains(log.String(), host) || strings.Contains(log.String()+err.Error(), "hunter2") {
			t.Errorf("%s gave %v after\n%s", source, err, &log)
		}
	}
}

func TestASilentMirrorEndsApt(t *testing.T) {
	testkit.Need(t, "apt-get")
	t.Setenv(
		"APT_CONFIG",
		testkit.Write(t, t.TempDir(),
			map[string]string{"apt.conf": `Acquire::http::Proxy::127.0.0.1 "DIRECT";`})+"/apt.conf",
	)
	_, err := tinyGetter(t, "").aptSource(t.Context(), "http://"+testkit.Silent(t), Locked{Suite: "stable"}, t.TempDir())
	testkit.WantError(t, err, "Failed to fetch")
}

func TestADownloadFollowsTheRulesOfHTTP(t *testing.T) {
	archive := gzipped(t, tarOf(t, tinyTree()))
	var requests atomic.Int32
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
		if requests.Add(1) == 1 {
			w.WriteHeader(http.StatusBadGateway)
			return
		}
		_, _ = w.Write(archive)
	}))
	defer server.Close()
	wantLocked(t, tinyGetter(t, server.URL+"/ggml.tar.gz"))
	// The address is refused before any request is made.
	_, err := tinyGetter(t, "http://mirror.invalid/ggml.tar.gz").get(t.Context())
	testkit.WantError(t, err, "only loopback addresses may use plain http")
}
