package rules

import (
	"slices"

	"github.com/ggmlpack/ggmlpack/bundles"
	"github.com/ggmlpack/ggmlpack/internal/base"
)

// forTarget returns a release's bundle as a loader lays it out for the GPUs of one module's target: with that module,
// and the runtime for that target if there is one, in the place of the whole ones.
func forTarget(index *bundles.Index, bundle bundles.Bundle, module bundles.Part) (*bundles.Index, bundles.Bundle) {
	view := *index
	view.Parts = index.PartsOf(bundle)
	bundle.Parts = nil
	for i, part := range view.Parts {
		if narrower, ok := index.ForTarget(part, module.Target); ok {
			narrower.Kind = narrower.Kind.Whole()
			narrower.Of = ""
			// A module for desktop cards may be one of those that a Jetson's is divided into.
			narrower.Variant = ""
			view.Parts[i] = narrower
		}
		bundle.Parts = append(bundle.Parts, view.Parts[i].ID)
	}
	isOfGPU := func(r bundles.Requirement) bool { return r.Type == bundles.RequireGPUTargets }
	others := base.Filter(bundle.Requires, func(r bundles.Requirement) bool { return !isOfGPU(r) })
	bundle.Requires = slices.Concat(others, base.Filter(module.Requires, isOfGPU))
	return &view, bundle
}

// targetsOf judges each of a bundle's modules for one GPU target. It returns the findings that the whole bundle lacks.
func (a *Auditor) targetsOf(index *bundles.Index, bundle bundles.Bundle, contents partFiles, whole *Report) []Finding {
	var found []Finding
	for _, part := range index.PartsOf(bundle) {
		if part.Kind != bundles.KindBackend || bundle.IsLinked() {
			continue
		}
		for _, module := range index.TargetsOf(part) {
			view, narrower := forTarget(index, bundle, module)
			if !contents.hasAll(narrower) {
				continue
			}
			for _, finding := range a.bundle(view, narrower, contents).Findings {
				isSame := func(other Finding) bool { return other.Rule == finding.Rule && other.Name == finding.Name }
				if !slices.ContainsFunc(whole.Findings, isSame) {
					finding.Bundles = []string{module.ID}
					found = append(found, finding)
				}
			}
		}
	}
	return found
}
