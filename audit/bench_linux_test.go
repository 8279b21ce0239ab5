package audit_test

import (
	"bytes"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/ggmlpack/ggmlpack/internal/testkit"
	"github.com/ggmlpack/ggmlpack/internal/testkit/published"
	"github.com/ggmlpack/ggmlpack/internal/testkit/testlibs"
)

type cost struct {
	wall, cpu time.Duration
	peakMB    float64
}

// measure runs a command that may report findings, and so exit with status 1. It must print proof that it did its work.
func measure(b *testing.B, proof string, command ...string) cost {
	cmd := exec.CommandContext(b.Context(), command[0], command[1:]...)
	start := time.Now()
	if result := testkit.Exec(b,
		cmd); result.Status > 1 || !strings.Contains(result.Stdout, proof) ||
		strings.Contains(result.Stderr, "Traceback") {
		b.Fatal(command[0], result.Status, result.Stderr)
	}
	return cost{time.Since(start), testkit.CPUTime(cmd), testkit.PeakMB(cmd)}
}

// vendorFolder returns conda-forge's llama.cpp with NVIDIA's and Intel's runtimes, unpacked.
func vendorFolder(b *testing.B) string {
	dir := published.Unpack(b, conda(b, "llama.cpp=7700=cuda130_he6c2680_0"), b.TempDir())
	for _, wheel := range wheels(b, manylinux, nvidiaWheels+" "+intelWheels+" "+mklWheels) {
		published.Unpack(b, wheel, dir)
	}
	return dir
}

// BenchmarkAgainstLddtree gives both the same binaries. lddtree, started once for all, only resolves imports.
func BenchmarkAgainstLddtree(b *testing.B) {
	// lddtree imports pyelftools, which comes with auditwheel.
	b.Setenv("PYTHONPATH", pythonTools(b))
	folders := map[string]func(*testing.B) string{
		"ggml": func(b *testing.B) string {
			return published.Unpack(b, published.NPM(b, "@node-llama-cpp/linux-x64@3.22.3"), b.TempDir())
		},
		"cuda": func(b *testing.B) string {
			return published.Unpack(b, published.NPM(b, "@node-llama-cpp/linux-x64-cuda@3.22.1"), b.TempDir())
		},
		"vendors": vendorFolder,
	}
	for name, folder := range folders {
		b.Run(name, func(b *testing.B) {
			dir := folder(b)
			ggmlpack := testkit.Binary(b)
			lddtree := []string{testkit.Need(b, "lddtree")}
			for file := range strings.Lines(testlibs.Command(b, "find", dir, "-type", "f", "(", "-name", "*.so*", "-o", "-name", "*.node", "-o", "-path", "*/bin/llama-*", ")")) {
				lddtree = append(lddtree, strings.TrimSpace(file))
			}
			var ours, theirs cost
			for b.Loop() {
				one := measure(b, "needs", ggmlpack, "audit", dir)
				other := measure(b, "libc.so.6", lddtree...)
				ours.wall += one.wall
				ours.cpu += one.cpu
				theirs.wall += other.wall
				theirs.cpu += other.cpu
			}
			b.ReportMetric(float64(len(lddtree)-1), "binaries")
			b.ReportMetric(ours.cpu.Seconds()/float64(b.N), "audit-cpu-s")
			b.ReportMetric(theirs.wall.Seconds()/ours.wall.Seconds(), "times-faster")
			b.ReportMetric(theirs.cpu.Seconds()/ours.cpu.Seconds(), "times-less-cpu")
		})
	}
}

func BenchmarkMemory(b *testing.B) {
	dir := vendorFolder(b)
	ggmlpack := testkit.Binary(b)
	var size int64
	must(b, filepath.Walk(dir, func(_ string, info os.FileInfo, err error) error {
		size += info.Size()
		return err
	}))
	for _, form := range []struct{ name, pack string }{
		{"folder", ""}, {"tar.zst", `tar -c . | zstd -q -o "$1"`}, {"tar.gz", `tar -c . | gzip -1 > "$1"`}, {"zip", `zip -qr1y "$1" .`},
	} {
		b.Run(form.name, func(b *testing.B) {
			input := dir
			if form.pack != "" {
				input = join(b.TempDir(), "bundle."+form.name)
				testlibs.Command(b, "sh", "-c", `cd "$0" && `+form.pack, dir, input)
			}
			var last cost
			for b.Loop() {
				last = measure(b, "needs", ggmlpack, "audit", input)
			}
			b.ReportMetric(float64(size)/1e9, "GB-unpacked")
			b.ReportMetric(last.peakMB, "peak-MB")
			b.ReportMetric(last.cpu.Seconds(), "cpu-s")
		})
	}
}

// BenchmarkGrowth audits 500 and 5,000 libraries, so a ratio near 10 is linear.
func BenchmarkGrowth(b *testing.B) {
	for name, flags := range map[string][]string{
		"chain": nil, "chain with RPATH": {"-Wl,--disable-new-dtags", "-lgcc_s"}, "chain without libc": {"-nostdlib"}, "apart without libc": {"-nostdlib"},
	} {
		b.Run(name, func(b *testing.B) {
			// Each copy of one library gets its own numbers.
			source := "int fBBBBB(void); int fAAAAA(void) { return fBBBBB(); }"
			last := linux.Library(b, join(b.TempDir(), "libBBBBB.so"), "int fBBBBB(void) { return 0; }", flags...)
			pattern := testlibs.Read(b, linux.Library(b, join(b.TempDir(), "libAAAAA.so"), source, append(flags, last)...))
			folder := func(size int) string {
				dir := b.TempDir()
				for i := range size {
					data := pattern
					own := fmt.Sprintf("%05d", i)
					if i == size-1 || strings.HasPrefix(name, "apart") {
						data = bytes.ReplaceAll(testlibs.Read(b, last), []byte("BBBBB"), []byte("AAAAA"))
					}
					data = bytes.ReplaceAll(bytes.ReplaceAll(data, []byte("AAAAA"), []byte(own)), []byte("BBBBB"),
						fmt.Appendf(nil, "%05d", i+1))
					testlibs.Write(b, join(dir, "lib"+own+".so"), data)
				}
				return dir
			}
			small := folder(500)
			large := folder(5000)
			ggmlpack := testkit.Binary(b)
			var few, many time.Duration
			for b.Loop() {
				few += measure(b, "0 errors", ggmlpack, "audit", small).cpu
				many += measure(b, "0 errors", ggmlpack, "audit", large).cpu
			}
			b.ReportMetric(many.Seconds()/float64(b.N), "cpu-s-for-5000")
			b.ReportMetric(many.Seconds()/few.Seconds(), "times-as-long")
		})
	}
}
