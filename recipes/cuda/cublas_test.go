package cuda_test

import (
	"maps"
	"slices"
	"strings"
	"testing"

	"github.com/ggmlpack/ggmlpack/internal/testkit"
	"github.com/ggmlpack/ggmlpack/internal/testkit/testlibs"
	"github.com/ggmlpack/ggmlpack/recipes"
	"github.com/ggmlpack/ggmlpack/recipes/cuda"
)

func moduleWith(cublas string, major int, gpuTargets ...string) (recipes.Module, error) {
	target := locked(gpuTargets...)
	target.CuBLAS = cublas
	return cuda.Recipe{Major: major}.Module(target)
}

func TestBundledCuBLASAddsNothingToTheModule(t *testing.T) {
	for _, cublas := range []string{"", recipes.CuBLASBundled} {
		module, err := moduleWith(cublas, 13)
		testlibs.Must(t, err)
		if module.Headers != nil || module.OnDemand != nil || strings.Contains(module.CMake, "blas") ||
			!slices.Contains(module.Runtime, "libcublas.so.13") {
			t.Errorf("with %q, the module is %+v", cublas, module)
		}
	}
}

func TestOnDemandAndNoneCompileOneModule(t *testing.T) {
	onDemand, err := moduleWith(recipes.CuBLASOnDemand, 12, "sm_86")
	testlibs.Must(t, err)
	none, err := moduleWith(recipes.CuBLASNone, 12, "sm_86")
	testlibs.Must(t, err)
	if onDemand.CMake != none.CMake || !maps.Equal(onDemand.Options, none.Options) {
		t.Error("the two are compiled differently")
	}
	if !slices.Equal(none.Runtime, []string{"libcudart.so.12"}) || none.OnDemand != nil {
		t.Errorf("none ships %v and %+v", none.Runtime, none.OnDemand)
	}
	later := onDemand.OnDemand
	if !slices.Equal(onDemand.Runtime, none.Runtime) || !slices.Equal(later.Libraries, []string{"libcublas.so.12"}) {
		t.Errorf("on-demand ships %v, and then %v", onDemand.Runtime, later.Libraries)
	}
	for target, want := range map[string]bool{"sm_75": false, "compute_50": false, "sm_80": true, "sm_120a": true} {
		if later.Spares(target) != want {
			t.Errorf("that %s works without cuBLAS is %t", target, !want)
		}
	}
}

func TestNoneHasNoTargetThatNeedsCuBLAS(t *testing.T) {
	module, err := moduleWith(recipes.CuBLASNone, 12)
	testlibs.Must(t, err)
	if got, want := module.Options["CMAKE_CUDA_ARCHITECTURES"], "80-real;86-real;89-real;90;120a-real"; got != want {
		t.Errorf("the default targets are %s, want %s", got, want)
	}
	_, err = moduleWith(recipes.CuBLASNone, 13, "sm_86", "compute_75")
	testkit.WantError(t, err, "75-virtual needs cuBLAS", "on-demand")
}

// The files pass through file(CONFIGURE), in a bracket argument.
func TestCMakeWritesTheSourcesUnchanged(t *testing.T) {
	module, err := moduleWith(recipes.CuBLASNone, 13)
	testlibs.Must(t, err)
	for _, special := range []string{"#cmakedefine", "@"} {
		if strings.Contains(strings.ReplaceAll(module.CMake, "@ONLY", ""), special) {
			t.Errorf("a source holds %q, which CMake would replace", special)
		}
	}
	if strings.Count(module.CMake, "[==[") != strings.Count(module.CMake, "]==]") {
		t.Error("a source would end its bracket argument")
	}
}
