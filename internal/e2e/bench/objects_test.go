//go:build linux && amd64

package bench

import (
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/ggmlpack/ggmlpack/internal/testkit"
	"github.com/ggmlpack/ggmlpack/matrix"
	"github.com/ggmlpack/ggmlpack/recipes/cuda"
)

// someKernels makes the CUDA module of these files alone. The linker drops their callers, which need the other files.
// MinGW's linker reports those callers even so.
const someKernels = `set(GGML_SOURCES_CUDA entry.cu %s)
    add_compile_options(-Xcompiler=-fvisibility=hidden,-ffunction-sections)
    add_link_options(LINKER:--gc-sections)
    if(WIN32)
        add_link_options(LINKER:--noinhibit-exec)
    endif()
    `

const cudaEntry = `#include <cublas_v2.h>
#ifdef _WIN32
#define EXPORTED __declspec(dllexport)
#else
#define EXPORTED __attribute__((visibility("default")))
#endif
extern "C" EXPORTED void * ggml_backend_init(void) { cublasCreate(nullptr); return nullptr; }
`

// BenchmarkDaysChange builds cpu and CUDA cold, and then on new machines after a day's edits and after one to a kernel.
// GGMLPACK_TEST_SOURCE may be a project that carries ggml. GGMLPACK_TEST_KERNELS, such as "acc.cu norm.cu", cuts the module down.
func BenchmarkDaysChange(b *testing.B) {
	testkit.Full(b)
	lockedTools(b, cuda.Recipe{Major: 13}, matrix.LinuxX64)
	tree := ggmlTree(b)
	kernels := os.Getenv("GGMLPACK_TEST_KERNELS")
	for b.Loop() {
		checkout := b.TempDir()
		remote := remoteCache(b)
		check(b, tree.Mirror(filepath.Join(checkout, "source")))
		edit := func(name, pattern, replacement string) {
			name = filepath.Join("source", strings.Replace(name, "GGML", tree.GGMLDir, 1))
			text, err := os.ReadFile(filepath.Join(checkout, name))
			check(b, err)
			testkit.Write(b, checkout,
				map[string]string{name: regexp.MustCompile(pattern).ReplaceAllString(string(text), replacement)})
		}
		if kernels != "" {
			edit("GGML/src/ggml-cuda/CMakeLists.txt", `ggml_add_backend_library\(`,
				strings.Replace(someKernels, "%s", kernels, 1)+"$0")
			testkit.Write(b, checkout,
				map[string]string{filepath.Join("source", tree.GGMLDir, "src/ggml-cuda/entry.cu"): cudaEntry})
		}
		onANewMachine := func(number, flag string) (cost, string) {
			testkit.Write(b, checkout, map[string]string{
				"ggmlpack.yaml": "source: source\ngpu-targets: {cuda13: [90-real]}\ncmake: {LLAMA_USE_PREBUILT_UI: OFF, LLAMA_OPENSSL: OFF, LLAMA_BUILD_NUMBER: " + number + "}\n",
			})
			cmd := buildCommand(b, checkout, testkit.ColdCache(b), "linux-x64/cuda13/haswell", "--explain", "--out",
				b.TempDir(), flag, remote)
			spent, said := measureOne(b, cmd)
			b.Logf("%+.1f\n%s",
				spent, strings.Join(regexp.MustCompile(`.*: (objects|changed): .*`).FindAllString(said, -1), "\n"))
			return spent, said
		}
		cold, _ := onANewMachine("1", "--cache-to")

		edit("tests/CMakeLists.txt", `\z`, "# A comment.\n")
		edit("GGML/include/ggml-metal.h", `\z`, "// A comment.\n")
		edit("GGML/CMakeLists.txt", `set\(GGML_VERSION_PATCH \d+`, "${0}1")
		day, said := onANewMachine("2", "--cache-from")
		if strings.Count(said, " reused, 0 compiled") != 2 {
			b.Errorf("a kernel was compiled:\n%s", said)
		}

		edit("GGML/src/ggml-cuda/acc.cu", `\z`, "__global__ void edited(int * x) { *x = 1; }\n")
		kernel, said := onANewMachine("3", "--cache-from")
		if !regexp.MustCompile(`cuda13: objects: \d+ reused, 1 compiled \(\S+acc.cu\)`).MatchString(said) {
			b.Errorf("more than acc.cu was compiled:\n%s", said)
		}
		b.ReportMetric(day.cpu/cold.cpu, "day/cold-cpu")
		b.ReportMetric(kernel.cpu/cold.cpu, "kernel/cold-cpu")
	}
}
