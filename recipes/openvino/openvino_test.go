package openvino_test

import (
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"testing"

	"github.com/ggmlpack/ggmlpack/bundles"
	"github.com/ggmlpack/ggmlpack/internal/build/collect"
	"github.com/ggmlpack/ggmlpack/internal/build/plan"
	"github.com/ggmlpack/ggmlpack/internal/config"
	"github.com/ggmlpack/ggmlpack/internal/testkit"
	"github.com/ggmlpack/ggmlpack/matrix"
	"github.com/ggmlpack/ggmlpack/recipes/openvino"
)

func TestTheRuntimeHoldsTheDevicePlugInsAndNoOtherFrontEnd(t *testing.T) {
	sdk := testkit.Write(t, t.TempDir(), map[string]string{"LICENSE": "Intel", "libs/cache.json": "{}"})
	want := []string{
		"libopenvino.so.2641",
		"libopenvino_intel_cpu_plugin.so",
		"libopenvino_intel_gpu_plugin.so",
		"libopenvino_ir_frontend.so.2641",
	}
	for _, name := range append([]string{"libopenvino_onnx_frontend.so.2641", "libopenvino_hetero_plugin.so"}, want...) {
		testkit.Compile(t, "gcc", filepath.Join(sdk, "libs", name), "int value;", "-shared", "-fPIC", "-Wl,-soname,"+name)
	}
	request := collect.Request{
		Platform: matrix.LinuxX64,
		SDK:      []string{sdk},
		Importer: "libggml-openvino.so",
		Imports:  want[:1],
	}
	runtime, err := collect.Gather(request)
	if err != nil {
		t.Fatal(err)
	}
	var got []string
	for _, file := range runtime.Files {
		if file.Role != bundles.RoleLicense {
			got = append(got, file.Path)
		}
	}
	if !slices.Equal(got, append(want, "cache.json")) {
		t.Errorf("gathered %q", got)
	}
	os.Remove(filepath.Join(sdk, "libs", want[1]))
	_, err = collect.Gather(request)
	testkit.WantError(t, err, want[1], "opened at run time", "openvino wheel")

	_, err = openvino.Recipe{}.Needs(matrix.WinX64)
	testkit.WantError(t, err, "linux-x64 only")
}

func TestComputesOnTheCPUPlugIn(t *testing.T) {
	testkit.Full(t)
	dist := testkit.Release(t, "linux-x64/openvino/x64")
	dir := filepath.Join(t.TempDir(), "installed")
	t.Setenv("GGMLPACK_CACHE", t.TempDir())
	testkit.Ggmlpack(t, "install", dist, dir, "--backend", "openvino").Want(t, 0)
	table := testkit.Ggmlpack(t, "check", dir, "--backend", "openvino").Want(t, 0).Stdout
	if !regexp.MustCompile(`(?m)^OPENVINO0 +f32 .* ok$`).MatchString(table) {
		t.Errorf("OpenVINO computed nothing:\n%s", table)
	}
}

func TestOnlyAConfigurationThatListsItAsksForIt(t *testing.T) {
	for _, listed := range [][]matrix.Backend{nil, {matrix.OpenVINO}} {
		cells := plan.Wanted(&config.Config{Backends: listed})
		asked := slices.ContainsFunc(cells, func(c matrix.Cell) bool { return c.Backend == matrix.OpenVINO })
		if asked != (listed != nil) {
			t.Errorf("with the backends %q: %t", listed, asked)
		}
	}
}
