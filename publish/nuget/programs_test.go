package nuget

import (
	"fmt"
	"testing"

	"github.com/ggmlpack/ggmlpack/bundles"
)

func TestProgramsAreLeftOutOfAProjectWithLibraries(t *testing.T) {
	for role, want := range map[bundles.Role]string{
		bundles.RoleLibrary: "1 [project]",
		bundles.RoleData:    "2 [project programs]",
	} {
		index := &bundles.Index{
			Bundles: []bundles.Bundle{{Parts: []string{"project", "programs"}}},
			Parts: []bundles.Part{
				{ID: "project", Kind: bundles.KindProject, Files: []bundles.File{{Role: role}}},
				{
					ID:      "programs",
					Kind:    bundles.KindProject,
					Variant: bundles.Programs,
					Files:   []bundles.File{{Path: "libssl.so.3", Role: bundles.RoleLibrary}},
				},
			},
		}
		packed := withoutPrograms(index)
		if got := fmt.Sprint(len(packed.Parts), packed.Bundles[0].Parts); got != want {
			t.Errorf("with a %s: got %s, want %s", role, got, want)
		}
		if len(index.Parts) != 2 || len(index.Bundles[0].Parts) != 2 {
			t.Errorf("the release's own index was changed: %+v", index)
		}
	}
}
