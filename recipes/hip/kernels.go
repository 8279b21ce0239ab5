package hip

import (
	"maps"
	"path"
	"slices"
	"strings"

	"github.com/ggmlpack/ggmlpack/internal/base"
)

// lackingKernels returns the files that rocBLAS would ask for on one target and not find.
// It reads an index for the target, which names a catalogue (.dat) and code (.co, or .hsaco for all targets' fallback) for each kind of product.
func lackingKernels(files map[string]bool, target string) []string {
	var lacking []string
	need := func(alternatives ...string) {
		if !slices.ContainsFunc(alternatives, func(name string) bool { return files[name] }) {
			lacking = append(lacking, alternatives[0])
		}
	}
	names := slices.Sorted(maps.Keys(files))
	has := func(prefix, suffix string, forTarget bool) bool {
		return slices.ContainsFunc(names, func(name string) bool {
			return strings.HasPrefix(name, prefix) && strings.HasSuffix(name, suffix) &&
				(!forTarget || base.GfxTargetIn(name) == target)
		})
	}
	if !files["TensileLibrary.dat"] || !has("", "co", true) {
		need("TensileLibrary_lazy_"+target+".dat", "TensileLibrary_"+target+".dat",
			"TensileLibrary_lazy_"+target+".yaml", "TensileLibrary_"+target+".yaml")
	}
	const kind = "TensileLibrary_Type_"
	if (has("Kernels.so", "", false) || has(kind, ".hsaco", true)) && !has("Kernels.so", "", true) {
		need("Kernels.so-000-" + target + ".hsaco")
	}
	hasCatalogues := has(kind, ".dat", false)
	hasCode := has(kind, ".co", false)
	for _, name := range names {
		if !strings.HasPrefix(name, kind) || base.GfxTargetIn(name) != target {
			continue
		}
		stem, _, isFallback := strings.Cut(name, "_fallback_")
		switch bare := strings.TrimSuffix(name, path.Ext(name)); {
		case isFallback:
			need(stem+"_fallback.dat", stem+"_fallback.yaml", bare+".dat")
		case path.Ext(name) == ".co" && hasCatalogues && !strings.Contains(name, "xnack"):
			need(bare + ".dat")
		case path.Ext(name) == ".dat" && hasCode:
			need(bare+".co", bare+"-xnack-.co", bare+"-xnack+.co")
		}
	}
	return lacking
}
