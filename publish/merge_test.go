package publish_test

import (
	"os"
	"path/filepath"
	"testing"

	"github.com/ggmlpack/ggmlpack/bundles"
	"github.com/ggmlpack/ggmlpack/internal/testkit"
	"github.com/ggmlpack/ggmlpack/internal/testkit/standin"
	"github.com/ggmlpack/ggmlpack/matrix"
	"github.com/ggmlpack/ggmlpack/publish"
)

func indexOf(t *testing.T, dir string) string {
	t.Helper()
	data, err := os.ReadFile(filepath.Join(dir, bundles.IndexFile))
	if err != nil {
		t.Fatal(err)
	}
	return string(data)
}

func TestMergedShardsEqualOneBuild(t *testing.T) {
	vulkan := standin.Release(t, standin.Spec{Backends: []matrix.Backend{matrix.Vulkan}, Runtime: 10})
	opencl := standin.Release(t, standin.Spec{Backends: []matrix.Backend{matrix.OpenCL}, Runtime: 10})
	want := indexOf(t,
		standin.Release(t, standin.Spec{Backends: []matrix.Backend{matrix.Vulkan, matrix.OpenCL}, Runtime: 10}))
	fresh := filepath.Join(t.TempDir(), "new")
	for _, args := range [][]string{{fresh, opencl, vulkan}, {fresh, vulkan}, {vulkan, opencl}} {
		if _, err := publish.Merge(t.Context(), args[0], args[1:]...); err != nil {
			t.Fatal(err)
		}
		if got := indexOf(t, args[0]); got != want {
			t.Fatalf("merge %v gave\n%s\nwant\n%s", args, got, want)
		}
	}
}

func TestMergeRefusesAndChangesNothing(t *testing.T) {
	out := standin.Release(t, standin.Spec{})
	before := indexOf(t, out)
	damaged := standin.Release(t, standin.Spec{Backends: []matrix.Backend{matrix.Vulkan}})
	module, _ := filepath.Glob(filepath.Join(damaged, "part-*vulkan*"))
	testkit.Write(t, damaged, map[string]string{filepath.Base(module[0]): "cut short"})
	for says, dir := range map[string]string{
		"ggml version is 1.1.1 in one and 0.27.0":   standin.Release(t, standin.Spec{GGML: "0.27.0"}),
		"version is 1.1.1 in one and 7":             standin.Release(t, standin.Spec{Version: "7"}),
		"linux-x64/core: libggml-base.so.1 differs": standin.Release(t, standin.Spec{Build: "other"}),
		"missing or damaged":                        damaged,
		"is not a release":                          t.TempDir(),
	} {
		_, err := publish.Merge(t.Context(), out, dir)
		testkit.WantError(t, err, says)
		if indexOf(t, out) != before {
			t.Errorf("the release changed although %v", err)
		}
	}
}
