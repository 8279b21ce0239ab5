package rules

import (
	"slices"

	"github.com/ianlancetaylor/demangle"

	"github.com/ggmlpack/ggmlpack/internal/inspect/gpucode"
)

// checkRegistered finds CUDA kernels that a module announces to the runtime and has no code for.
func checkRegistered(s subject, out *findings) {
	for _, file := range s.files.binaries {
		if len(file.Orphans) == 0 {
			continue
		}
		// A kernel that only some targets lack may never be launched on those.
		first := max(0, slices.IndexFunc(file.Orphans, func(o gpucode.Orphan) bool { return o.Target == "" }))
		orphan := file.Orphans[first]
		code := "its CUDA code"
		if orphan.Target != "" {
			code += " for " + orphan.Target
		}
		name := demangle.Filter(orphan.Name, demangle.NoParams)
		finding := out.flag(RuleMissingKernel, file.Path, name,
			"%s registers %s, which %s lacks (names that lack code: %d). "+
				"Launching such a kernel fails with \"named symbol not found\". "+
				"Build the module again, with both halves from the same source.",
			file.Path, name, code, len(file.Orphans))
		finding.warnIf(orphan.Target != "")
	}
}
