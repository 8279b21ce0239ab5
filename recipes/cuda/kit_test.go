package cuda_test

import (
	"fmt"
	"maps"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/ggmlpack/ggmlpack/internal/testkit"
	"github.com/ggmlpack/ggmlpack/internal/testkit/testlibs"
)

// cutDown returns a configuration in which the module's sources are tiny.cu and these other files of testdata.
// All else is real: nvcc, ggml's CMake files and the runtime.
func cutDown(t *testing.T, gpuTargets string, files ...string) string {
	t.Helper()
	sources := map[string]string{}
	for _, name := range append(files, "tiny.cu") {
		sources[name] = string(testlibs.Read(t, filepath.Join("testdata", name)))
	}
	return filepath.Join(testkit.Write(t, t.TempDir(), map[string]string{
		"cut-down.patch": sourcesPatch(sources),
		"ggmlpack.yaml": fmt.Sprintf("patches: cut-down.patch\ngpu-targets: {cuda12: [%s], cuda13: [%[1]s]}\n",
			gpuTargets),
	}), "ggmlpack.yaml")
}

// sourcesPatch returns a patch for ggml that builds the CUDA module from these files alone.
func sourcesPatch(sources map[string]string) string {
	const (
		choose = "diff --git a/%[1]s b/%[1]s\n--- a/%[1]s\n+++ b/%[1]s\n@@ -120,1 +120,2 @@\n+    set(GGML_SOURCES_CUDA %[2]s)\n     ggml_add_backend_library(ggml-cuda\n"
		add    = "diff --git a/%[1]s b/%[1]s\nnew file mode 100644\n--- /dev/null\n+++ b/%[1]s\n@@ -0,0 +1,%[2]d @@\n+%[3]s"
	)
	names := slices.Sorted(maps.Keys(sources))
	patch := fmt.Appendf(nil, choose, "src/ggml-cuda/CMakeLists.txt", strings.Join(names, " "))
	for _, name := range names {
		lines := slices.Collect(strings.Lines(sources[name]))
		patch = fmt.Appendf(patch, add, "src/ggml-cuda/"+name, len(lines), strings.Join(lines, "+"))
	}
	return string(patch)
}

// installed lays a release's one platform out in a folder.
func installed(t *testing.T, dist, platform string) string {
	t.Helper()
	dir := filepath.Join(t.TempDir(), "installed")
	testkit.Ggmlpack(t, "install", dist, dir, "--all", "--platform", platform).Want(t, 0)
	return dir
}
