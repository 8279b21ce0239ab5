package publish_test

import (
	"errors"
	"os"
	"os/exec"
	"path/filepath"
	"testing"

	"github.com/ggmlpack/ggmlpack/bundles"
	"github.com/ggmlpack/ggmlpack/internal/release"
	"github.com/ggmlpack/ggmlpack/internal/testkit"
	"github.com/ggmlpack/ggmlpack/internal/testkit/standin"
	"github.com/ggmlpack/ggmlpack/matrix"
)

// BenchmarkMemory reports the command's peak memory as it publishes a bundle of 2 GB that does not compress.
func BenchmarkMemory(b *testing.B) {
	large, err := os.Create(filepath.Join(b.TempDir(), "large"))
	// The block is longer than the windows of deflate and zstd, so repeating it gives them nothing.
	for block, size := standin.Noise("large", 20e6), 0; err == nil && size < 2e9; size += len(block) {
		_, err = large.Write(block)
	}
	if err := errors.Join(err, large.Close()); err != nil {
		b.Fatal(err)
	}
	spec := standin.Spec{Backends: []matrix.Backend{matrix.Vulkan}}
	dist := standin.Release(b, spec)
	standin.Add(
		b,
		dist,
		spec,
		standin.Stage(b, bundles.Part{Kind: bundles.KindRuntime, Platform: matrix.LinuxX64, Backend: matrix.Vulkan},
			release.Input{Path: "kernels.dat", Role: bundles.RoleData, Source: large.Name()}),
	)
	os.Remove(large.Name())
	b.Setenv("NUGET_API_KEY", standin.Password)
	for b.Loop() {
		registry := standin.Registry(b)
		standin.Login(b, registry.Host, standin.Password)
		for name, destination := range map[string]string{"oci": "oci://" + registry.Host + "/ggml", "nuget": "nuget+" + standin.NewFeed(b).Index, "folder": b.TempDir()} {
			cmd := exec.CommandContext(b.Context(), testkit.Binary(b), "publish", dist, destination)
			testkit.Exec(b, cmd).Want(b, 0)
			b.ReportMetric(testkit.PeakMB(cmd), name+"-MB")
		}
	}
}
