package loader_test

import (
	"bytes"
	"net/http"
	"net/http/httptest"
	"os"
	"path"
	"path/filepath"
	"strings"
	"testing"

	"github.com/ggmlpack/ggmlpack/internal/release/recall"
	"github.com/ggmlpack/ggmlpack/internal/testkit"
)

func TestAStaleOrForeignIndexDoesNotTakeOver(t *testing.T) {
	m := newMachine(t, "", "")
	s := newSite(t)
	s.publish(m.version(t, "2", noGPU))
	s.start("2", "cpu")
	s.publish(m.version(t, "1", noGPU))
	r, _ := s.start("2", "cpu")
	wantText(t, r.Held.Problem, "older than the stored ggml 2", "--take-over")
	testkit.Ggmlpack(t, "update", s.URL).Want(t, 1, "older")

	s.publish(m.version(t, "3", noGPU))
	index := filepath.Join(s.dir, "index.json")
	data, err := os.ReadFile(index)
	must(t, err)
	must(t, os.WriteFile(index, bytes.Replace(data, []byte(`"ggml",`), []byte(`"other",`), 1), 0o644))
	r, _ = s.start("2", "cpu")
	wantText(t, r.Held.Problem, "another product")
	equal(t, "versions", s.states(), "2:current")
}

func TestOnlyThePublisherCanRecallAVersionUnderAPinnedKey(t *testing.T) {
	m := newMachine(t, "", "")
	s := newSite(t)
	key := newSigner(t)
	pinned := []string{"--pin-key", key.public}
	t.Setenv("GGMLPACK_SIGN_KEY", string(key.secret))
	first := key.sign(t, m.version(t, "1", noGPU), "index.json")
	second := key.sign(t, m.version(t, "2", noGPU), "index.json")
	for _, dir := range []string{first, second} {
		testkit.Ggmlpack(t, "publish", dir, s.dir).Want(t, 0)
		run(t, 0, append([]string{"devices", s.URL}, pinned...)...)
	}

	// A replay, with a notice under another key. An application that pins nothing obeys that, and shares the store.
	s.recall(first, newSigner(t), "2")
	s.start("2", "cpu", pinned...)
	s.start("1", "cpu")
	s.start("2", "cpu", append(pinned, "--offline")...)
	s.start("2", "cpu", pinned...)

	s.remove(recall.File + "*")
	s.publish(second)
	s.start("2", "cpu", pinned...)
	testkit.Ggmlpack(t, "publish", first, s.dir, "--take-over").Want(t, 0)
	s.start("1", "cpu", pinned...)
	s.start("1", "cpu", append(pinned, "--offline")...)
	equal(t, "versions", s.states(), "1:current 2:recalled")
	// Nor does a replay bring the recalled version back.
	s.publish(second)
	s.start("1", "cpu", pinned...)
	testkit.Ggmlpack(t, "publish", second, s.dir).Want(t, 0)
	s.start("2", "cpu", pinned...)
	s.publish(key.sign(t, m.version(t, "3", noGPU), "index.json"))
	s.start("3", "cpu", pinned...)
}

func TestAStartDoesNotWaitForASlowDownloadAndTheNextCarriesOn(t *testing.T) {
	m := newMachine(t, "", "")
	s := newSite(t)
	s.publish(m.version(t, "1", noGPU))
	s.start("1", "cpu")
	s.publish(m.version(t, "2", noGPU))
	s.set(func(w http.ResponseWriter, r *http.Request, content []byte, _ int) bool {
		if !strings.Contains(r.URL.Path, "part-") {
			return false
		}
		_, _ = w.Write(content[:5000])
		w.(http.Flusher).Flush()
		<-r.Context().Done()
		return true
	})
	t.Setenv("GGMLPACK_UPDATE_WAIT", "2s")
	r, _ := s.start("1", "cpu")
	wantText(t, r.Held.Problem, "carries on")
	s.set(nil)
	testkit.Ggmlpack(t, "update", s.URL).Want(t, 0)
	equal(t, "resumed downloads", s.count("bytes=5000-"), 1)
	s.start("2", "cpu", "--offline")
}

func TestAQueryTellsReleasesApartAndACredentialDoesNot(t *testing.T) {
	m := newMachine(t, "", "")
	dirs := map[string]string{"stable": m.version(t, "1", noGPU), "beta": m.version(t, "2", noGPU)}
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		http.ServeFile(w, r, filepath.Join(dirs[r.URL.Query().Get("ref")], path.Base(r.URL.Path)))
	}))
	defer server.Close()
	for query, want := range map[string]string{"?ref=beta&sig=a": "2", "?ref=stable&token=a": "1"} {
		equal(t, query, run(t, 0, "devices", server.URL+query).Release.Version, want)
	}
	for query, want := range map[string]string{"?sig=b&ref=beta": "2", "?ref=stable&token=b": "1"} {
		equal(t, query, run(t, 0, "devices", server.URL+query, "--offline").Release.Version, want)
	}
}
