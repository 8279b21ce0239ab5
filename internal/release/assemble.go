package release

import (
	"cmp"
	"slices"
	"strings"

	"github.com/ggmlpack/ggmlpack/bundles"
	"github.com/ggmlpack/ggmlpack/internal/base"
	"github.com/ggmlpack/ggmlpack/matrix"
)

// Assemble returns head's name, version and source with the given parts, grouped into bundles:
// for each core, one for the CPU levels and one for each backend module, then the linked ones.
func Assemble(head bundles.Index, parts []bundles.Part) (*bundles.Index, error) {
	index := &bundles.Index{
		Format:  bundles.Format,
		Name:    head.Name,
		Version: head.Version,
		GGML:    head.GGML,
		Project: head.Project,
		Bundles: []bundles.Bundle{},
	}
	index.Parts = slices.SortedFunc(slices.Values(withCores(parts)), func(a, b bundles.Part) int {
		return cmp.Or(
			cmp.Compare(a.Platform, b.Platform),
			cmp.Compare(a.Core, b.Core),
			cmp.Compare(a.Kind.Order(), b.Kind.Order()),
			cmp.Compare(a.Rank, b.Rank),
			cmp.Compare(a.ID, b.ID))
	})
	for _, core := range index.Parts {
		if core.Kind != bundles.KindCore || core.Variant == bundles.Linked {
			continue
		}
		if err := checkABIs(core, index.Parts); err != nil {
			return nil, err
		}
		own := base.Filter(
			index.Parts,
			func(p bundles.Part) bool { return p.Platform == core.Platform && p.Core == core.Core },
		)
		modular := base.Filter(own, func(p bundles.Part) bool { return p.Variant != bundles.Linked })
		var made []bundles.Bundle
		if slices.ContainsFunc(modular, func(p bundles.Part) bool { return p.Kind == bundles.KindLevel }) {
			made = append(made, bundleOf(core, modular, matrix.CPU, core.Core))
		}
		for _, part := range own {
			if part.Kind == bundles.KindBackend {
				made = append(made, bundleOf(core, modular, part.Backend, part.Variant))
			}
		}
		index.Bundles = append(index.Bundles, made...)
		for _, bundle := range made {
			index.Bundles = append(index.Bundles, linkedBundles(bundle, own)...)
		}
	}
	for _, module := range index.Parts {
		own := base.Filter(index.Parts, func(p bundles.Part) bool { return p.Platform == module.Platform })
		hasCore := slices.ContainsFunc(own, func(p bundles.Part) bool { return p.Kind == bundles.KindCore })
		if module.Kind == bundles.KindBackend && !hasCore {
			// An imported library may hold all of ggml itself. It is audited and packed like any other bundle.
			index.Bundles = append(index.Bundles, bundleOf(module, own, module.Backend, module.Variant))
		}
	}
	return index, nil
}

// linkedBundles returns one bundle for each level, if the platform has a core that links to the modular bundle's
// backend.
func linkedBundles(modular bundles.Bundle, platformParts []bundles.Part) []bundles.Bundle {
	isLinked := func(p bundles.Part, kind bundles.Kind) bool { return p.Kind == kind && p.Variant == bundles.Linked }
	i := slices.IndexFunc(platformParts, func(p bundles.Part) bool {
		return isLinked(p, bundles.KindCore) && p.Backend == modular.Backend
	})
	if i < 0 {
		return nil
	}
	shared := base.Filter(platformParts, func(p bundles.Part) bool {
		return p.Kind != bundles.KindCore && p.Kind != bundles.KindLevel
	})
	var linked []bundles.Bundle
	for _, level := range platformParts {
		if isLinked(level, bundles.KindLevel) {
			bundle := bundleOf(platformParts[i], append([]bundles.Part{platformParts[i], level}, shared...),
				modular.Backend, modular.Variant)
			bundle.Variant = strings.TrimSuffix(bundles.Linked+"-"+level.Level+"-"+modular.Variant, "-")
			bundle.Requires = MergeRequirements(bundle.Requires, level.Requires...)
			linked = append(linked, bundle)
		}
	}
	return linked
}

func bundleOf(core bundles.Part, platformParts []bundles.Part, backend matrix.Backend, variant string) bundles.Bundle {
	bundle := bundles.Bundle{Platform: core.Platform, Backend: backend, Variant: variant, ABI: core.ABI}
	for _, part := range platformParts {
		isAnothers := part.Kind.OfBackend() && (part.Backend != backend || part.Variant != variant)
		if isAnothers || part.Kind.IsForOneTarget() {
			continue
		}
		bundle.Parts = append(bundle.Parts, part.ID)
		if part.Kind == bundles.KindBackend {
			bundle.Traits = part.Traits
		}
		for _, requirement := range part.Requires {
			if part.Kind != bundles.KindLevel || requirement.Type != bundles.RequireCPUFeatures {
				bundle.Requires = MergeRequirements(bundle.Requires, requirement)
			}
		}
	}
	return bundle
}
