package rules

import (
	"slices"

	"github.com/ggmlpack/ggmlpack/bundles"
)

// coresWithoutProject finds a platform's core that lacks the project's libraries, where its other core has them.
func coresWithoutProject(index *bundles.Index) (findings []Finding) {
	for _, core := range index.Parts {
		hasProject := func(own bool) bool {
			return slices.ContainsFunc(index.Parts, func(p bundles.Part) bool {
				return p.Kind == bundles.KindProject && p.Platform == core.Platform && (p.Core == core.Core) == own
			})
		}
		if users := bundlesWith(index,
			core); core.Kind == bundles.KindCore && len(users) > 0 && !hasProject(true) &&
			hasProject(false) {
			findings = append(findings, Finding{
				Rule:     RuleIndexMismatch,
				Severity: Error,
				File:     bundles.IndexFile,
				Name:     core.ID,
				Bundles:  bundleNames(users),
				Message: "The project's libraries are built for one core of " + string(
					core.Platform,
				) + ", but not for " + core.ID +
					", so the application cannot run on its bundles. Build both with one configuration.",
			})
		}
	}
	return findings
}
