//go:build linux && amd64

package build_test

import (
	"net/http"
	"net/http/httptest"
	"strings"
	"sync/atomic"
	"testing"
)

func damagingBlobs(honest http.Handler, damaging *atomic.Bool) http.Handler {
	return http.HandlerFunc(func(out http.ResponseWriter, r *http.Request) {
		if !damaging.Load() || !strings.Contains(r.URL.Path, "/blobs/") {
			honest.ServeHTTP(out, r)
			return
		}
		recorded := httptest.NewRecorder()
		honest.ServeHTTP(recorded, r)
		// This byte of a gzip header is covered by no checksum but the digest.
		recorded.Body.Bytes()[9] ^= 1
		_, _ = out.Write(recorded.Body.Bytes())
	})
}

func TestANewMachineTakesPartsFromASharedCache(t *testing.T) {
	w := newWorkshop(t)
	var damaging atomic.Bool
	var writes atomic.Int32
	handler := damagingBlobs(quietRegistry(), &damaging)
	shared := newSharedCache(t, http.HandlerFunc(func(out http.ResponseWriter, r *http.Request) {
		if r.Method != http.MethodGet && r.Method != http.MethodHead {
			writes.Add(1)
		}
		handler.ServeHTTP(out, r)
	}))

	w.wantStatuses(0, "core=built cpu/x64=built", "linux-x64/cpu/x64", "--cache-to", shared)
	w.wantCompiled("base.c kernel.c plain.c registry.c")
	written := writes.Load()

	w.env = append(w.env, "GGMLPACK_CACHE="+w.path("second machine"))
	w.wantStatuses(0, "core=cached cpu/x64=cached rpc=built", "linux-x64/rpc/x64", "--cache-from", shared,
		"--out", "other")
	w.wantCompiled("first.c second.c")
	if writes.Load() != written {
		t.Error("--cache-from wrote to the registry")
	}

	damaging.Store(true)
	w.env = append(w.env, "GGMLPACK_CACHE="+w.path("third machine"))
	w.build(
		"linux-x64/cpu/x64",
		"--cache-from",
		shared,
		"--out",
		"rebuilt",
	).Want(t, 0, "linux-x64/core is not used",
		"sha256")
	w.wantSameRelease("dist", "rebuilt")
}

func TestPartsComeFromBothSharedCaches(t *testing.T) {
	w := newWorkshop(t)
	from := newSharedCache(t, quietRegistry())
	to := newSharedCache(t, quietRegistry())
	w.build("linux-x64/cpu/x64", "--cache-to", from).Want(t, 0)
	w.build("linux-x64/cpu/haswell", "--cache-to", to).Want(t, 0)
	w.moveTo("second machine")
	w.wantStatuses(0, "core=cached cpu/x64=cached cpu/haswell=cached", "linux-x64/cpu/x64",
		"linux-x64/cpu/haswell", "--cache-from", from, "--cache-to", to, "--out", "other")
}
