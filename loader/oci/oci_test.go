package oci_test

import (
	"net/http"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/ggmlpack/ggmlpack/bundles"
	"github.com/ggmlpack/ggmlpack/internal/base/fault"
	"github.com/ggmlpack/ggmlpack/internal/testkit"
	"github.com/ggmlpack/ggmlpack/internal/testkit/standin"
	"github.com/ggmlpack/ggmlpack/loader"
	"github.com/ggmlpack/ggmlpack/loader/oci"
	"github.com/ggmlpack/ggmlpack/matrix"
	"github.com/ggmlpack/ggmlpack/publish"
	pushing "github.com/ggmlpack/ggmlpack/publish/oci"
)

type fixture struct {
	*standin.Server
	t    *testing.T
	repo string
}

func newFixture(t *testing.T, versions ...string) fixture {
	t.Setenv("GGMLPACK_CACHE", t.TempDir())
	f := fixture{Server: standin.Registry(t), t: t}
	f.repo = "oci://" + f.Host + "/ggml"
	standin.Login(t, f.Host, standin.Password)
	for _, version := range versions {
		dir := standin.Release(t,
			standin.Spec{GGML: version, Backends: []matrix.Backend{matrix.OpenCL, matrix.Vulkan}, Runtime: 1 << 20})
		if _, err := pushing.Push(t.Context(), standin.Open(t, dir, publish.Options{}), f.repo); err != nil {
			t.Fatal(err)
		}
	}
	f.Take()
	return f
}

func (f fixture) install(tag, dir string) (*bundles.Index, error) {
	source, err := oci.Source(f.repo + tag)
	if err != nil {
		return nil, err
	}
	return loader.InstallAll(f.t.Context(), source, dir, matrix.LinuxX64)
}

func TestASecondGGMLFetchesNoVendorByte(t *testing.T) {
	f := newFixture(t, "1.1.1", "1.2.0")
	for i, tag := range []string{":1.1.1", ":1.2.0"} {
		dir := filepath.Join(t.TempDir(), "ggml")
		index, err := f.install(tag, dir)
		if err != nil {
			t.Fatal(err)
		}
		requests := strings.Join(f.Take(), "\n")
		for _, part := range index.Parts {
			if fetched, want := strings.Contains(requests,
				part.Archive.SHA256), i == 0 ||
				part.Kind != bundles.KindRuntime; fetched != want {
				t.Errorf("%s of %s: fetched is %v", part.ID, tag, fetched)
			}
		}
		if _, err := os.Stat(filepath.Join(dir, "kernels", "vulkan", "all.dat")); err != nil {
			t.Error(err)
		}
	}
}

func TestABackendsTagHoldsThatBackendAlsoOffline(t *testing.T) {
	f := newFixture(t, "1.1.1")
	for _, fault := range []int{0, standin.Drop} {
		f.Fault(func(*http.Request) int { return fault })
		index, err := f.install(":1.1.1-vulkan", filepath.Join(t.TempDir(), "ggml"))
		if err != nil {
			t.Fatal(err)
		}
		var backends []matrix.Backend
		for _, bundle := range index.Bundles {
			backends = append(backends, bundle.Backend)
		}
		slices.Sort(backends)
		if !slices.Equal(backends, []matrix.Backend{matrix.CPU, matrix.Vulkan}) {
			t.Errorf("installed %v", backends)
		}
	}
}

func TestRefusalsAreClear(t *testing.T) {
	f := newFixture(t, "1.1.1")
	_, err := f.install(":2", t.TempDir())
	testkit.WantError(t, err, "ggml:2", "manifest unknown")
	if !fault.IsInput(err) {
		t.Errorf("not marked as wrong input: %v", err)
	}
	standin.Login(t, f.Host, "mistyped-password")
	_, err = f.install(":1.1.1", t.TempDir())
	testkit.WantError(t, err, "docker login "+f.Host)
}
