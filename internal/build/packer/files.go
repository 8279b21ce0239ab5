package packer

import (
	"path"
	"slices"
	"strings"

	"github.com/ggmlpack/ggmlpack/bundles"
	"github.com/ggmlpack/ggmlpack/internal/build/harvest"
	"github.com/ggmlpack/ggmlpack/internal/build/implib"
	"github.com/ggmlpack/ggmlpack/internal/release"
	"github.com/ggmlpack/ggmlpack/internal/source"
	"github.com/ggmlpack/ggmlpack/matrix"
)

// inputsOf sorts a compiled part's files into those that are loaded, and those that only a linker reads.
func inputsOf(platform matrix.Platform, output *harvest.Output) (own, importLibraries []release.Input) {
	for _, file := range output.Files {
		input := release.Input{
			Path:    file.Path,
			Role:    file.Role,
			Source:  output.Path(file.Path),
			Symbols: output.SymbolsPath(file.Path),
		}
		if file.Role == bundles.RoleDev {
			importLibraries = append(importLibraries, input)
		} else {
			own = append(own, input)
		}
	}
	return Placed(platform, own), importLibraries
}

func indexOf(inputs []release.Input, name string) int {
	return slices.IndexFunc(inputs, func(input release.Input) bool { return input.Path == name })
}

// overlay returns files with each of others in place of the one that has its path, or else added.
func overlay(files, others []release.Input) []release.Input {
	files = slices.Clone(files)
	for _, other := range others {
		if i := indexOf(files, other.Path); i >= 0 {
			files[i] = other
		} else {
			files = append(files, other)
		}
	}
	return files
}

// withMSVCImportLibraries adds NAME.lib for each DLL that has only gcc's libNAME.dll.a, which Microsoft's linker
// misreads.
func withMSVCImportLibraries(dev, binaries []release.Input) ([]release.Input, error) {
	for _, binary := range binaries {
		stem, isDLL := strings.CutSuffix(binary.Path, ".dll")
		if !isDLL || indexOf(dev, "lib"+stem+".dll.a") < 0 {
			continue
		}
		library, err := implib.For(binary.Source, binary.Path)
		if err != nil {
			return nil, err
		}
		dev = append(dev, release.Input{Path: stem + ".lib", Role: bundles.RoleDev, Data: library})
	}
	return dev, nil
}

func licensesOf(tree *source.Tree) []release.Input {
	// A project that carries ggml often keeps one licence for both at its root.
	for _, name := range []string{path.Join(tree.GGMLDir, "LICENSE"), "LICENSE"} {
		if slices.Contains(tree.Files(), name) {
			return []release.Input{harvest.SourceFile(tree, name, "licenses/ggml/", bundles.RoleLicense)}
		}
	}
	return nil
}
