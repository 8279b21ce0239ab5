//go:build linux && amd64

package build_test

import (
	"io"
	"log"
	"net/http"
	"net/http/httptest"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/google/go-containerregistry/pkg/registry"
)

func TestANewMachineTakesPartsFromASharedCache(t *testing.T) {
	w := newWorkshop(t)
	var damaging atomic.Bool
	var writes atomic.Int32
	honest := registry.New(registry.Logger(log.New(io.Discard, "", 0)))
	server := httptest.NewServer(http.HandlerFunc(func(out http.ResponseWriter, r *http.Request) {
		if r.Method != http.MethodGet && r.Method != http.MethodHead {
			writes.Add(1)
		}
		if !damaging.Load() || !strings.Contains(r.URL.Path, "/blobs/") {
			honest.ServeHTTP(out, r)
			return
		}
		recorded := httptest.NewRecorder()
		honest.ServeHTTP(recorded, r)
		// This byte of a gzip header is covered by no checksum but the digest.
		recorded.Body.Bytes()[9] ^= 1
		_, _ = out.Write(recorded.Body.Bytes())
	}))
	defer server.Close()
	shared := "oci://" + server.Listener.Addr().String() + "/cache"

	w.wantStatuses(0, "core=built cpu/x64=built", "linux-x64/cpu/x64", "--cache-to", shared)
	w.wantCompiled("base.c kernel.c plain.c registry.c")
	written := writes.Load()

	w.env = append(w.env, "GGMLPACK_CACHE="+w.path("second machine"))
	w.wantStatuses(0, "core=cached cpu/x64=cached rpc=built", "linux-x64/rpc/x64", "--cache-from", shared, "--out", "other")
	w.wantCompiled("first.c second.c")
	if writes.Load() != written {
		t.Error("--cache-from wrote to the registry")
	}

	damaging.Store(true)
	w.env = append(w.env, "GGMLPACK_CACHE="+w.path("third machine"))
	w.build("linux-x64/cpu/x64", "--cache-from", shared, "--out", "rebuilt").Want(t, 0, "linux-x64/core is not used", "sha256")
	w.wantSameRelease("dist", "rebuilt")
}
