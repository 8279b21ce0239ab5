package rules

import (
	"fmt"

	"github.com/ggmlpack/ggmlpack/bundles"
)

// coresWithoutProject finds a platform's core that lacks the project's libraries, where its other core has them.
func coresWithoutProject(index *bundles.Index) []Finding {
	var found []Finding
	for _, core := range index.Parts {
		users := bundlesWith(index, core)
		if core.Kind != bundles.KindCore || len(users) == 0 {
			continue
		}
		var onThisCore, onOtherCore bool
		for _, part := range index.Parts {
			if part.Kind == bundles.KindProject && part.Platform == core.Platform {
				onThisCore = onThisCore || part.Core == core.Core
				onOtherCore = onOtherCore || part.Core != core.Core
			}
		}
		if onOtherCore && !onThisCore {
			found = append(found, Finding{
				Rule:     RuleIndexMismatch,
				Severity: Error,
				File:     bundles.IndexFile,
				Name:     core.ID,
				Bundles:  bundleNames(users),
				Message: fmt.Sprintf("The project's libraries are built for one core of %s, but not for %s, "+
					"so the application cannot run on its bundles. Build both with one configuration.", core.Platform, core.ID),
			})
		}
	}
	return found
}
