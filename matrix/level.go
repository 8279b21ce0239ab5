package matrix

import (
	"cmp"
	"slices"
	"strings"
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
func Levels(p Platform) []Level {
	table := linuxArmLevels
	switch {
	case p.Arch() == "amd64":
		table = x86Levels
	case p.OS() == "darwin":
		table = appleLevels
	case p.OS() == "android":
		table = androidLevels
	case p.OS() == "windows":
		table = windowsArmLevels
	}
	levels := make([]Level, len(table))
	for i, row := range table {
		levels[i] = Level{Name: row.name, Features: strings.Fields(row.features), Rank: 1}
		for _, feature := range levels[i].Features {
			levels[i].Rank += featureScores[feature]
		}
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

type levelRow struct{ name, features string }

const (
	haswell  = "sse4.2 avx f16c fma avx2 bmi2"
	skylakeX = haswell + " avx512f avx512cd avx512vl avx512dq avx512bw"
)

var (
	x86Levels = []levelRow{
		{"x64", ""},
		{"sse42", "sse4.2"},
		{"sandybridge", "sse4.2 avx"},
		{"ivybridge", "sse4.2 avx f16c"},
		{"piledriver", "sse4.2 avx f16c fma"},
		{"haswell", haswell},
		{"alderlake", haswell + " avxvnni"},
		{"skylakex", skylakeX},
		{"cannonlake", skylakeX + " avx512vbmi"},
		{"cascadelake", skylakeX + " avx512vnni"},
		{"icelake", skylakeX + " avx512vbmi avx512vnni"},
		{"cooperlake", skylakeX + " avx512vnni avx512bf16"},
		{"zen4", skylakeX + " avx512vbmi avx512vnni avx512bf16"},
		{"sapphirerapids", skylakeX + " avx512vbmi avx512vnni avx512bf16 amx-tile amx-int8"},
	}
	linuxArmLevels = []levelRow{
		{"armv8.0_1", ""},
		{"armv8.2_1", "dotprod"},
		{"armv8.2_2", "dotprod fp16"},
		{"armv8.2_3", "dotprod fp16 sve"},
		{"armv8.6_1", "dotprod fp16 sve i8mm"},
		{"armv8.6_2", "dotprod fp16 sve i8mm sve2"},
		{"armv9.2_1", "dotprod fp16 sve i8mm sme"},
		{"armv9.2_2", "dotprod fp16 sve i8mm sve2 sme"},
	}
	androidLevels = []levelRow{
		{"android_armv8.0_1", ""},
		{"android_armv8.2_1", "dotprod"},
		{"android_armv8.2_2", "dotprod fp16"},
		{"android_armv8.6_1", "dotprod fp16 i8mm"},
		{"android_armv9.0_1", "dotprod fp16 i8mm sve2"},
		{"android_armv9.2_1", "dotprod fp16 i8mm sve sme"},
		{"android_armv9.2_2", "dotprod fp16 i8mm sve sve2 sme"},
	}
	appleLevels = []levelRow{
		{"apple_m1", "dotprod"},
		{"apple_m2_m3", "dotprod i8mm"},
		{"apple_m4", "dotprod i8mm sme"},
	}
	// ggml defines no level for Windows on Arm. Every Snapdragon from the 850 on has these features.
	windowsArmLevels = []levelRow{{"win_armv8.2", "dotprod fp16"}}
)

// featureScores repeats the weights of ggml's score functions, so that both loaders agree.
var featureScores = map[string]int{
	"fma": 1, "f16c": 1 << 1, "sse4.2": 1 << 2, "bmi2": 1 << 3, "avx": 1 << 4, "avx2": 1 << 5, "avxvnni": 1 << 6,
	"avx512f": 1 << 7, "avx512vbmi": 1 << 8, "avx512bf16": 1 << 9, "avx512vnni": 1 << 10, "amx-int8": 1 << 11,
	"dotprod": 1 << 1, "fp16": 1 << 2, "sve": 1 << 3, "i8mm": 1 << 4, "sve2": 1 << 5, "sme": 1 << 6,
}

var levelWords = map[string]string{
	"noavx": "x64", "sse2": "x64", "x86-64": "x64", "x86_64": "x64", "amd64": "x64", "sse4.2": "sse42", "nehalem": "sse42",
	"avx": "sandybridge", "avx2": "haswell", "avx512": "skylakex", "avx-512": "skylakex", "skylake-avx512": "skylakex",
	"avxvnni": "alderlake", "znver4": "zen4", "amx": "sapphirerapids",
}

func canonicalLevel(name string) string {
	name = strings.ToLower(strings.TrimSpace(name))
	return cmp.Or(levelWords[name], name)
}
