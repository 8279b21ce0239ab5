package patch_test

import (
	"io"
	"os"
	"path/filepath"
	"regexp"
	"runtime/debug"
	"slices"
	"strconv"
	"testing"

	"github.com/ggmlpack/ggmlpack/internal/release/patch"
	"github.com/ggmlpack/ggmlpack/internal/release/patch/encode"
)

// BenchmarkPatch makes and applies a patch between two files of 200 MB. They do not compress, as a CUDA module's
// device code does not. One has a new kernel of 100 kB, and 10 MB that have moved to its other end.
// GGMLPACK_TEST_OLD and GGMLPACK_TEST_NEW name real files instead.
func BenchmarkPatch(b *testing.B) {
	dir := b.TempDir()
	oldPath := os.Getenv("GGMLPACK_TEST_OLD")
	newPath := os.Getenv("GGMLPACK_TEST_NEW")
	if oldPath == "" {
		old := noise(1, 200e6)
		oldPath = write(b, filepath.Join(dir, "old"), old)
		newPath = write(
			b,
			filepath.Join(dir, "new"),
			slices.Concat(old[10e6:90e6], noise(2, 100e3), old[90e6:], old[:10e6]),
		)
	}
	base := open(b, oldPath)
	patchPath := filepath.Join(dir, "patch")
	measure(b, "make", func(b *testing.B) {
		out, err := os.Create(patchPath)
		check(b, err)
		defer out.Close()
		check(b, encode.Diff(out, open(b, newPath), base))
		b.ReportMetric(float64(open(b, patchPath).Size())/1e6, "patch-MB")
	})
	measure(b, "apply", func(b *testing.B) {
		content, err := patch.NewReader(open(b, patchPath), base)
		check(b, err)
		defer content.Close()
		size, err := io.Copy(io.Discard, content)
		check(b, err)
		if size != open(b, newPath).Size() {
			b.Fatalf("the patch gave %d bytes", size)
		}
	})
}

// measure also reports the most memory that the process held during the work.
func measure(b *testing.B, name string, work func(*testing.B)) {
	b.Run(name, func(b *testing.B) {
		debug.FreeOSMemory()
		// This resets the high-water mark.
		check(b, os.WriteFile("/proc/self/clear_refs", []byte("5"), 0))
		for b.Loop() {
			work(b)
		}
		status, err := os.ReadFile("/proc/self/status")
		check(b, err)
		kilobytes, err := strconv.ParseFloat(string(regexp.MustCompile(`VmHWM:\s*(\d+)`).FindSubmatch(status)[1]), 64)
		check(b, err)
		b.ReportMetric(kilobytes*1024/1e6, "peak-MB")
	})
}

func check(b *testing.B, err error) {
	b.Helper()
	if err != nil {
		b.Fatal(err)
	}
}

func write(b *testing.B, path string, data []byte) string {
	check(b, os.WriteFile(path, data, 0o644))
	return path
}

func open(b *testing.B, path string) *io.SectionReader {
	file, err := os.Open(path)
	check(b, err)
	b.Cleanup(func() { file.Close() })
	info, err := file.Stat()
	check(b, err)
	return io.NewSectionReader(file, 0, info.Size())
}
