package rules

import (
	"fmt"
	"maps"
	"slices"

	"github.com/ggmlpack/ggmlpack/internal/inspect/inventory"
)

// noteUnchecked says what the audit passed over, so that its silence is not taken for a pass.
func noteUnchecked(c *loadContext) {
	note := func(format string, args ...any) {
		c.report.Notes = append(c.report.Notes, fmt.Sprintf(format, args...))
	}
	kinds := map[string][]string{}
	for _, file := range c.own {
		if file.Unchecked != "" && file.Err == nil && !c.inRelease(file) {
			kinds[file.Unchecked] = append(kinds[file.Unchecked], file.Path)
		}
		if file.KernelsUnchecked {
			note("the CUDA kernel names of %s were not checked, as that takes seconds; audit the file alone for it",
				file.Path)
		}
	}
	for _, kind := range slices.Sorted(maps.Keys(kinds)) {
		note("not checked, as each is %s: %s", kind, some(kinds[kind]))
	}
	if len(c.leftToDependencies) > 0 {
		note("not checked, as the package's dependencies should provide them: %s; add those packages with --with",
			some(distinct(c.leftToDependencies)))
	}
	if len(c.binaries) > 0 && !slices.ContainsFunc(c.binaries, func(f *inventory.File) bool { return f.Code != nil }) {
		note("no ggml was found, so the CPU instructions that the files need were not checked")
	}
}
