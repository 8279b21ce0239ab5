package rules

import (
	"fmt"
	"path"
	"slices"

	"github.com/ggmlpack/ggmlpack/bundles"
	"github.com/ggmlpack/ggmlpack/internal/chooser"
	"github.com/ggmlpack/ggmlpack/internal/inspect/inventory"
	"github.com/ggmlpack/ggmlpack/matrix"
)

// dropUninstalled takes out of a chooser's index each bundle that has left no file of its own, and returns
// a note on it.
// Wheels and NuGet packages share one index, whichever of them are installed.
func (in installation) dropUninstalled(tree *inventory.Tree) (notes []string) {
	// A file that several backends share says nothing of any one of them.
	owners := map[string]int{}
	for _, part := range in.index.Parts {
		for _, file := range part.Files {
			owners[file.Path]++
		}
	}
	installed := func(part bundles.Part) bool {
		return slices.ContainsFunc(part.Files, func(f bundles.File) bool {
			return owners[f.Path] == 1 && tree.At(path.Join(in.folder, f.Path)) != nil
		})
	}
	if !slices.ContainsFunc(in.index.Parts, func(p bundles.Part) bool { return chooser.In(p) && installed(p) }) {
		return nil
	}
	in.index.Bundles = slices.DeleteFunc(in.index.Bundles, func(bundle bundles.Bundle) bool {
		own := in.index.PartsOf(bundle)
		if bundle.Backend != matrix.CPU {
			own = slices.DeleteFunc(own, func(p bundles.Part) bool {
				return !p.Kind.OfBackend()
			})
		}
		absent := !slices.ContainsFunc(own, installed)
		if absent {
			notes = append(notes,
				fmt.Sprintf("%s is in the index and is not installed, so the chooser passes it over", bundle))
		}
		return absent
	})
	in.index.Parts = slices.DeleteFunc(in.index.Parts, func(part bundles.Part) bool {
		return !slices.ContainsFunc(in.index.Bundles, func(b bundles.Bundle) bool {
			return slices.Contains(b.Parts, part.ID)
		})
	})
	return notes
}
