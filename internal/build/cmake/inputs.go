package cmake

import (
	"os"
	"path/filepath"
	"strings"

	"github.com/ggmlpack/ggmlpack/internal/base/fsutil"
	"github.com/ggmlpack/ggmlpack/internal/build/cache"
	"github.com/ggmlpack/ggmlpack/internal/build/launch/gitfacts"
	"github.com/ggmlpack/ggmlpack/matrix"
)

// makeInputs lists all that decides the tree's output apart from the source and the launchers.
// Nothing of ggmlpack's own version is among them, so a part is compiled again only when its tools or commands change.
func (d *draft) makeInputs() cache.Inputs {
	inputs := cache.Inputs{"tools": d.Compiler.Identity, "sdk": d.sdkIdentity(), "hook": d.keyText(d.hook)}
	for name, value := range d.variables {
		inputs["option "+name] = d.keyText(value)
	}
	for name, value := range d.env {
		inputs["variable "+name] = d.keyText(value)
	}
	for name, value := range d.Options {
		// A user's option may name a file that no source tree or lock holds, such as a toolchain file.
		if value == d.Module.Options[name] || value == d.Compiler.Options[name] {
			continue
		}
		for _, file := range filesIn(value) {
			sum, _, _ := fsutil.HashFile(file)
			inputs["file in "+name] += sum
		}
	}
	if d.LinksCore && d.Naming.prefix != "" {
		inputs["core's name"] = d.Library("ggml-base")
	}
	// A module ships OpenMP's library only if the core does not.
	coreOpenMP := d.Config.CMakeOptions(d.Platform, matrix.CPU)["GGML_OPENMP"]
	if d.LinksCore && coreOpenMP != "" && coreOpenMP != d.Options["GGML_OPENMP"] {
		inputs["core's OpenMP"] = coreOpenMP
	}
	if d.stub != nil {
		inputs["stub"] = d.keyText(strings.Join(d.stub.command(), " ") + " " + d.stub.Header + " " + d.stub.Pattern)
	}
	return inputs
}

// sdkIdentity tells apart the machine's own SDKs. A locked one shows in its folder's name.
func (d *draft) sdkIdentity() string { return d.SDK.Identity + d.Headers.Identity }

// filesIn returns the entries of a CMake list that are absolute paths of files.
func filesIn(list string) []string {
	var files []string
	for word := range strings.SplitSeq(list, ";") {
		if info, err := os.Stat(word); err == nil && info.Mode().IsRegular() && filepath.IsAbs(word) {
			files = append(files, word)
		}
	}
	return files
}

// keyText spells a setting as a part's key holds it.
func (d *draft) keyText(text string) string {
	text = d.Portable(text)
	for spec := &d.Spec; spec != nil; spec = spec.Generator {
		text = strings.ReplaceAll(text, filepath.Base(string(spec.Folder)), filepath.Base(string(spec.keyedFolder)))
	}
	return text
}

// hiddenInputs are all that decides an object and that its command does not show.
func (d *draft) hiddenInputs() cache.Inputs {
	inputs := cache.Inputs{"tools": d.Compiler.Identity, "sdk": d.sdkIdentity()}
	for name, value := range d.env {
		// A project's commit reaches an object only through a command or a generated file.
		if name != gitfacts.Variable {
			// CC has quotes only where the cache's path has a space.
			inputs["variable "+name] = strings.ReplaceAll(d.Portable(value), `"`, "")
		}
	}
	return inputs
}
