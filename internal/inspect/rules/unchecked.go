package rules

import (
	"maps"
	"slices"

	"github.com/ggmlpack/ggmlpack/internal/inspect/inventory"
)

// noteUnchecked says what the audit passed over, so that its silence is not taken for a pass.
func noteUnchecked(s subject, out *findings) {
	kinds := map[string][]string{}
	for _, file := range s.files.own {
		if file.Unchecked != "" && file.Err == nil && !s.files.inRelease(file) {
			kinds[file.Unchecked] = append(kinds[file.Unchecked], file.Path)
		}
		if file.KernelsUnchecked {
			out.note("the CUDA kernel names of %s were not checked, as that takes seconds; audit the file alone for it",
				file.Path)
		}
	}
	for _, kind := range slices.Sorted(maps.Keys(kinds)) {
		out.note("not checked, as each is %s: %s", kind, some(kinds[kind]))
	}
	if len(out.leftToDependencies) > 0 {
		out.note("not checked, as the package's dependencies should provide them: %s; add those packages with --with",
			some(distinct(out.leftToDependencies)))
	}
	hasGGML := slices.ContainsFunc(s.files.binaries, func(f *inventory.File) bool { return f.Code != nil })
	if len(s.files.binaries) > 0 && !hasGGML {
		out.note("no ggml was found, so the CPU instructions that the files need were not checked")
	}
}
