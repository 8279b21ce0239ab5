package matrix

import (
	"cmp"
	"slices"
	"strings"

	"github.com/ggmlpack/ggmlpack/internal/base/platforms"
)

// Level is a CPU feature level under ggml's own name.
type Level struct {
	Name string
	// Features are what the CPU must have, under the compilers' names: "avx2", "avx512vnni", "dotprod".
	Features []string
	// Rank orders levels as ggml's own score does: of those a CPU can run, the highest is best.
	Rank int
}

// Levels lists a platform's CPU levels. The first is the baseline, which every CPU of the platform runs.
// An unknown platform has none; [ParsePlatform] tells it from a known one.
func Levels(p Platform) []Level {
	var levels []Level
	for _, row := range platforms.Of(p).Levels {
		level := Level{Name: row.Name, Features: strings.Fields(row.Features), Rank: 1}
		for _, feature := range level.Features {
			level.Rank += platforms.FeatureScores[feature]
		}
		levels = append(levels, level)
	}
	return levels
}

// ParseLevel accepts the name of any platform's level and its usual spellings, such as "AVX2", and returns ggml's name.
func ParseLevel(name string) (string, error) {
	var known []string
	for _, platform := range Platforms() {
		for _, level := range Levels(platform) {
			if !slices.Contains(known, level.Name) {
				known = append(known, level.Name)
			}
		}
	}
	return parseWord("CPU level", name, canonicalLevel(name), known)
}

var levelWords = map[string]string{
	"noavx":          "x64",
	"sse2":           "x64",
	"x86-64":         "x64",
	"x86_64":         "x64",
	"amd64":          "x64",
	"sse4.2":         "sse42",
	"nehalem":        "sse42",
	"avx":            "sandybridge",
	"avx2":           "haswell",
	"avx512":         "skylakex",
	"avx-512":        "skylakex",
	"skylake-avx512": "skylakex",
	"avxvnni":        "alderlake",
	"znver4":         "zen4",
	"amx":            "sapphirerapids",
}

func canonicalLevel(name string) string {
	name = strings.ToLower(strings.TrimSpace(name))
	return cmp.Or(levelWords[name], name)
}
