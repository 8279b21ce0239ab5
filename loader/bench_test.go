package loader_test

import (
	"context"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/ggmlpack/ggmlpack/host"
	"github.com/ggmlpack/ggmlpack/internal/native/dl"
	"github.com/ggmlpack/ggmlpack/internal/testkit"
	"github.com/ggmlpack/ggmlpack/loader"
	"github.com/ggmlpack/ggmlpack/matrix"
)

const (
	releaseVariable = "GGMLPACK_TEST_RELEASE"
	timingVariable  = "LOADER_TEST_TIMING"
	coreVariable    = "LOADER_TEST_CORE"
)

// BenchmarkWarmOpenCPU compares Open with ggml's own loader over the levels of the release in GGMLPACK_TEST_RELEASE.
func BenchmarkWarmOpenCPU(b *testing.B) {
	from := benchRelease(b)
	compareStarts(b, from, "cpu", installAll(b, from, matrix.CPU))
}

// BenchmarkWarmOpenGPU compares Open with ggml's own loader, once over the whole release and once over a folder that
// holds only the backend that Open chooses.
func BenchmarkWarmOpenGPU(b *testing.B) {
	from := benchRelease(b)
	source, err := loader.Locate(from)
	must(b, err)
	choice, err := loader.Pick(b.Context(), source, loader.AllowSoftware())
	must(b, err)
	best := choice.Chosen[0]
	testkit.Only(b, best != matrix.CPU, "no GPU backend of the release is usable here")
	mode := "auto"
	if choice.Cards[0].Type == host.Software {
		mode = string(best)
		b.Setenv("GGML_VK_VISIBLE_DEVICES", "0")
	}
	b.Run("stock-has-all-backends", func(b *testing.B) { compareStarts(b, from, mode, installAll(b, from)) })
	b.Run("stock-has-only-"+string(best), func(b *testing.B) { compareStarts(b, from, mode, installAll(b, from, best)) })
}

func benchRelease(b *testing.B) string {
	from := os.Getenv(releaseVariable)
	testkit.Only(b, from != "", releaseVariable+" names no release")
	b.Setenv("GGMLPACK_CACHE", b.TempDir())
	return from
}

func installAll(t testing.TB, from string, backends ...matrix.Backend) string {
	t.Helper()
	source, err := loader.Locate(from)
	must(t, err)
	dir := filepath.Join(t.TempDir(), "all")
	_, err = loader.InstallAll(t.Context(), source, dir, host.Platform(), loader.Only(backends...))
	must(t, err)
	return dir
}

// compareStarts starts a new process for each measurement, the kinds in turn, and reports the medians.
// The chooser is one of them if the release has it.
func compareStarts(b *testing.B, from, backend, installed string) {
	self, err := os.Executable()
	must(b, err)
	// ggml's own search runs in a folder that is not the chooser's.
	whole := installAll(b, from)
	hasChooser := os.Remove(filepath.Join(installed, "ggmlpack-chooser")) == nil
	once := func(mode, dir string) (milliseconds float64, devices string) {
		cmd := exec.CommandContext(b.Context(), self, dir)
		cmd.Env = append(os.Environ(), timingVariable+"="+mode, coreVariable+"="+whole, "GGMLPACK_BACKEND="+backend)
		taken, devices, _ := strings.Cut(strings.TrimSpace(testkit.Exec(b, cmd).Want(b, 0).Stdout), " ")
		milliseconds, err := strconv.ParseFloat(taken, 64)
		must(b, err)
		return milliseconds, devices
	}
	cold, ours := once(backend, from)
	_, theirs := once("load_all", installed)
	b.Logf("the first Open took %.0f ms and gave %s; stock ggml has %s devices", cold, ours, theirs)
	if hasChooser {
		once("load_all", whole)
	}
	var open, stock, chooser []float64
	for b.Loop() {
		taken, _ := once(backend, from)
		open = append(open, taken)
		taken, _ = once("load_all", installed)
		stock = append(stock, taken)
		if hasChooser {
			taken, _ = once("load_all", whole)
			chooser = append(chooser, taken)
		}
	}
	median := func(times []float64) float64 { return slices.Sorted(slices.Values(times))[len(times)/2] }
	b.ReportMetric(0, "ns/op")
	b.ReportMetric(median(open), "open-ms")
	b.ReportMetric(median(stock), "stock-ms")
	b.ReportMetric(median(open)/median(stock), "open/stock")
	if hasChooser {
		b.ReportMetric(median(chooser), "chooser-ms")
		b.ReportMetric(median(chooser)/median(stock), "chooser/stock")
	}
}

// timeOneStart is the whole life of a measured process. Every kind includes loading the core.
func timeOneStart(mode, dir string) {
	check := func(err error) {
		if err != nil {
			fmt.Fprintln(os.Stderr, err)
			os.Exit(1)
		}
	}
	var devices any
	cores, _ := filepath.Glob(filepath.Join(os.Getenv(coreVariable), "libggml.so.*"))
	start := time.Now()
	if mode == "load_all" {
		library, err := dl.Open(cores[0])
		check(err)
		library.Func("ggml_backend_load_all_from_path").WithText(dir)
		devices = library.Func("ggml_backend_dev_count").Call()
	} else {
		rt, err := loader.Open(context.Background(), dir, loader.Only(matrix.Backend(mode)))
		check(err)
		devices = rt.Devices()
	}
	fmt.Println(time.Since(start).Seconds()*1e3, devices)
	os.Exit(0)
}
