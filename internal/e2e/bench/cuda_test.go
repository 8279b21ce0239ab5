//go:build linux && amd64

package bench

import (
	"cmp"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/ggmlpack/ggmlpack/internal/testkit"
	"github.com/ggmlpack/ggmlpack/internal/testkit/testlibs"
	"github.com/ggmlpack/ggmlpack/internal/toolchains"
	"github.com/ggmlpack/ggmlpack/matrix"
	"github.com/ggmlpack/ggmlpack/recipes"
	"github.com/ggmlpack/ggmlpack/recipes/cuda"
)

// everyTenth is CMake code that draws the sample. The files' names start with their kind, so each kind gets its share.
const everyTenth = `list(SORT GGML_SOURCES_CUDA)
    list(FILTER GGML_SOURCES_CUDA EXCLUDE REGEX "/(entry|ggml-cuda).cu")
    list(LENGTH GGML_SOURCES_CUDA count)
    math(EXPR last "${count} - 1")
    foreach(index RANGE 0 ${last} 10)
        list(GET GGML_SOURCES_CUDA ${index} file)
        list(APPEND sample ${file})
    endforeach()
    `

// BenchmarkSplitCUDA builds a tenth of the module's files for the default targets and three platforms, and compares the
// time and the kernels with plain nvcc's. GGMLPACK_TEST_KERNELS, such as "acc.cu norm.cu", names other files.
func BenchmarkSplitCUDA(b *testing.B) {
	testkit.Full(b)
	const linux, others = "linux-x64/cuda13/x64", "linux-arm64/cuda13/armv8.0_1,win-x64/cuda13/x64"
	compiler, module := plainCUDA(b)
	tree := ggmlTree(b)
	sample := cmp.Or(os.Getenv("GGMLPACK_TEST_KERNELS"), "${sample}")
	// Arm's defaults add three targets, which a peer would have to compile too.
	targets := strings.ReplaceAll(module.Options["CMAKE_CUDA_ARCHITECTURES"], ";", ", ")
	for b.Loop() {
		cache := testkit.ColdCache(b)
		checkout := testkit.Write(b, b.TempDir(),
			map[string]string{"ggmlpack.yaml": "source: source\ngpu-targets: {cuda13: [" + targets + "]}\n"})
		source := filepath.Join(checkout, "source")
		check(b, tree.Mirror(source))
		folder := filepath.Join(tree.GGMLDir, "src", "ggml-cuda")
		list := filepath.Join(folder, "CMakeLists.txt")
		whole := string(testlibs.Read(b, filepath.Join(source, list)))
		cutDownTo := func(files string) {
			const call = "ggml_add_backend_library("
			testkit.Write(b, source, map[string]string{
				list: strings.Replace(whole, call, everyTenth+strings.Replace(someKernels, "%s", files, 1)+call, 1),
			})
		}

		// The cores and the runtimes cost the same for a sample as for the whole, so both sides build them beforehand.
		cutDownTo("")
		testkit.Write(b, source, map[string]string{filepath.Join(folder, "entry.cu"): cudaEntry})
		plain := plainBuild(b, compiler, source, module)
		measure(b, buildCommand(b, checkout, cache, linux+","+others, "--out", b.TempDir()))
		measure(b, plain...)

		cutDownTo(sample)
		first := measure(b, buildCommand(b, checkout, cache, linux))
		ninja := exec.CommandContext(b.Context(), plain[1].Path, plain[1].Args[1:]...)
		ninja.Env = plain[1].Env
		peer := measure(b, ninja)
		b.Logf("seconds: plain %+.0f, linux-x64 %+.0f", peer, first)
		b.ReportMetric(first.cpu/peer.cpu, "one/plain-cpu")

		installed := filepath.Join(b.TempDir(), "installed")
		testkit.Ggmlpack(b, "install", filepath.Join(checkout, "dist"), installed, "--platform", "linux-x64").Want(b, 0)
		plainFolder := ninja.Args[slices.Index(ninja.Args, "-C")+1]
		compareKernels(b, filepath.Join(installed, cudaModule), filepath.Join(plainFolder, "bin", cudaModule))

		further := measure(b, buildCommand(b, checkout, cache, others))
		b.Logf("seconds: two more platforms %+.0f", further)
		b.ReportMetric((first.cpu+further.cpu)/(3*peer.cpu), "three/plain-cpu")
	}
}

const cudaModule = "libggml-cuda.so"

// plainCUDA installs the tools, and returns the options that build the module alone for the default targets.
func plainCUDA(b *testing.B) (*toolchains.Compiler, recipes.Module) {
	b.Helper()
	recipe := cuda.Recipe{Major: 13}
	compiler := lockedTools(b, recipe, matrix.LinuxX64)
	lock, lockErr := toolchains.LoadLock("")
	needs, needsErr := recipe.Needs(matrix.LinuxX64)
	check(b, lockErr, needsErr)
	sdk, err := lock.SDK(userCache(b), needs.SDK)
	check(b, err)
	target := recipes.Target{Platform: matrix.LinuxX64, Locked: true, SDK: sdk.Dirs, CXX: compiler.CXX[0]}
	module, err := recipe.Module(target)
	check(b, err)
	module.Options["GGML_CPU"] = "OFF"
	return compiler, module
}
