package source

import (
	"encoding/json"
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"os/exec"
	"path/filepath"
	"reflect"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"testing"

	"github.com/ggmlpack/ggmlpack/internal/base/fault"
	"github.com/ggmlpack/ggmlpack/internal/base/fsutil"
	"github.com/ggmlpack/ggmlpack/internal/remote/apt"
	"github.com/ggmlpack/ggmlpack/internal/testkit"
)

func TestDescribe(t *testing.T) {
	for wanted, version := range map[string]string{
		"": "1.1.1", "latest": "1.1.1", "0.17.0": "0.17.0", " V0.24.0 ": "0.24.0", "0.24": "0.24.0", "<1": "0.27.0", ">=0.17 <0.27": "0.24.0", "^1": "1.1.1",
	} {
		if locked, err := Describe(
			wanted,
		); err != nil || locked.Version != version || !locked.HasBackend("vulkan") ||
			!slices.Contains(locked.Levels, "haswell") {
			t.Errorf("Describe(%q) = %v, %v; want %s", wanted, locked, err, version)
		}
	}
	_, err := Describe("0.20.0")
	testkit.WantError(t, err, "0.17.0, 0.24.0, 0.27.0, 1.1.1", "--source")
	_, err = Describe("master")
	testkit.WantError(t, err, "neither a version")
}

// withUpstream serves files as upstream's tag, and counts the requests.
func withUpstream(t *testing.T, g getter, files map[string]string) (getter, *atomic.Int32) {
	archive := gzipped(t, tarOf(t, inFolder("ggml-1.1.1", files)))
	requests := new(atomic.Int32)
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		requests.Add(1)
		if files == nil || r.URL.Path != "/archive/refs/tags/v1.1.1.tar.gz" {
			http.NotFound(w, r)
			return
		}
		_, _ = w.Write(archive)
	}))
	t.Cleanup(server.Close)
	g.upstream = server.URL
	return g, requests
}

func withoutApt(t *testing.T) { t.Setenv("PATH", t.TempDir()) }

func TestLockedVersionIsFetchedOnce(t *testing.T) {
	withoutApt(t)
	g, requests := withUpstream(t, tinyGetter(t, ""), tinyTree())
	// What a killed run leaves must not get in the way.
	id := fsutil.HashBytes([]byte("locked " + g.locked[0].SHA256))[:32]
	leftover := testkit.Write(t, filepath.Join(g.trees().dir, fsutil.TempPrefix+id),
		map[string]string{"upstream/tree/ggml-1.1.1/src/ggml.c": "half"})
	var all sync.WaitGroup
	for range 4 {
		all.Go(func() {
			if _, err := g.get(t.Context()); err != nil {
				t.Error(err)
			}
		})
	}
	all.Wait()
	wantLocked(t, g)
	if requests.Load() != 1 || exists(leftover) {
		t.Errorf("%d downloads, want 1; leftover exists: %t", requests.Load(), exists(leftover))
	}
}

func TestBothRoutesFail(t *testing.T) {
	withoutApt(t)
	for cause, files := range map[string]map[string]string{"404": nil, "not the locked source": tinyTree("src/ggml.c", "other")} {
		g, _ := withUpstream(t, tinyGetter(t, ""), files)
		_, err := g.get(t.Context())
		testkit.WantError(t, err, cause, "--source")
		if strings.Contains(err.Error(), "apt") {
			t.Errorf("a machine without apt is told of it: %v", err)
		}
		if fault.IsInput(err) || exists(filepath.Join(g.trees().dir, "trees")) {
			t.Errorf("%s: the user was blamed, or a tree was kept", cause)
		}
	}
}

func TestDamagedCacheIsFetchedAgain(t *testing.T) {
	withoutApt(t)
	g, requests := withUpstream(t, tinyGetter(t, ""), tinyTree())
	dir := get(t, g).Dir
	records, _ := filepath.Glob(filepath.Join(g.trees().dir, "records", "*"))
	for name, damage := range map[string]func() error{
		"changed source": func() error { return os.WriteFile(filepath.Join(dir, "src/ggml.c"), []byte("rot"), 0o644) },
		"changed script": func() error { return os.WriteFile(filepath.Join(dir, cmakeLists), nil, 0o644) },
		"missing folder": func() error { return os.RemoveAll(filepath.Join(dir, "include")) },
		"missing tree":   func() error { return os.RemoveAll(dir) },
		"short record":   func() error { return os.Truncate(records[0], 200) },
	} {
		before := requests.Load()
		must(t, damage())
		wantLocked(t, g)
		if requests.Load() != before+1 {
			t.Errorf("%s: %d downloads, want 1", name, requests.Load()-before)
		}
	}
	testkit.Write(t, dir, map[string]string{"include/ggml.h": "rot"})
	if got := contents(t, get(t, g).Dir)["include/ggml.h"]; got != tinyTree()["include/ggml.h"] {
		t.Errorf("a header that would be shipped holds %q", got)
	}
}

func TestCachedRecordOfFormat1(t *testing.T) {
	const file, tree = "e3b0c44298fc1c149afbf4c8996fb92427ae41e4649b934ca495991b7852b855", "2360cbe010b9360816a50a29283281e0ac9c43baa4d122a4894208ba80eccb0e"
	s := treeCache{dir: testkit.Write(t, t.TempDir(), map[string]string{
		"records/id":                  "ggmlpack source 1\n" + tree + "\n" + someCommit + "\n" + file + " x a b\n",
		"trees/" + tree[:32] + "/a b": "",
	})}
	if got := s.read(
		"id",
	); got == nil || got.Commit != someCommit ||
		!slices.Equal(got.files, manifest{{"a b", file, executable}}) {
		t.Fatalf("read %+v", got)
	}
}

// debianHost makes apt believe in a host whose one mirror is a signed archive on loopback.
// It returns the keyring, and the folder that holds the host's apt settings and state.
func debianHost(t *testing.T, version string) (keyring, root string) {
	aptGet := testkit.Need(t, "apt-get")
	gpg := testkit.Need(t, "gpg")
	home, served, root := t.TempDir(), t.TempDir(), t.TempDir()
	sign := func(stdin string, args ...string) string {
		cmd := exec.CommandContext(
			t.Context(), gpg, append([]string{"--homedir", home, "--batch", "--passphrase="}, args...)...,
		)
		cmd.Stdin = strings.NewReader(stdin)
		return testkit.Exec(t, cmd).Want(t, 0).Stdout
	}
	defer func() { _ = exec.CommandContext(t.Context(), "gpgconf", "--homedir", home, "--kill", "all").Run() }()
	sign("", "--quick-generate-key", "archive@example.com", "ed25519")
	// apt checks signatures as an unprivileged user.
	public, err := os.CreateTemp("", "keyring-*.gpg")
	must(t, err)
	t.Cleanup(func() { os.Remove(public.Name()) })
	must(t, public.Close())
	must(t, fsutil.WriteFile(public.Name(), []byte(sign("", "--export"))))

	listed := func(name, content string) string {
		return fmt.Sprintf(" %s %d %s\n", fsutil.HashBytes([]byte(content)), len(content), name)
	}
	name := "ggml_" + version + ".orig.tar.gz"
	orig := string(gzipped(t, tarOf(t, inFolder("ggml-org-ggml-1234567", tinyTree()))))
	sources := "Package: ggml\nBinary: libggml\nVersion: " + version + "-3~bpo13+1\nDirectory: pool\nChecksums-Sha256:\n" + listed(
		name,
		orig,
	)
	files := map[string]string{"pool/" + name: orig}
	for _, suite := range []string{"stable", "backports"} {
		files["dists/"+suite+"/main/source/Sources"] = sources
		files["dists/"+suite+"/InRelease"] = sign(
			"Origin: Debian\nLabel: Debian\nSuite: "+suite+"\nComponents: main\nDate: Sat, 01 Jan 2022 00:00:00 UTC\nSHA256:\n"+
				listed(
					"main/source/Sources",
					sources,
				),
			"--clearsign",
		)
	}
	server := httptest.NewServer(http.FileServer(http.Dir(testkit.Write(t, served, files))))
	t.Cleanup(server.Close)

	testkit.Write(t, root, map[string]string{
		"apt.conf": fmt.Sprintf(
			"Dir %q;\nDir::State::status \"%s/status\";\nAcquire::http::Proxy \"DIRECT\";\nAPT::Update::Post-Invoke {\"echo ran >> %[2]s/hook\";};\n",
			root,
			root,
		),
		"status":                               "",
		"etc/apt/apt.conf.d/empty":             "",
		"var/lib/apt/lists/partial/.keep":      "",
		"var/cache/apt/archives/partial/.keep": "",
		"etc/apt/sources.list":                 "deb-src [signed-by=" + public.Name() + "] " + server.URL + " stable main\n",
	})
	t.Setenv("APT_CONFIG", filepath.Join(root, "apt.conf"))
	testkit.Exec(t, exec.CommandContext(t.Context(), aptGet, "update")).Want(t, 0)
	return public.Name(), root
}

func TestAptUsesTheHostsMirrorAndChangesNothing(t *testing.T) {
	g, requests := withUpstream(t, tinyGetter(t, ""), nil)
	var root string
	g.keyring, root = debianHost(t, "1.1.1")
	before := contents(t, root)
	wantLocked(t, g)
	if after := contents(t,
		root); requests.Load() != 0 || before["hook"] != "ran\n" ||
		!reflect.DeepEqual(before, after) {
		t.Errorf("%d requests upstream; the host's apt went from\n%q to\n%q", requests.Load(), before, after)
	}
}

func TestUpstreamStandsInWhenDebianHasDroppedTheVersion(t *testing.T) {
	keyring, _ := debianHost(t, "1.1.10")
	g, _ := withUpstream(t, tinyGetter(t, ""), nil)
	g.keyring = keyring
	_, err := g.get(t.Context())
	testkit.WantError(t, err, "no longer has ggml 1.1.1", "404", "--source")
	g, _ = withUpstream(t, g, tinyTree())
	wantLocked(t, g)
}

// To lock another version, add its number to lock.json: this test then prints what its entry should be.
func TestLockDescribesTheRealTrees(t *testing.T) {
	testkit.Full(t)
	for _, locked := range lockedVersions() {
		g := getter{Request{Cache: t.TempDir()}, nil, defaultUpstream, apt.DebianKeyring, apt.DebianMirrors(t.Context())}
		archive, err := g.fromApt(t.Context(), locked, t.TempDir())
		if err != nil {
			archive, err = g.fromUpstream(t.Context(), locked, t.TempDir())
		}
		must(t, err)
		g.Source = archive
		tree := get(t, g)
		if found := (Locked{tree.Version, tree.Commit, tree.SHA256, locked.Suite, tree.facts.levels, tree.facts.backends}); !reflect.DeepEqual(
			found,
			locked,
		) {
			entry, _ := json.MarshalIndent(found, "    ", "  ")
			t.Errorf("the entry for %s should be\n%s", locked.Version, entry)
		}
	}
}

func BenchmarkWarm(b *testing.B) {
	cache, err := fsutil.CacheRoot()
	must(b, err)
	tree, err := Get(b.Context(), Request{Cache: cache})
	must(b, err)
	b.Run("Get", func(b *testing.B) {
		for b.Loop() {
			_, err := Get(b.Context(), Request{Cache: cache})
			must(b, err)
		}
	})
	b.Run("Mirror", func(b *testing.B) {
		dir := b.TempDir()
		must(b, tree.Mirror(dir))
		for b.Loop() {
			must(b, tree.Mirror(dir))
		}
	})
}
