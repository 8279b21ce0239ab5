package https_test

import (
	"fmt"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"

	"github.com/ggmlpack/ggmlpack/internal/testkit"
	"github.com/ggmlpack/ggmlpack/loader/https"
)

func withSecrets(address string) string {
	return strings.Replace(address, "://", "://ann:secret-password@", 1) + "/releases/v1?token=secret-token"
}

func TestSecretsStayWithTheirHost(t *testing.T) {
	mirror := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		fmt.Fprint(w, r.URL, r.Header["Authorization"], r.Header["Referer"])
	}))
	defer mirror.Close()
	origin := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		_, password, _ := r.BasicAuth()
		switch {
		case password != "secret-password" || r.FormValue("token") != "secret-token":
			w.WriteHeader(http.StatusUnauthorized)
		case r.URL.Path == "/releases/v1/index.json":
			http.Redirect(w, r, mirror.URL+"/blob?signature=1", http.StatusFound)
		case r.URL.Path == "/releases/v1/loop":
			http.Redirect(w, r, r.URL.String(), http.StatusFound)
		default:
			http.NotFound(w, r)
		}
	}))
	source, err := https.Source(withSecrets(origin.URL), nil)
	if err != nil {
		t.Fatal(err)
	}
	if seen, err := source.ReadFile(t.Context(), "index.json"); err != nil || string(seen) != "/blob?signature=1 [] []" {
		t.Errorf("the mirror saw %q, %v", seen, err)
	}
	_, missing := source.ReadFile(t.Context(), "missing")
	testkit.WantError(t, missing, origin.URL+"/releases/v1/missing", "404")
	_, loop := source.ReadFile(t.Context(), "loop")
	testkit.WantError(t, loop, "circle")
	origin.Close()
	_, gone := source.ReadFile(t.Context(), "index.json")
	// Neither of these is ever contacted.
	_, plain := https.Source(withSecrets("http://example.com"), nil)
	testkit.WantError(t, plain, "loopback")
	_, malformed := https.Source(withSecrets("https://example.com:port"), nil)
	testkit.WantError(t, malformed, "malformed")
	if all := fmt.Sprint(source, missing, loop, gone, plain,
		malformed); strings.Contains(all, "secret") ||
		strings.Contains(all, "ann:") {
		t.Errorf("a secret shows in %s", all)
	}
}

func TestTLS(t *testing.T) {
	plain := httptest.NewServer(
		http.HandlerFunc(func(http.ResponseWriter, *http.Request) { t.Error("a redirect to plain HTTP was followed") }),
	)
	defer plain.Close()
	server := httptest.NewTLSServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if r.URL.Path == "/away" {
			http.Redirect(w, r, plain.URL, http.StatusFound)
		}
		fmt.Fprint(w, r.URL.Path)
	}))
	defer server.Close()
	trusting, _ := https.Source(server.URL+"/index.json", server.Client().Transport)
	if got, err := trusting.ReadFile(t.Context(), "a b%.json"); err != nil || string(got) != "/a b%.json" {
		t.Errorf("got %q, %v", got, err)
	}
	_, err := trusting.ReadFile(t.Context(), "away")
	testkit.WantError(t, err, "not HTTPS")
	wary, _ := https.Source(server.URL, nil)
	_, err = wary.ReadFile(t.Context(), "index.json")
	testkit.WantError(t, err, "certificate")
}
