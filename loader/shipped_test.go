package loader_test

import (
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/ggmlpack/ggmlpack/bundles"
	"github.com/ggmlpack/ggmlpack/host"
	"github.com/ggmlpack/ggmlpack/internal/base/fsutil"
	"github.com/ggmlpack/ggmlpack/internal/testkit"
	"github.com/ggmlpack/ggmlpack/loader"
	"github.com/ggmlpack/ggmlpack/matrix"
)

func readIndexFile(t *testing.T, path string) *bundles.Index {
	t.Helper()
	data, err := os.ReadFile(path)
	must(t, err)
	index, err := bundles.Parse(data)
	must(t, err)
	return index
}

// repackage strips each binary of the application, and adds to its end as a signature does.
func (a app) repackage(t *testing.T) {
	for _, part := range readIndexFile(t, filepath.Join(a.dir, bundles.InstalledFile)).Parts {
		for _, file := range part.Files {
			if file.Role != bundles.RoleLibrary && file.Role != bundles.RoleModule && file.Role != bundles.RoleProgram {
				continue
			}
			path := filepath.Join(a.dir, file.Path)
			testkit.Exec(t, exec.CommandContext(t.Context(), testkit.Need(t, "strip"), path)).Want(t, 0)
			data, err := os.ReadFile(path)
			must(t, err)
			must(t, os.WriteFile(path, append(data, "signature"...), 0o755))
		}
	}
}

func TestAnInstalledFolderLoadsAfterStripAndSigning(t *testing.T) {
	a := newApp(t, hopper, "").reinstalled()
	a.repackage(t)
	a.stock().Want(t, 0, "backends=CUDA,CPU,", "cuda13/libggml-cuda.so", "libggml-cpu-"+a.bestLevel())
	testkit.Ggmlpack(t, "devices", a.dir).Want(t, 0, "CUDA0")

	digest, _, err := fsutil.HashFile(filepath.Join(a.dir, bundles.InstalledFile))
	must(t, err)
	source, err := loader.Locate(a.dir)
	must(t, err)
	_, err = loader.Prepare(t.Context(), source, loader.PinDigest(digest))
	testkit.WantError(t, err, "differs from the index")
	testkit.Ggmlpack(t, "check", a.dir).Want(t, 1, "differs from the index")
	testkit.Ggmlpack(t, "install", a.dir, t.TempDir(), "--all").Want(t, 1, "differs from the index")

	// cuda12's module is that of another build.
	module := filepath.Join(a.dir, "cuda13", "libggml-cuda.so")
	must(t, fsutil.Copy(module, filepath.Join(a.dir, "cuda12", "libggml-cuda.so")))
	must(t, os.Truncate(filepath.Join(a.dir, "cuda12", "libggml-cuda.so"), 5000))
	result := a.stock().Want(t, 0, "backends=CPU,")
	equal(t, "refused modules", strings.Count(result.Stderr, "libggml-cuda.so differs from the index"), 2)
}

func TestTheStoresFolderHasUnversionedNames(t *testing.T) {
	m := newMachine(t, "", "")
	server := httptest.NewServer(http.FileServer(http.Dir(m.cpuRelease())))
	defer server.Close()
	plan := decodePlan(t, testkit.Ggmlpack(t, "plan", server.URL, "--json").Want(t, 0).Stdout)
	for _, name := range []string{"libggml.so", "libggml-base.so"} {
		_, err := os.Stat(filepath.Join(filepath.Dir(plan.Core[0]), name))
		must(t, err)
	}
}

func TestADownloadsSizeCanBeAskedBeforehand(t *testing.T) {
	a := newApp(t, hopper, hopper).reinstalled("--backend", "vulkan")
	server := httptest.NewServer(http.FileServer(http.Dir(a.release)))
	defer server.Close()
	var want int64
	for _, part := range readIndexFile(t, filepath.Join(a.release, bundles.IndexFile)).Parts {
		if part.Backend == matrix.CUDA13 {
			want += part.Archive.Size
		}
	}
	for _, from := range []string{server.URL, a.release} {
		t.Setenv("GGMLPACK_CACHE", t.TempDir())
		options := fmt.Sprintf(`={"from": %q}`, from)
		asked := fmt.Sprintf("size=%d \n", want)
		a.steps("size"+options, "size"+options, "open"+options, "size"+options, "list").
			Want(t, 0, asked+asked+"arrived=", "status=0 \nsize=0 \nlist=CUDA0,CPU;")
	}
	a.steps("size", `size={"form": ""}`).Want(t, 0, "size=0 \nsize=-1 ", `unknown field "form"`)
}

func TestAnEmulatedProcessIsToldOfIt(t *testing.T) {
	describe := func(gpu string) *host.Description {
		machine, err := host.Parse(fmt.Appendf(nil, `{"format": 1, "platform": "osx-x64",
			"drivers": [{"api": "metal", "state": "ready", "devices": [{"name": %q, "type": "igpu"}]}]}`, gpu))
		must(t, err)
		return machine
	}
	releaseFor := func(platform matrix.Platform) *bundles.Index {
		return &bundles.Index{
			Bundles: []bundles.Bundle{{Platform: platform, Backend: matrix.CPU, Parts: []string{"core", "level"}}},
			Parts: []bundles.Part{
				{ID: "core", Kind: bundles.KindCore, Platform: platform},
				{ID: "level", Kind: bundles.KindLevel, Platform: platform, Level: "x64"},
			},
		}
	}
	for gpu, want := range map[string]bool{"Apple M2": true, "Intel Iris Plus Graphics": false} {
		choice, err := loader.Choose(releaseFor(matrix.OSXX64), describe(gpu))
		must(t, err)
		equal(t, gpu+" with its release", strings.Contains(fmt.Sprint(choice.Notices), "under Rosetta"), want)
		_, err = loader.Choose(releaseFor(matrix.OSXArm64), describe(gpu))
		equal(t, gpu+" with an arm64 release", strings.Contains(fmt.Sprint(err), "use the arm64 build"), want)
	}
}
