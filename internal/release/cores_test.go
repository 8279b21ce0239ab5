package release_test

import (
	"fmt"
	"math/rand/v2"
	"reflect"
	"testing"

	"github.com/ggmlpack/ggmlpack/bundles"
	"github.com/ggmlpack/ggmlpack/internal/release"
	"github.com/ggmlpack/ggmlpack/internal/testkit"
	"github.com/ggmlpack/ggmlpack/internal/testkit/standin"
	"github.com/ggmlpack/ggmlpack/matrix"
)

// builtBy stages what one build for Windows adds to a release.
func builtBy(t *testing.T, abi bundles.ABI, backends ...matrix.Backend) (staged []release.Staged) {
	parts := []bundles.Part{{Kind: bundles.KindCore, ABI: abi}, {Kind: bundles.KindLevel, Level: "x64", ABI: abi}}
	for _, backend := range backends {
		parts = append(parts, bundles.Part{Kind: bundles.KindBackend, Backend: backend, ABI: abi},
			bundles.Part{Kind: bundles.KindRuntime, Backend: backend})
	}
	for _, part := range parts {
		part.Platform = matrix.WinX64
		staged = append(
			staged,
			standin.Stage(t, part,
				release.Input{Path: string(part.Kind), Role: bundles.RoleData, Data: []byte(abi.Compiler)}),
		)
	}
	return staged
}

var gnu, msvc = bundles.ABI{Compiler: "gnu"}, bundles.ABI{Compiler: "msvc"}

func addAll(t *testing.T, builds ...[]release.Staged) *bundles.Index {
	t.Helper()
	dir := t.TempDir()
	var last *release.Release
	for _, staged := range builds {
		var err error
		last, err = release.Add(t.Context(), dir, head, staged)
		must(t, err)
	}
	return last.Index
}

func TestMSVCsBackendsGetACoreOfTheirOwnInAnyOrder(t *testing.T) {
	builds := [][]release.Staged{
		builtBy(t, gnu, "vulkan"),
		builtBy(t, gnu, "cuda13"),
		builtBy(t, msvc, "hip"),
		builtBy(t, msvc, "sycl"),
	}
	index := addAll(t, builds...)
	if got := fmt.Sprint(
		index.Bundles,
	); got != "[win-x64/cpu win-x64/cuda13 win-x64/vulkan win-x64/cpu+msvc win-x64/hip win-x64/sycl]" {
		t.Fatal(got)
	}
	if got := fmt.Sprint(
		index.Bundles[4].Parts,
	); got != "[win-x64/core+msvc win-x64/cpu/x64+msvc win-x64/hip/runtime win-x64/hip]" {
		t.Error(got)
	}
	eachSeed(t, 8, func(t *testing.T, random *rand.Rand) {
		if again := addAll(t, shuffled(random, append(builds, builds...))...); !reflect.DeepEqual(index, again) {
			t.Errorf("another order gives %v", again.Parts)
		}
	})
}

func TestBuildingAllAgainWithMSVCLeavesOneCore(t *testing.T) {
	index := addAll(t, builtBy(t, gnu, "vulkan"), builtBy(t, msvc, "vulkan"))
	if got := fmt.Sprint(index.Bundles, index.Bundles[0].ABI); got != "[win-x64/cpu win-x64/vulkan] msvc" {
		t.Error(got)
	}
}

func TestTwoCoresDifferInTheCompilerAlone(t *testing.T) {
	longNames := bundles.ABI{Compiler: "msvc", Defines: map[string]string{"GGML_MAX_NAME": "128"}}
	for _, second := range [][]release.Staged{builtBy(t, longNames, "hip"), builtBy(t, msvc, "hip")[2:]} {
		_, err := release.Add(t.Context(), t.TempDir(), head, append(builtBy(t, gnu), second...))
		testkit.WantError(t, err, "must never meet")
	}
}
