package publish_test

import (
	"os"
	"os/exec"
	"path/filepath"
	"testing"

	"github.com/ggmlpack/ggmlpack/internal/testkit"
	"github.com/ggmlpack/ggmlpack/internal/testkit/standin"
)

// BenchmarkSecondDestination reports the CPU time of publishing a release again, as a share of the first time.
// GGMLPACK_BENCH_RELEASE names the release, which is otherwise ggml's CPU backend.
func BenchmarkSecondDestination(b *testing.B) {
	original := os.Getenv("GGMLPACK_BENCH_RELEASE")
	if original == "" {
		original = testkit.Release(b)
	}
	kinds := map[string]func(b *testing.B) string{
		"folder": func(b *testing.B) string { return b.TempDir() },
		"registry": func(b *testing.B) string {
			registry := standin.Registry(b)
			standin.Login(b, registry.Host, standin.Password)
			return "oci://" + registry.Host + "/ggml"
		},
	}
	program := testkit.Binary(b)
	for kind, newDestination := range kinds {
		for gate, flags := range map[string][]string{"smoke": nil, "no-smoke": {"--no-smoke"}} {
			b.Run(kind+"/"+gate, func(b *testing.B) {
				seconds := func(dist string, flags ...string) float64 {
					cmd := exec.CommandContext(
						b.Context(),
						program,
						append([]string{"publish", dist, newDestination(b)}, flags...)...)
					testkit.Exec(b, cmd).Want(b, 0)
					return testkit.CPUTime(cmd).Seconds()
				}
				var first, second float64
				for b.Loop() {
					b.Setenv("GGMLPACK_CACHE", b.TempDir())
					dist := filepath.Join(b.TempDir(), "dist")
					if err := os.CopyFS(dist, os.DirFS(original)); err != nil {
						b.Fatal(err)
					}
					first += seconds(dist)
					second += seconds(dist, flags...)
				}
				b.ReportMetric(second/first, "second/first")
			})
		}
	}
}
