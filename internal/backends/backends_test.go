package backends

import (
	"cmp"
	"fmt"
	"testing"

	"github.com/ggmlpack/ggmlpack/internal/base"
	"github.com/ggmlpack/ggmlpack/matrix"
	"github.com/ggmlpack/ggmlpack/recipes"
)

func TestBuildHostTakesOneBackendOfAFamily(t *testing.T) {
	nvidia := func(driver string, targets ...string) (gpus []recipes.GPU) {
		for _, target := range targets {
			gpus = append(gpus, recipes.GPU{Vendor: "nvidia", Target: target, DriverVersion: driver})
		}
		return gpus
	}
	for want, machine := range map[string]map[string][]recipes.GPU{
		"map[]":                        {"opencl": nvidia("", "")},
		"map[cuda13:[sm_90 sm_120]]":   {"cuda": nvidia("13.0", "sm_90", "sm_120", "sm_90")},
		"map[cuda12:[sm_90]]":          {"cuda": nvidia("12.8", "sm_90")},
		"map[cuda12:[sm_90 sm_61]]":    {"cuda": nvidia("13.0", "sm_90", "sm_61")},
		"map[hip:[gfx1100] vulkan:[]]": {"hip": {{Target: "gfx1100"}}, "vulkan": {{}}},
		"map[opencl:[] sycl:[]]":       {"opencl": {{Vendor: "intel"}}, "level-zero": {{}}},
	} {
		if got := fmt.Sprint(ForHost(func(driver string) []recipes.GPU { return machine[driver] })); got != want {
			t.Errorf("got %s, want %s", got, want)
		}
	}
}

// bare has only the methods of recipes.Recipe.
type bare struct{ recipes.Recipe }

func TestAReplacementWithoutAProfileKeepsTheBuiltInOne(t *testing.T) {
	recipes.Register(bare{Recipe(matrix.HIP)})
	t.Cleanup(func() { base.AddedBackends = nil })
	if _, replaced := Recipe(matrix.HIP).(bare); !replaced || Profile(matrix.HIP).Switch != "GGML_HIP" {
		t.Errorf("the recipe is %T, and its switch %q", Recipe(matrix.HIP), Profile(matrix.HIP).Switch)
	}
}

func TestEveryBackendHasARecipeOfItsFamily(t *testing.T) {
	for _, backend := range matrix.Backends()[1:] {
		if traits := Profile(
			backend,
		).Traits; traits.Priority == 0 ||
			cmp.Or(traits.Family, string(backend)) != backend.Family() {
			t.Errorf("%s has the traits %+v", backend, traits)
		}
	}
}
