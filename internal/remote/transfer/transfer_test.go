package transfer

import (
	"context"
	"errors"
	"net/http"
	"net/http/httptest"
	"net/url"
	"strings"
	"testing"
	"time"

	"github.com/ggmlpack/ggmlpack/internal/testkit"
)

func serve(t *testing.T, handler http.HandlerFunc) string {
	server := httptest.NewServer(handler)
	t.Cleanup(server.Close)
	return server.URL
}

func put(t *testing.T, address, contentType string) error {
	req, _ := http.NewRequestWithContext(t.Context(), http.MethodPut, address, strings.NewReader("body"))
	req.Header.Set("Authorization", "Basic secret")
	req.Header.Set(APIKeyHeader, "secret")
	req.Header.Set("Content-Type", contentType)
	resp, err := Client(nil, nil).Do(req)
	if err == nil {
		resp.Body.Close()
	}
	return err
}

func TestARedirectCarriesNoSecretToAnotherHost(t *testing.T) {
	arrived := make(chan http.Header, 2)
	other := serve(t, func(_ http.ResponseWriter, r *http.Request) { arrived <- r.Header })
	first := serve(t, func(w http.ResponseWriter, r *http.Request) {
		switch r.URL.Path {
		case "/away":
			http.Redirect(w, r, other, http.StatusTemporaryRedirect)
		case "/within":
			http.Redirect(w, r, "/", http.StatusTemporaryRedirect)
		case "/moved":
			http.Redirect(w, r, "/", http.StatusFound)
		default:
			arrived <- r.Header
		}
	})
	for path, want := range map[string]int{"/away?token=secret": 0, "/within": 2} {
		if err := put(t, first+path, "application/zip"); err != nil {
			t.Fatal(err)
		}
		var headers strings.Builder
		if err := (<-arrived).Write(&headers); err != nil || strings.Count(headers.String(), "secret") != want {
			t.Errorf("after %s, the server saw\n%s", path, &headers)
		}
	}
	testkit.WantError(t, put(t, first+"/away", "application/x-www-form-urlencoded"), "redirects a login")
	testkit.WantError(t, put(t, first+"/moved", "application/zip"), "redirects a PUT")
}

func TestPlainHTTPIsForLoopbackOnly(t *testing.T) {
	for address, allowed := range map[string]bool{
		"https://example.com": true, "http://localhost:5000": true, "http://127.0.0.2": true, "http://[::1]:80": true,
		"http://example.com": false, "http://192.168.1.2": false, "http://localhost.example.com": false, "ftp://localhost": false,
	} {
		parsed, _ := url.Parse(address)
		if err := CheckScheme(parsed); (err == nil) != allowed {
			t.Errorf("%s: %v", address, err)
		}
	}
}

func TestRetryHeedsTheServer(t *testing.T) {
	address := serve(t, func(w http.ResponseWriter, r *http.Request) {
		w.Header().Set("Retry-After", r.URL.Path[1:])
		w.WriteHeader(http.StatusTooManyRequests)
	})
	ctx, cancel := context.WithCancel(t.Context())
	defer cancel()
	var waited time.Duration
	err := Retry(
		ctx,
		"put",
		func(_ string, args ...any) { waited = args[2].(time.Duration); cancel() },
		func() error { return put(t, address+"/90", "") },
	)
	if waited != 90*time.Second || !errors.Is(err, context.Canceled) {
		t.Errorf("waited %s: %v", waited, err)
	}
	testkit.WantError(t, Retry(t.Context(), "put", t.Logf, func() error { return put(t, address+"/7200", "") }),
		"429", "wait of 2h")
}
