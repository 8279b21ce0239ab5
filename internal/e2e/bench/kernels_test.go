//go:build linux && amd64

package bench

import (
	"bytes"
	_ "embed"
	"fmt"
	"math"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"slices"
	"strconv"
	"testing"

	"github.com/ggmlpack/ggmlpack/internal/base/fsutil"
	"github.com/ggmlpack/ggmlpack/internal/testkit"
)

//go:embed testdata/products.c
var productsSource string

// BenchmarkKernelsCPU times the level that the loader picks, from the release in GGMLPACK_TEST_RELEASE or a new one.
func BenchmarkKernelsCPU(b *testing.B) {
	testkit.Full(b)
	release := os.Getenv("GGMLPACK_TEST_RELEASE")
	if release == "" {
		release = testkit.Release(b, "host")
	}
	cores := runtime.GOMAXPROCS(0)
	compare(b, "CPU", installed(b, release, "cpu"), nativeBuild(b, "GGML_LLAMAFILE=ON"), 32, []int{1, cores, 2 * cores})
}

// BenchmarkKernelsCUDA builds both sides with the machine's CUDA 13, less flash attention, which no product uses.
func BenchmarkKernelsCUDA(b *testing.B) {
	testkit.Full(b)
	_, noNVCC := exec.LookPath("nvcc")
	testkit.Only(b, noNVCC == nil, "needs an NVIDIA GPU, and CUDA 13's nvcc on PATH")
	checkout := testkit.Write(b, b.TempDir(), map[string]string{
		"ggmlpack.yaml": "gpu-targets: {cuda13: native}\noverrides: [{cells: '*/cuda13', cmake: {GGML_CUDA_FA: OFF}}]\n",
	})
	measure(b,
		buildCommand(b, checkout, userCache(b), "host/cuda13/x64", "--toolchain", "system", "--source", ggmlTree(b).Dir))
	ours := installed(b, filepath.Join(checkout, "dist"), "cuda13")
	compare(b, "CUDA0", ours, nativeBuild(b, "GGML_CPU=OFF GGML_CUDA=ON GGML_CUDA_GRAPHS=ON GGML_CUDA_FA=OFF"),
		512, []int{1})
}

func installed(b *testing.B, release, backend string) string {
	b.Helper()
	dir := filepath.Join(b.TempDir(), "bundle")
	b.Log(testkit.Ggmlpack(b, "install", release, dir, "--backend", backend).Want(b, 0).Stdout)
	return dir
}

// nativeBuild builds ggml as its README says, with the machine's gcc, and returns the libraries' folder.
func nativeBuild(b *testing.B, variables string) string {
	b.Helper()
	ggml := ggmlTree(b)
	dir := filepath.Join(userCache(b), "test", "native-"+fsutil.HashBytes([]byte(ggml.Dir + variables))[:12])
	configure := append(
		options(
			"CMAKE_BUILD_TYPE=Release BUILD_SHARED_LIBS=ON GGML_NATIVE=ON GGML_BUILD_TESTS=OFF GGML_BUILD_EXAMPLES=OFF "+variables,
		),
		"-DCMAKE_LIBRARY_OUTPUT_DIRECTORY="+filepath.Join(dir, "lib"),
		"-S",
		ggml.Dir,
		"-B",
		dir,
		"-G",
		"Ninja",
	)
	measure(b, exec.CommandContext(b.Context(), testkit.Need(b, "cmake"), configure...),
		exec.CommandContext(b.Context(), testkit.Need(b, "ninja"), "-C", dir))
	return filepath.Join(dir, "lib")
}

// startTimer runs products.c on the ggml in dir, and returns a function that asks it for one time.
func startTimer(b *testing.B, dir, device string) func(request string) float64 {
	b.Helper()
	program := testkit.Compile(b, "gcc", filepath.Join(b.TempDir(), "products"), productsSource,
		"-O2", "-I"+filepath.Join(ggmlTree(b).Dir, "include"), "-L"+dir, "-Wl,-rpath,"+dir, "-lggml", "-lggml-base")
	cmd := exec.CommandContext(b.Context(), program, dir, device)
	var log bytes.Buffer
	cmd.Stderr = &log
	input, inputErr := cmd.StdinPipe()
	output, outputErr := cmd.StdoutPipe()
	check(b, inputErr, outputErr, cmd.Start())
	b.Cleanup(func() { _ = cmd.Wait() })
	return func(request string) (nanoseconds float64) {
		fmt.Fprintln(input, request)
		if _, err := fmt.Fscanln(output, &nanoseconds); err != nil {
			b.Fatalf("%s in %s: %v\n%s", request, dir, cmd.Wait(), &log)
		}
		return nanoseconds
	}
}

// compare reports our speed over the native build's, for each case and over all of them.
func compare(b *testing.B, device, ourDir, nativeDir string, batch int, threadCounts []int) {
	b.Helper()
	ours := startTimer(b, ourDir, device)
	native := startTimer(b, nativeDir, device)
	shapes := [][2]string{{"token", "4096 1 1"}, {"batch", "4096 " + strconv.Itoa(batch) + " 1"}, {"small", "256 1 16"}}
	var ratios []float64
	for _, weights := range []string{"f16", "q4_0", "q4_K", "q8_0"} {
		for _, shape := range shapes {
			for _, threads := range threadCounts {
				b.Run(fmt.Sprintf("%s/%s/threads=%d", weights, shape[0], threads), func(b *testing.B) {
					ratios = append(ratios, medianRatio(b, ours, native, fmt.Sprint(weights, " ", shape[1], " ", threads)))
					b.ReportMetric(ratios[len(ratios)-1], "ours/native-speed")
				})
			}
		}
	}
	b.Run("all", func(b *testing.B) {
		mean := 1.0
		for _, ratio := range ratios {
			mean *= math.Pow(ratio, 1/float64(len(ratios)))
		}
		b.ReportMetric(mean, "geometric-mean")
	})
}

// medianRatio takes turns, so that a change of clock speed or load meets both sides.
func medianRatio(b *testing.B, ours, native func(string) float64, request string) float64 {
	b.Helper()
	const rounds = 7
	var ratios []float64
	for b.Loop() {
		for range rounds {
			first := ours(request)
			between := native(request) * native(request)
			last := ours(request)
			ratios = append(ratios, math.Sqrt(between/(first*last)))
		}
	}
	slices.Sort(ratios)
	return ratios[len(ratios)/2]
}
