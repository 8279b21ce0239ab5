package objects

import (
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"github.com/ggmlpack/ggmlpack/internal/base/fsutil"
)

// shaderStep describes a run of ggml's shader generator, which has glslc compile each variant of one shader.
func shaderStep(st step) (step, bool) {
	st.source = st.value("--source")
	st.output = st.value("--target-cpp")
	st.depfile = st.output + ".d"
	st.flags = []string{"-MD", "-MF", st.depfile, "-o", st.output, "-x", "c", "-c", st.source}
	// The generator is built in the tree, so its path says nothing of it.
	generator, _, err := fsutil.HashFile(st.tool[0])
	st.hidden = generator
	return st, err == nil && st.source != "" && st.output != ""
}

var includeLine = regexp.MustCompile(`(?m)^\s*#\s*include\s*["<]([^">]+)[">]`)

// shaderIncludes returns a shader and all that any of its variants could include.
// The generator lists those of the first only.
func shaderIncludes(shader string) []string {
	files := []string{shader}
	for i := 0; i < len(files); i++ {
		text, _ := os.ReadFile(files[i])
		for _, match := range includeLine.FindAllSubmatch(text, -1) {
			included := filepath.Join(filepath.Dir(files[i]), string(match[1]))
			if _, err := os.Stat(included); err == nil && !slices.Contains(files, included) {
				files = append(files, included)
			}
		}
	}
	return files
}

// Depfile returns the rule, in Make's notation, that tells Ninja and ccache which files an output was made from.
func Depfile(output string, files []string) []byte {
	escape := strings.NewReplacer(" ", `\ `, "#", `\#`, "$", "$$").Replace
	words := []string{escape(output) + ":"}
	for _, file := range files {
		words = append(words, escape(file))
	}
	return []byte(strings.Join(words, " ") + "\n")
}
