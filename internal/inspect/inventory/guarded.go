package inventory

import (
	"bytes"
	"io"
	"slices"
	"strings"

	"github.com/ggmlpack/ggmlpack/internal/base"
	"github.com/ggmlpack/ggmlpack/internal/inspect/binfile"
	"github.com/ggmlpack/ggmlpack/internal/inspect/isa"
)

// armTests are the functions by which ggml asks for a feature.
var armTests = map[string]string{
	"dotprod": "ggml_cpu_has_dotprod",
	"i8mm":    "ggml_cpu_has_matmul_int8",
	"sve":     "ggml_cpu_has_sve",
	"sme":     "ggml_cpu_has_sme",
}

func guardedFeatures(content io.ReaderAt, file *binfile.File, usage isa.Usage) []string {
	if file.Arch != "arm64" || len(usage) == 0 {
		// ggml asks the system for AMX, and does without if that fails.
		return slices.DeleteFunc(usage.Beyond(nil), func(feature string) bool {
			return !strings.HasPrefix(feature, "amx-") && !isMSVCHelper(file, feature, usage[feature].Count)
		})
	}
	// KleidiAI holds kernels for every CPU, and picks among them.
	kleidi := len(spelled(content, file, "GGML_KLEIDIAI_SME")) > 0
	return slices.DeleteFunc(usage.Beyond(nil), func(feature string) bool {
		test := export(file, armTests[feature])
		if armTests[feature] == "" || test == nil {
			return !kleidi
		}
		// A build that counts on a feature answers 1 for it without looking. Otherwise ggml asks before each use.
		const moveOne, ret = "\x20\x00\x80\x52", "\xc0\x03\x5f\xd6"
		body, _, _ := bytes.Cut(bytesAt(content, file, test.Address), []byte(ret))
		return bytes.Contains(body, []byte(moveOne))
	})
}

// isMSVCHelper reports a trace of vector code in a large file that link.exe or lld-link made.
// Visual C++'s library links in helpers whose callers test the CPU. Code that is compiled for a feature has it far more
// often.
func isMSVCHelper(file *binfile.File, feature string, count int) bool {
	const bytesForEach = 16 << 10
	return file.Format == binfile.PE && base.CompareVersions(file.Linker, "14") >= 0 &&
		slices.Contains([]string{"ssse3", "sse4.1", "sse4.2", "popcnt", "lzcnt", "bmi", "avx", "avx2"}, feature) &&
		slices.ContainsFunc(file.Sections, func(s binfile.Section) bool {
			return s.Code && int64(count)*bytesForEach < s.Size
		})
}

// dropIntelHelpers takes out of usage what only the memcpy and memset of Intel's compiler have. It links in one of
// each for every kind of CPU, often right after ggml's code, and chooses among them at run time.
func dropIntelHelpers(content io.ReaderAt, file *binfile.File, usage isa.Usage) {
	if len(usage) == 0 || len(spelled(content, file, "__INTEL_LIBIRC_DEBUG")) == 0 {
		return
	}
	// A ggml that is compiled for one of these has it many times as often.
	most := map[string]int{"avx512f": 500}
	// A ggml for AVX2 has FMA too, which those functions have no use for.
	if _, hasFMA := usage["fma"]; !hasFMA {
		most = map[string]int{"avx512f": 500, "avx": 2000, "avx2": 500, "bmi2": 100, "lzcnt": 100}
	}
	for feature, count := range most {
		if usage[feature].Count < count {
			delete(usage, feature)
		}
	}
}
