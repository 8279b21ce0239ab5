package loader_test

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"net/http"
	"net/http/httptest"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/ggmlpack/ggmlpack/internal/base/fsutil"
	"github.com/ggmlpack/ggmlpack/internal/testkit"
	"github.com/ggmlpack/ggmlpack/loader"
	_ "github.com/ggmlpack/ggmlpack/loader/https"
)

// server serves a release on loopback, and notes each request as "name range".
type server struct {
	*httptest.Server
	mu       sync.Mutex
	requests []string
	// interfere may answer in the file's place. It is told how often the file has been asked for.
	interfere func(w http.ResponseWriter, r *http.Request, content []byte, count int) bool
}

func serve(t *testing.T, dir string) *server {
	s := &server{}
	counts := map[string]int{}
	s.Server = httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		s.mu.Lock()
		counts[r.URL.Path]++
		count := counts[r.URL.Path]
		interfere := s.interfere
		s.requests = append(s.requests, r.URL.Path+" "+r.Header.Get("Range"))
		s.mu.Unlock()
		content, err := os.ReadFile(filepath.Join(dir, filepath.Base(r.URL.Path)))
		if err != nil {
			http.NotFound(w, r)
		} else if interfere == nil || !interfere(w, r, content, count) {
			http.ServeContent(w, r, "", time.Time{}, bytes.NewReader(content))
		}
	}))
	t.Cleanup(s.Close)
	return s
}

func (s *server) set(interfere func(w http.ResponseWriter, r *http.Request, content []byte, count int) bool) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.interfere = interfere
}

func (s *server) count(texts ...string) (count int) {
	s.mu.Lock()
	defer s.mu.Unlock()
	for _, request := range s.requests {
		if strings.Contains(request, texts[0]) && strings.Contains(request, texts[len(texts)-1]) {
			count++
		}
	}
	return count
}

func stored(t *testing.T, pattern string) []string {
	t.Helper()
	paths, err := filepath.Glob(filepath.Join(os.Getenv("GGMLPACK_CACHE"), "store", "v1", pattern))
	must(t, err)
	return paths
}

func TestOnlyWhatIsNeededIsFetchedOnceAndThenWorksOffline(t *testing.T) {
	m := newMachine(t, hopper, hopper)
	s := serve(t, m.gpuRelease())
	if before := run(t, 0, "pick", s.URL); before.Download == 0 || s.count("part-") > 0 {
		t.Fatalf("pick should price the download and not make it: %+v, %v", before.Parts, s.requests)
	}
	var starting sync.WaitGroup
	for range 4 {
		cmd := exec.CommandContext(t.Context(), testkit.Binary(t), "devices", s.URL+"/index.json")
		starting.Go(func() {
			if output, err := cmd.CombinedOutput(); err != nil || !bytes.Contains(output, []byte("CUDA0")) {
				t.Errorf("%v\n%s", err, output)
			}
		})
	}
	starting.Wait()
	equal(t, "downloads: all, cuda13's", []int{s.count("part-"), s.count("cuda13")}, "[4 2]")
	equal(t, "left to download", run(t, 0, "pick", s.URL).Download, 0)
	s.Close()
	testkit.Ggmlpack(t, "check", s.URL).Want(t, 0, "CUDA0", "as last fetched")
}

func TestDownloadsAreRetriedAndResumed(t *testing.T) {
	m := newMachine(t, "", "")
	s := serve(t, m.cpuRelease())
	s.set(func(w http.ResponseWriter, r *http.Request, content []byte, count int) bool {
		switch {
		case count == 1:
			w.WriteHeader(http.StatusServiceUnavailable)
		case count == 2 && strings.Contains(r.URL.Path, "part-"):
			w.Header().Set("Content-Length", fmt.Sprint(len(content)))
			_, _ = w.Write(content[:5000])
		case strings.Contains(r.URL.Path, "core"):
			// Not every server knows ranges.
			_, _ = w.Write(content)
		default:
			return false
		}
		return true
	})
	run(t, 0, "check", s.URL)
	equal(t, "resumed downloads", s.count("bytes=5000-"), 2)
	equal(t, "left over", stored(t, "downloads/*"), "[]")
}

func TestKilledDownloadCarriesOn(t *testing.T) {
	m := newMachine(t, "", "")
	s := serve(t, m.cpuRelease())
	s.set(func(w http.ResponseWriter, r *http.Request, content []byte, count int) bool {
		if count > 1 || !strings.Contains(r.URL.Path, "core") {
			return false
		}
		_, _ = w.Write(content[:70000])
		w.(http.Flusher).Flush()
		<-r.Context().Done()
		return true
	})
	ctx, kill := context.WithTimeout(t.Context(), 2*time.Minute)
	defer kill()
	cmd := exec.CommandContext(ctx, testkit.Binary(t), "devices", s.URL)
	must(t, cmd.Start())
	for ; ctx.Err() == nil; time.Sleep(10 * time.Millisecond) {
		for _, path := range stored(t, "downloads/*") {
			if info, err := os.Stat(path); err == nil && info.Size() == 70000 {
				kill()
			}
		}
	}
	_ = cmd.Wait()
	run(t, 0, "check", s.URL)
	equal(t, "resumed", s.count("core", "bytes=70000-"), 1)
	equal(t, "left over", stored(t, "*/"+fsutil.TempPrefix+"*"), "[]")
}

func TestWrongBytesAreNeverUsed(t *testing.T) {
	m := newMachine(t, hopper, hopper)
	s := serve(t, m.gpuRelease())
	s.set(func(w http.ResponseWriter, r *http.Request, content []byte, _ int) bool {
		if strings.Contains(r.URL.Path, "cuda") {
			content[len(content)/2]++
		}
		_, _ = w.Write(content)
		return true
	})
	r := run(t, 0, "devices", s.URL)
	equal(t, "chosen", r.Chosen, "[vulkan cpu]")
	wantRejection(t, r.Rejected, "cuda13", loader.ReasonUnavailable, "SHA-256")
	equal(t, "stored CUDA files", stored(t, "*/*/*cuda*"), "[]")
}

func TestDamagedStoreIsMended(t *testing.T) {
	m := newMachine(t, "", "")
	run(t, 0, "devices", m.cpuRelease())
	module := stored(t, "sets/*/libggml-cpu-*")[0]
	want, err := os.ReadFile(module)
	must(t, err)
	zeros := make([]byte, len(want))
	for name, damage := range map[string]func() error{
		"overwritten": func() error { return os.WriteFile(module, zeros, 0o755) },
		"cut short":   func() error { return os.Truncate(module, 100) },
		"deleted":     func() error { return errors.Join(os.Remove(module), os.RemoveAll(stored(t, "parts")[0])) },
		"rotten, which only check finds": func() error {
			info, err := os.Stat(module)
			return errors.Join(err, os.WriteFile(module, zeros, 0o755), os.Chtimes(module, time.Time{}, info.ModTime()))
		},
	} {
		must(t, damage())
		run(t, 0, map[bool]string{true: "check", false: "devices"}[strings.Contains(name, "check")], m.cpuRelease())
		got, _ := os.ReadFile(module)
		equal(t, name+": mended", bytes.Equal(got, want), true)
	}
}

func TestDamagedAnswersAreMisses(t *testing.T) {
	m := newMachine(t, hopper, "")
	m.devices(0)
	for _, path := range stored(t, "answers/*") {
		data, err := os.ReadFile(path)
		must(t, errors.Join(err, os.WriteFile(path, bytes.ReplaceAll(data, []byte("sm_90"), []byte("sm_50")), 0o644)))
	}
	equal(t, "chosen", m.devices(0).Chosen, "[cuda13 cpu]")
}

func TestPruneSparesWhatIsLoaded(t *testing.T) {
	if !isolated(t, func() {
		run(t, 0, "devices", newMachine(t, "", hopper).gpuRelease())
	}) {
		return
	}
	rt := open(t, getKit(t).gpuRelease(), loader.Only("cpu"))
	freed, err := loader.Prune(time.Hour)
	equal(t, "freed of recent parts", []any{freed, err}, "[0 <nil>]")
	freed, err = loader.Prune(0)
	equal(t, "freed some", []any{freed > 0, err}, "[true <nil>]")
	equal(t, "what is left", stored(t, "sets/*"), []string{rt.Dir()})
	equal(t, "Vulkan's files", stored(t, "*/*/*vulkan*"), "[]")
	_, err = rt.Add(t.Context(), "vulkan")
	must(t, err)
}

func TestOpenFromFS(t *testing.T) {
	for name, dir := range map[string]func(kit) string{"release": kit.cpuRelease, "installed": kit.installed} {
		t.Run(name, func(t *testing.T) {
			if !isolated(t, func() { newMachine(t, "", "") }) {
				return
			}
			finished := 0
			rt, err := loader.OpenSource(
				t.Context(),
				loader.FS(struct{ fs.FS }{os.DirFS(dir(getKit(t)))}),
				quiet,
				loader.OnProgress(func(p loader.Progress) {
					if p.Done == p.Total {
						finished++
					}
				}),
			)
			must(t, err)
			must(t, loader.Prove(rt.Default()))
			equal(t, "archives reported", finished, map[string]int{"release": 2}[name])
		})
	}
}

func TestOpenFromBundleArchive(t *testing.T) {
	m := newMachine(t, "", "")
	out := t.TempDir()
	testkit.Ggmlpack(t, "pack", m.cpuRelease(), "--format", "tar", "--out", out).Want(t, 0)
	archives, _ := filepath.Glob(filepath.Join(out, "*.tar.gz"))
	run(t, 0, "check", archives[0])
	must(t, os.Truncate(stored(t, "archives/*/libggml-base.so.*")[0], 10))
	run(t, 0, "devices", archives[0])
	dir := filepath.Join(t.TempDir(), "ggml")
	testkit.Ggmlpack(t, "install", archives[0], dir).Want(t, 0)
	stockProgram(t, filepath.Join(dir, "stock"), dir)
	must(t, os.Truncate(archives[0], 50000))
	testkit.Ggmlpack(t, "devices", archives[0]).Want(t, 2, "not a readable bundle archive")
}

func TestBadFromIsExplained(t *testing.T) {
	empty := t.TempDir()
	newer := testkit.Write(t, t.TempDir(), map[string]string{"index.json": `{"format": 99}`})
	t.Setenv("GGMLPACK_CACHE", t.TempDir())
	for from, want := range map[string]string{
		filepath.Join(empty, "nothing"): "there is no release at", empty: "neither a release nor", newer: "upgrade ggmlpack", "file://" + newer: "upgrade ggmlpack",
		"ftp://127.0.0.1/x": "cannot come from a ftp://", serve(t, empty).URL: "404",
	} {
		testkit.Ggmlpack(t, "pick", from).Want(t, 2, want)
	}
}

// inMount runs ggmlpack with a tmpfs of the given options on dir.
func inMount(t *testing.T, options, dir, script string) testkit.Result {
	t.Helper()
	return testkit.Exec(t, exec.CommandContext(t.Context(), testkit.Unshare(t), "-rm", "sh", "-c",
		`mount -t tmpfs -o "$1" none "$2" && `+script, testkit.Binary(t), options, dir, getKit(t).cpuRelease()))
}

func TestUnusableStoresAreExplained(t *testing.T) {
	m := newMachine(t, "", "")
	cache := os.Getenv("GGMLPACK_CACHE")
	inMount(t, "ro", cache, `"$0" devices "$3"`).Want(t, 1, "read-only", "GGMLPACK_CACHE")
	inMount(t, "noexec", cache, `"$0" devices "$3"`).Want(t, 1, "mounted noexec", "GGMLPACK_CACHE")
	inMount(
		t,
		"size=300k",
		cache,
		`! "$0" devices "$3" && mount -o remount,size=50m "$2" && "$0" check "$3"`,
	).Want(t, 0,
		"is full")
	inMount(t, "size=50m", cache, `"$0" devices "$3" && mount -o remount,ro,bind "$2" && "$0" check "$3"`).Want(t, 0)
	inMount(t, "ro", cache, `"$0" check `+m.installed()).Want(t, 0)
}
