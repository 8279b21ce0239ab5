package loader_test

import (
	"context"
	"errors"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/ggmlpack/ggmlpack/bundles"
	"github.com/ggmlpack/ggmlpack/internal/base/fsutil"
	"github.com/ggmlpack/ggmlpack/internal/release"
	"github.com/ggmlpack/ggmlpack/internal/testkit"
	"github.com/ggmlpack/ggmlpack/loader"
	"github.com/ggmlpack/ggmlpack/matrix"
)

// The flaws that a version can be made with.
const (
	sound      = ""
	noGPU      = "it has no GPU backend"
	brokenCUDA = "its CUDA modules crash"
	brokenCPU  = "its CPU level crashes"
)

const crashingModule = "#include <stdlib.h>\nvoid *ggml_backend_init(void) { abort(); }"

// version makes a release with one CPU level and the stand-in GPU backends. Its CPU and CUDA parts are its own.
func (k kit) version(t testing.TB, number, flaw string) string {
	t.Helper()
	base, err := release.Open(k.gpuRelease())
	must(t, err)
	dir := t.TempDir()
	scratch := testkit.Write(t, t.TempDir(), map[string]string{"NOTICE": number})
	var staged []release.Staged
	for _, part := range base.Index.Parts {
		isCPU := part.Level == "x64"
		isCUDA := part.Kind == bundles.KindBackend && part.Backend.Family() == "cuda"
		switch {
		case part.Kind == bundles.KindLevel && !isCPU, part.Kind == bundles.KindDev:
		case flaw == noGPU && (part.Kind == bundles.KindBackend || part.Kind == bundles.KindRuntime):
		case isCPU || isCUDA:
			name := "libggml-cuda.so"
			source := k.path(string(part.Backend), "libggml-cuda.so")
			if isCPU {
				name = "libggml-cpu-x64.so"
				source = k.path("worker.so")
			}
			if isCPU && flaw == brokenCPU || isCUDA && flaw == brokenCUDA {
				source = testkit.Compile(t, "gcc", filepath.Join(scratch, name), crashingModule, "-shared", "-fPIC")
			}
			part.Files = nil
			own, err := release.Stage(scratch, part, []release.Input{
				{Path: name, Role: bundles.RoleModule, Source: source},
				{Path: "licenses/" + name + ".txt", Role: bundles.RoleLicense, Source: filepath.Join(scratch, "NOTICE")},
			})
			must(t, err)
			staged = append(staged, own)
		default:
			staged = append(staged, base.Staged(part))
		}
	}
	head := *base.Index
	head.Version = number
	_, err = release.Add(context.Background(), dir, head, staged)
	must(t, err)
	return dir
}

// site is a folder on a loopback server.
type site struct {
	*server
	t   *testing.T
	dir string
}

func newSite(t *testing.T) site {
	dir := t.TempDir()
	return site{serve(t, dir), t, dir}
}

// publish copies a release in, with its index last, and returns the index's digest.
func (s site) publish(dir string) string {
	s.t.Helper()
	parts, _ := filepath.Glob(filepath.Join(dir, "part-*"))
	index, _ := filepath.Glob(filepath.Join(dir, bundles.IndexFile+"*"))
	for _, path := range slices.Concat(parts, index) {
		must(s.t, fsutil.Copy(filepath.Join(s.dir, filepath.Base(path)), path))
	}
	digest, _, err := fsutil.HashFile(filepath.Join(dir, bundles.IndexFile))
	must(s.t, err)
	return "sha256:" + digest
}

// start opens the site as an application would, and checks the version and the best backend.
func (s site) start(version string, best matrix.Backend, flags ...string) (report, string) {
	s.t.Helper()
	result := testkit.Ggmlpack(s.t, append([]string{"devices", s.URL, "--json"}, flags...)...).Want(s.t, 0)
	r := decode(s.t, result)
	equal(s.t, "started ("+result.Stderr+")", []any{r.Release.Version, r.Chosen[0], r.Download}, []any{version, best, 0})
	return r, result.Stderr
}

func (s site) source() loader.Source {
	source, err := loader.Locate(s.URL)
	must(s.t, err)
	return source
}

// states lists the stored versions as "2:held 1:current".
func (s site) states(options ...loader.Option) string {
	s.t.Helper()
	versions, err := loader.Versions(s.t.Context(), s.source(), options...)
	must(s.t, err)
	var words []string
	for _, v := range versions {
		words = append(words, v.Version+":"+string(v.State))
	}
	return strings.Join(words, " ")
}

func (s site) remove(pattern string) {
	paths, _ := filepath.Glob(filepath.Join(s.dir, pattern))
	for _, path := range paths {
		must(s.t, os.Remove(path))
	}
}

func wantIs(t testing.TB, err, kind error) {
	t.Helper()
	if !errors.Is(err, kind) {
		t.Fatalf("%v is not %q", err, kind)
	}
}

func wantText(t testing.TB, text string, parts ...string) {
	t.Helper()
	testkit.WantError(t, errors.New(text), parts...)
}
