package oci_test

import (
	"bytes"
	"fmt"
	"io"
	"net/http"
	"strings"
	"sync"
	"testing"

	"github.com/ggmlpack/ggmlpack/internal/release/sbom"
	"github.com/ggmlpack/ggmlpack/internal/testkit/standin"
	"github.com/ggmlpack/ggmlpack/publish"
)

func TestARefusedSBOMDoesNotBlockTheRelease(t *testing.T) {
	dir := standin.Release(t, standin.Spec{})
	for _, c := range []struct {
		refused string
		status  int
	}{{"/referrers/", 401}, {"/referrers/", 403}, {"/referrers/", 405}, {sbom.MediaType, 400}, {sbom.MediaType, 406}, {sbom.MediaType, 415}} {
		front := standin.Serve(t, inMemoryRegistry(t))
		front.Fault(func(r *http.Request) int {
			body, _ := io.ReadAll(r.Body)
			r.Body = io.NopCloser(bytes.NewReader(body))
			if strings.Contains(r.URL.Path+string(body), c.refused) {
				return c.status
			}
			return 0
		})
		var log bytes.Buffer
		if _, err := push(t, dir, front.Host+"/ggml",
			publish.Options{Log: &log}); err != nil ||
			strings.Count(log.String(), "warning") != 1 {
			t.Errorf("%v gave %v after\n%s", c, err, &log)
			continue
		}
		whole(t, front.Host+"/ggml:1.1.1")
	}
}

func TestATokenMayExpireBeforeALayerIsSent(t *testing.T) {
	store := inMemoryRegistry(t)
	var expired sync.Map
	front := standin.Serve(t, http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		_, renewed := expired.LoadOrStore(r.Method+r.URL.Path, true)
		switch {
		case r.URL.Path == "/token":
			fmt.Fprint(w, `{"token": "granted"}`)
		case r.Header.Get("Authorization") == "" || r.Method == http.MethodPatch && !renewed:
			_, _ = io.Copy(io.Discard, r.Body)
			w.Header().Set("WWW-Authenticate", `Bearer realm="http://`+r.Host+`/token"`)
			w.WriteHeader(http.StatusUnauthorized)
		default:
			store.ServeHTTP(w, r)
		}
	}))
	mustPush(t, standin.Release(t, withRuntime), front.Host+"/ggml")
	whole(t, front.Host+"/ggml:1.1.1")
}
