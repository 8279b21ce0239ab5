package rules

import (
	"slices"
	"strings"

	"github.com/ggmlpack/ggmlpack/bundles"
	"github.com/ggmlpack/ggmlpack/internal/base"
)

// checkTegraCode keeps apart the CUDA code of Jetson boards and of desktop cards, whose numbers lie side by side.
func checkTegraCode(s subject, out *findings) {
	for _, file := range s.files.binaries {
		listed := s.files.listings[file.Path]
		embedded := targetNames(file.Targets)
		if listed.part.Kind != bundles.KindBackend || len(embedded) == 0 {
			continue
		}
		if listed.part.Variant == "jetson" && !slices.ContainsFunc(embedded, base.RunsOnTegra) {
			out.flag(RuleGPUTarget, file.Path, "jetson",
				"%s is for Jetson boards, but has only %s, which none of them runs. "+
					"Build it for sm_87 (Orin) or sm_110 (Thor).",
				file.Path, strings.Join(embedded, " "))
		}
		if listed.part.Platform.Arch() == "arm64" {
			continue
		}
		for _, name := range embedded {
			if base.IsTegraCode(name) {
				finding := out.flag(RuleGPUTarget, file.Path, name,
					"%s has code for %s, which only Jetson boards run, and no %s machine is one. Drop the target.",
					file.Path, name, listed.part.Platform)
				finding.warnIf(slices.ContainsFunc(embedded, func(other string) bool { return !base.IsTegraCode(other) }))
			}
		}
	}
}

// statedTargets returns the list of targets that speaks for a module.
// A bundle has several where other parts hold GPU code too.
func statedTargets(requires []bundles.Requirement, embedded []string) []string {
	for _, r := range requires {
		names := targetNames(r.Targets)
		if len(names) > 0 &&
			!slices.ContainsFunc(names, func(name string) bool { return !slices.Contains(embedded, name) }) {
			return names
		}
	}
	return targetNames(requirement(requires, bundles.RequireGPUTargets).Targets)
}
