package choose

import (
	"slices"

	"github.com/ggmlpack/ggmlpack/bundles"
	"github.com/ggmlpack/ggmlpack/matrix"
)

// Loadable returns the index as the loader sees it. Linked bundles are left out. The archive of a GPU bundle lists that
// bundle alone, but holds the CPU's parts too, so those become a bundle of their own.
func Loadable(index *bundles.Index) *bundles.Index {
	view := *index
	view.Bundles = slices.DeleteFunc(slices.Clone(index.Bundles), bundles.Bundle.IsLinked)
	for _, bundle := range view.Bundles {
		isItsCPU := func(b bundles.Bundle) bool { return b.Platform == bundle.Platform && isCPU(b) }
		if slices.ContainsFunc(view.Bundles, isItsCPU) {
			continue
		}
		cpu := bundles.Bundle{Platform: bundle.Platform, Backend: matrix.CPU, ABI: bundle.ABI}
		hasLevel := false
		for _, part := range index.PartsOf(bundle) {
			switch {
			case part.Kind.OfBackend():
				continue
			case part.Kind == bundles.KindLevel:
				hasLevel = true
			default:
				cpu.Requires = append(cpu.Requires, part.Requires...)
			}
			cpu.Parts = append(cpu.Parts, part.ID)
		}
		if hasLevel {
			view.Bundles = append([]bundles.Bundle{cpu}, view.Bundles...)
		}
	}
	return &view
}
