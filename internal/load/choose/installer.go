package choose

import (
	"cmp"
	"slices"

	"github.com/ggmlpack/ggmlpack/bundles"
	"github.com/ggmlpack/ggmlpack/internal/base"
	"github.com/ggmlpack/ggmlpack/internal/base/fault"
	"github.com/ggmlpack/ggmlpack/matrix"
)

// ForInstaller returns a platform's bundles without asking a host: all that the policy does not rule out, or the one
// linked bundle that its variant names.
func ForInstaller(index *bundles.Index, platform matrix.Platform, policy Policy) ([]bundles.Bundle, error) {
	if (bundles.Bundle{Variant: policy.Variant}).IsLinked() {
		return linkedBundle(index, platform, policy)
	}
	var chosen []bundles.Bundle
	var offered []string
	for _, bundle := range Loadable(index).Bundles {
		offered = append(offered, bundle.String())
		wanted := len(policy.Only) == 0 || isCPU(bundle) || Lists(policy.Only, bundle.Backend)
		if bundle.Platform == platform && wanted && !Lists(policy.Without, bundle.Backend) {
			chosen = append(chosen, bundle)
		}
	}
	required := policy.Only
	// An imported bundle with no core holds all of ggml itself, and needs no CPU bundle beside it.
	hasCore := func(b bundles.Bundle) bool {
		return slices.ContainsFunc(index.PartsOf(b), func(p bundles.Part) bool { return p.Kind == bundles.KindCore })
	}
	if len(chosen) == 0 || slices.ContainsFunc(chosen, hasCore) {
		required = append([]matrix.Backend{matrix.CPU}, required...)
	}
	for _, name := range required {
		if !Offers(chosen, name) {
			return nil, fault.Inputf("the release has no bundle %s/%s; it has %s",
				platform, name, cmp.Or(base.Join(offered), "none"))
		}
	}
	if len(policy.Only) > 0 {
		chosen = withNeededCores(chosen, policy.Variant)
	}
	return chosen, nil
}

func isCPU(bundle bundles.Bundle) bool { return bundle.Backend == matrix.CPU }

func linkedBundle(index *bundles.Index, platform matrix.Platform, policy Policy) ([]bundles.Bundle, error) {
	want := bundles.Bundle{Platform: platform, Backend: matrix.CPU, Variant: policy.Variant}
	if len(policy.Only) > 0 {
		want.Backend = policy.Only[0]
	}
	found := base.Filter(index.Bundles, func(b bundles.Bundle) bool { return b.String() == want.String() })
	if len(found) == 0 || len(policy.Only) > 1 {
		return nil, fault.Inputf("the release has no bundle %s; a linked bundle has one level and one backend, "+
			"and is built with `linked: true`", want)
	}
	return found, nil
}

// withNeededCores drops, from one platform's bundles, a CPU bundle whose core none of the other bundles rests on.
// If there are no others, the variant's CPU bundle stays, or else the usual one.
func withNeededCores(chosen []bundles.Bundle, variant string) []bundles.Bundle {
	needed := base.Filter(
		chosen,
		func(b bundles.Bundle) bool { return !isCPU(b) || variant != "" && b.Variant == variant },
	)
	if len(needed) == 0 {
		needed = chosen[:1]
	}
	return base.Filter(chosen, func(b bundles.Bundle) bool {
		return !isCPU(b) || slices.ContainsFunc(needed, func(other bundles.Bundle) bool { return other.ABI.Equal(b.ABI) })
	})
}
