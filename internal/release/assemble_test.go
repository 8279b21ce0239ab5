package release_test

import (
	"fmt"
	"math/rand/v2"
	"reflect"
	"slices"
	"testing"

	"github.com/ggmlpack/ggmlpack/bundles"
	"github.com/ggmlpack/ggmlpack/internal/base"
	"github.com/ggmlpack/ggmlpack/internal/release"
	"github.com/ggmlpack/ggmlpack/matrix"
)

// someParts returns, for two platforms, a core, a level and any of the other parts.
func someParts(random *rand.Rand) (parts []bundles.Part) {
	for _, platform := range []matrix.Platform{matrix.LinuxX64, matrix.WinX64} {
		for i, part := range []bundles.Part{
			{Kind: bundles.KindCore}, {Kind: bundles.KindLevel, Level: "x64"}, {Kind: bundles.KindLevel, Level: "haswell", Rank: 1}, {Kind: bundles.KindDev},
			{Kind: bundles.KindBackend, Backend: "one"}, {Kind: bundles.KindRuntime, Backend: "one"},
			{Kind: bundles.KindBackend, Backend: "one", Variant: "small"}, {Kind: bundles.KindBackend, Backend: "two"},
		} {
			part.Platform = platform
			if i < 2 || random.IntN(2) == 0 {
				part.ID = release.PartID(part)
				parts = append(parts, part)
			}
		}
	}
	return parts
}

func TestABundleHoldsItsPlatformsSharedPartsAndItsOwnBackend(t *testing.T) {
	eachSeed(t, 50, func(t *testing.T, random *rand.Rand) {
		parts := someParts(random)
		index, err := release.Assemble(head, parts)
		must(t, err)
		if again, _ := release.Assemble(head, shuffled(random, parts)); !reflect.DeepEqual(index, again) {
			t.Error("the order of the parts changed the index")
		}
		for _, part := range parts {
			if part.Kind == bundles.KindBackend &&
				!slices.ContainsFunc(index.Bundles, func(b bundles.Bundle) bool { return b.String() == part.ID }) {
				t.Errorf("%s has no bundle", part.ID)
			}
			for _, b := range index.Bundles {
				belongs := part.Platform == b.Platform &&
					(part.Backend == "" || part.Backend == b.Backend && part.Variant == b.Variant)
				if slices.Contains(b.Parts, part.ID) != belongs {
					t.Errorf("%s has %v, which is wrong about %s", b, b.Parts, part.ID)
				}
			}
		}
	})
}

func TestMergedRequirementsAskForAllThatAnyAsks(t *testing.T) {
	eachSeed(t, 50, func(t *testing.T, random *rand.Rand) {
		var given []bundles.Requirement
		for range 6 {
			given = append(given, bundles.Requirement{
				Type: bundles.RequirementType(
					fmt.Sprint(random.IntN(3)),
				),
				Min:   fmt.Sprint("2.", random.IntN(40)),
				Names: []string{fmt.Sprint(random.IntN(4))},
			})
		}
		merged := release.MergeRequirements(nil, given...)
		if again := release.MergeRequirements(merged, shuffled(random, given)...); !reflect.DeepEqual(merged, again) {
			t.Errorf("merging once more turned %v into %v", merged, again)
		}
		for _, one := range given {
			ofType := slices.DeleteFunc(slices.Clone(merged), func(r bundles.Requirement) bool { return r.Type != one.Type })
			if len(ofType) != 1 || base.CompareVersions(ofType[0].Min, one.Min) < 0 ||
				!slices.Contains(ofType[0].Names, one.Names[0]) {
				t.Errorf("%v asks for less than %v", merged, one)
			}
		}
	})
}

func TestMergedTargetListsStillAskForCodeFromEach(t *testing.T) {
	list := func(targets ...bundles.GPUTarget) bundles.Requirement {
		return bundles.Requirement{Type: bundles.RequireGPUTargets, Targets: targets}
	}
	sm80 := bundles.GPUTarget{Name: "sm_80"}
	sm86 := bundles.GPUTarget{Name: "sm_86"}
	sm90 := bundles.GPUTarget{Name: "sm_90"}
	newer := bundles.GPUTarget{Name: "sm_80", Driver: "12.8"}
	for _, c := range []struct{ given, want []bundles.Requirement }{
		{[]bundles.Requirement{list(sm80), list(sm86), list(sm86)}, []bundles.Requirement{list(sm80), list(sm86)}},
		{[]bundles.Requirement{list(sm80, sm90), list(sm86, sm90)}, []bundles.Requirement{list(sm80, sm90), list(sm86, sm90)}},
		{[]bundles.Requirement{list(sm80, sm90), list(newer), list()}, []bundles.Requirement{list(newer)}},
	} {
		if got := release.MergeRequirements(nil, c.given...); !reflect.DeepEqual(got, c.want) {
			t.Errorf("%v became %v", c.given, got)
		}
	}
}
