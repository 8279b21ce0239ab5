package tarball_test

import (
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/ggmlpack/ggmlpack/bundles"
	"github.com/ggmlpack/ggmlpack/internal/release"
	"github.com/ggmlpack/ggmlpack/internal/testkit"
	"github.com/ggmlpack/ggmlpack/internal/testkit/standin"
	"github.com/ggmlpack/ggmlpack/matrix"
	"github.com/ggmlpack/ggmlpack/publish"
	"github.com/ggmlpack/ggmlpack/publish/tarball"
)

// BenchmarkAgainstTar times a whole pack, with its audit and all of a bundle's archives, against `tar czf` of the
// vendor runtime alone. The runtime is the files in the folder GGMLPACK_BENCH_FILES, by default Go's own compilers.
func BenchmarkAgainstTar(b *testing.B) {
	files := os.Getenv("GGMLPACK_BENCH_FILES")
	if files == "" {
		files = strings.TrimSpace(
			testkit.Exec(b, exec.CommandContext(b.Context(), "go", "env", "GOTOOLDIR")).Want(b, 0).Stdout,
		)
	}
	paths, _ := filepath.Glob(filepath.Join(files, "*"))
	var inputs []release.Input
	for _, path := range paths {
		inputs = append(inputs, release.Input{Path: filepath.Base(path), Role: bundles.RoleData, Source: path})
	}
	spec := standin.Spec{Backends: []matrix.Backend{matrix.Vulkan}}
	dir := standin.Release(b, spec)
	standin.Add(
		b,
		dir,
		spec,
		standin.Stage(b,
			bundles.Part{Kind: bundles.KindRuntime, Platform: matrix.LinuxX64, Backend: matrix.Vulkan}, inputs...),
	)
	const policy = `accept:
- {rule: missing-library, reason: the files are only timed}
- {rule: missing-license, reason: the files are only timed}
- {rule: glibc-floor, reason: the files are only timed}
`
	options := publish.Options{
		Policy: filepath.Join(testkit.Write(b, b.TempDir(), map[string]string{"policy.yaml": policy}), "policy.yaml"),
	}
	pack := func(out string) {
		if _, err := tarball.Pack(b.Context(), standin.Open(b, dir, options), out); err != nil {
			b.Fatal(err)
		}
	}
	timed := func(work func()) float64 {
		start := time.Now()
		work()
		return time.Since(start).Seconds()
	}
	for b.Loop() {
		out := b.TempDir()
		theirs := timed(func() {
			testkit.Exec(
				b,
				exec.CommandContext(b.Context(), testkit.Need(b, "tar"), "-czhf", filepath.Join(out, "theirs"), "-C",
					files, "."),
			).Want(b,
				0)
		})
		ours := timed(func() { pack(out) })
		again := timed(func() { pack(out) })
		theirFile, _ := os.Stat(filepath.Join(out, "theirs"))
		ourFile, _ := os.Stat(filepath.Join(out, "ggml-1.1.1-linux-x64-vulkan.runtime.tar.gz"))
		b.ReportMetric(theirs/ours, "x-as-fast")
		b.ReportMetric(theirs/again, "x-as-fast-unchanged")
		b.ReportMetric(float64(ourFile.Size())/float64(theirFile.Size()), "x-the-size")
	}
}
