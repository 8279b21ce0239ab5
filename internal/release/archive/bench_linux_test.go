package archive_test

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"io"
	"os"
	"syscall"
	"testing"

	"github.com/ggmlpack/ggmlpack/internal/release/archive"
)

func cpuTime(b *testing.B, work func() error) float64 {
	var before, after syscall.Rusage
	if err := errors.Join(
		syscall.Getrusage(syscall.RUSAGE_SELF, &before),
		work(),
		syscall.Getrusage(syscall.RUSAGE_SELF, &after),
	); err != nil {
		b.Fatal(err)
	}
	return float64(after.Utime.Nano() + after.Stime.Nano() - before.Utime.Nano() - before.Stime.Nano())
}

// BenchmarkSplicing compares the CPU time of compressing a library once for all archives with that of compressing it for each.
// A vendor runtime goes into two archives, and the core and the CPU levels into eight in a release with CUDA 12, CUDA 13,
// HIP and Vulkan. The library is the file GGMLPACK_BENCH_FILE, by default this program.
func BenchmarkSplicing(b *testing.B) {
	library, err := os.ReadFile(cmp.Or(os.Getenv("GGMLPACK_BENCH_FILE"), os.Args[0]))
	if err != nil {
		b.Fatal(err)
	}
	entry := archive.Entry{Path: "library", Mode: 0o755, Size: int64(len(library))}
	for _, archives := range []int{1, 2, 8} {
		streamed := func() (err error) {
			for range archives {
				out := archive.NewTarGz(io.Discard)
				err = errors.Join(err, out.Add(entry, bytes.NewReader(library)), out.Close())
			}
			return err
		}
		spliced := func() error {
			spool, err := archive.NewSpool(b.TempDir(), "")
			if err != nil {
				return err
			}
			content, err := spool.Add(bytes.NewReader(library), entry.Size)
			for range archives {
				err = errors.Join(err, archive.SpliceTarGz(io.Discard, []archive.Member{{Entry: entry, Content: content}}))
			}
			return errors.Join(err, spool.Close())
		}
		b.Run(fmt.Sprintf("archives=%d", archives), func(b *testing.B) {
			var plain, ours float64
			for b.Loop() {
				plain += cpuTime(b, streamed)
				ours += cpuTime(b, spliced)
			}
			b.ReportMetric(plain/ours, "x-as-fast")
		})
	}
}
