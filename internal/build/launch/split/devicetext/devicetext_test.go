package devicetext_test

import (
	"os/exec"
	"testing"

	"github.com/ggmlpack/ggmlpack/internal/build/launch/split/devicetext"
	"github.com/ggmlpack/ggmlpack/internal/testkit"
)

const toolkit = `#define __device__ __attribute__((device))
#define __global__ __attribute__((global))
#ifdef _WIN32
typedef long long int64_t;
#define INT64_MAX 0x7fffffffffffffffLL
#else
typedef long int64_t;
#define INT64_MAX 0x7fffffffffffffffL
#endif
`

func compare(t *testing.T, source string, llp64 bool) error {
	dir := testkit.Write(t, t.TempDir(),
		map[string]string{"system/toolkit.h": toolkit, "a.cu": "#include <toolkit.h>\n" + source})
	preprocess := func(definition string) []byte {
		cmd := exec.CommandContext(t.Context(), testkit.Need(t, "g++"), "-E", "-x", "c++", "-nostdinc",
			"-isystem", "system", definition, "a.cu")
		cmd.Dir = dir
		text, err := cmd.Output()
		if err != nil {
			t.Fatal(err)
		}
		return text
	}
	return devicetext.Compare(preprocess("-DLINUX"), preprocess("-D_WIN32"), "system/", llp64)
}

const width = "#ifdef _WIN32\n#define WIDTH 4\n#else\n#define WIDTH 8\n#endif\n"

func TestDifferencesAreFound(t *testing.T) {
	for name, c := range map[string]struct{ source, says string }{
		"branch":   {"__global__ void k(int * x) {\n#ifdef _WIN32\n*x = 1;\n#endif\n}", "k at a.cu:2 depends on the platform"},
		"only":     {"#ifdef _WIN32\nnamespace n { __global__ void k() {} }\n#endif", "k at a.cu:3"},
		"macro":    {width + "template <int N = 2> static __device__ int f() { return WIDTH; }", "f at a.cu:7"},
		"constant": {width + "constexpr int w = WIDTH;\nconstexpr int twice() { return 2*w; }\n__device__ int f() { return twice(); }", "w at a.cu:7"},
		"enum":     {width + "enum e : int { A, B = WIDTH };\n__device__ int f() { return B; }", "e at a.cu:7"},
		"struct":   {width + "typedef struct { char c[WIDTH]; } block;\nextern \"C\" { __global__ void k(block b) {} }", "block at a.cu:7"},
		"table":    {width + "__device__ int table[2] = {1, WIDTH};", "table at a.cu:7"},
		"packing":  {"#ifdef _WIN32\n#pragma pack(1)\n#endif\nstruct s { char c; int i; };\n__global__ void k(s x) {}", "s at a.cu:5"},
		"long":     {"void host() {}\n__global__ void k(int * x) {\nunsigned long n = *x;\n}", "k uses long at a.cu:4"},
		"alias":    {"using index = long;\n__global__ void k(index i) {}", "index uses long at a.cu:2"},
		"shift":    {"__device__ int64_t bit(int n) { return 1UL << n; }", "bit uses 1UL at a.cu:2"},
	} {
		t.Run(name, func(t *testing.T) { testkit.WantError(t, compare(t, c.source, true), c.says) })
	}
}

func TestHostCodeMayDiffer(t *testing.T) {
	source := width + `
		struct meminfo { long free; };
		static int host(meminfo m = {}) { long n = WIDTH; return n + '}'; }
		void report(char text[WIDTH]);
		namespace n {
		template <typename T> __global__ void k(T * x, unsigned long long n) { if (n < INT64_MAX) report("long {"); x[0] = 1ULL << 40; }
		}
		int after() { return WIDTH; }`
	if err := compare(t, source, true); err != nil {
		t.Error(err)
	}
	if err := compare(t, "__global__ void k(long n) {}", false); err != nil {
		t.Errorf("between two Linux platforms: %v", err)
	}
}
