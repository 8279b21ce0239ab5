package toolchains

import (
	"errors"
	"fmt"
	"regexp"
	"slices"

	"github.com/ggmlpack/ggmlpack/internal/base"
	"github.com/ggmlpack/ggmlpack/matrix"
)

// gccBanner finds the release in "cc (Ubuntu 13.3.0-6ubuntu2) 13.3.0".
// clang and icx introduce themselves in other words.
var gccBanner = regexp.MustCompile(`^\S+ \(.*\) (\d+)\.\d+`)

// firstGCC is the first release of gcc that takes ggml's flag for a CPU feature.
var firstGCC = map[string]string{
	"avx512bf16": "10",
	"i8mm":       "10",
	"sve2":       "10",
	"avxvnni":    "11",
	"amx-int8":   "11",
	"sme":        "14",
}

// Lacks says why this compiler cannot build a CPU level, or returns nil.
func (c *Compiler) Lacks(name string) error {
	if c.ABI == ABIMSVC &&
		slices.Contains([]string{"ivybridge", "piledriver", "cooperlake", "zen4", "sapphirerapids"}, name) {
		return errors.New("ggml does not define this level under MSVC")
	}
	gcc := gccBanner.FindStringSubmatch(c.banner)
	levels := matrix.Levels(c.Platform)
	i := slices.IndexFunc(levels, func(level matrix.Level) bool { return level.Name == name })
	if gcc == nil || i < 0 {
		return nil
	}
	// The newest features come last, and the remedy must cover them.
	for _, feature := range slices.Backward(levels[i].Features) {
		if first := firstGCC[feature]; first != "" && base.CompareVersions(gcc[1], first) < 0 {
			return fmt.Errorf("gcc %s cannot compile for %s; set CC to gcc %s or later", gcc[1], feature, first)
		}
	}
	return nil
}
