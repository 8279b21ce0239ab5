package cmake

import (
	"os"
	"path/filepath"
	"strings"

	"github.com/ggmlpack/ggmlpack/internal/base/fsutil"
	"github.com/ggmlpack/ggmlpack/internal/build/cache"
	"github.com/ggmlpack/ggmlpack/matrix"
)

// Inputs gives the tree its folder in the cache, and lists all that decides its output apart from the source.
// Nothing of ggmlpack's own version is among them, so a part is compiled again only when its tools or commands change.
func (t *Tree) Inputs(cacheDir string) cache.Inputs {
	t.cache = cacheDir
	t.chooseFolder()
	inputs := cache.Inputs{"tools": t.Compiler.Identity, "sdk": t.SDK.Identity, "hook": t.keyText(t.hook())}
	for name, value := range t.variables() {
		inputs["option "+name] = t.keyText(value)
	}
	for name, value := range t.Options {
		// An option may name a file that no source tree or lock holds, such as a toolchain file.
		for word := range strings.SplitSeq(value, ";") {
			if info, err := os.Stat(
				word,
			); err == nil && info.Mode().IsRegular() && filepath.IsAbs(word) && value != t.Module.Options[name] &&
				value != t.Compiler.Options[name] {
				sum, _, _ := fsutil.HashFile(word)
				inputs["file in "+name] += sum
			}
		}
	}
	if t.Core != nil && t.Naming.prefix != "" {
		inputs["core's name"] = t.library("ggml-base")
	}
	// A module ships OpenMP's library only if the core does not.
	if own := t.config.CMakeOptions(t.Platform, matrix.CPU)["GGML_OPENMP"]; t.Core != nil && own != "" &&
		own != t.Options["GGML_OPENMP"] {
		inputs["core's OpenMP"] = own
	}
	for name, value := range t.env() {
		inputs["variable "+name] = t.keyText(value)
	}
	if stub := t.Module.Stub; stub != nil {
		inputs["stub"] = t.keyText(strings.Join(t.stubCommand(), " ") + " " + stub.Header + " " + stub.Pattern)
	}
	if t.Module.SplitCUDA != nil {
		inputs["CUDA"] = t.cudaMethod()
	}
	return inputs
}
