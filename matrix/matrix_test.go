package matrix_test

import (
	"fmt"
	"slices"
	"testing"

	"github.com/ggmlpack/ggmlpack/internal/base/fault"
	"github.com/ggmlpack/ggmlpack/internal/testkit"
	"github.com/ggmlpack/ggmlpack/matrix"
)

func selected(text string) ([]matrix.Cell, error) {
	selector, err := matrix.ParseSelector(text)
	if err != nil {
		return nil, err
	}
	return selector.Select(matrix.Cells())
}

func TestSelectorsReadTheUsualSpellings(t *testing.T) {
	for text, want := range map[string]string{
		"Windows-AMD64/ROCm/AVX2":       "[win-x64/hip/haswell]",
		"\tlinux_x86_64/cpu/noavx/":     "[linux-x64/cpu/x64]",
		"macos-arm64/metal/*m4":         "[osx-arm64/metal/apple_m4]",
		"alpine-aarch64/cpu/armv8.0_1":  "[linux-musl-arm64/cpu/armv8.0_1]",
		"linux-x64/cuda/zen4":           "[linux-x64/cuda12/zen4 linux-x64/cuda13/zen4]",
		"windows/vulkan/sse4.2":         "[win-x64/vulkan/sse42]",
		"win-arm64/cpu":                 "[win-arm64/cpu/win_armv8.2]",
		"*musl*/rpc/sapphirerapids":     "[linux-musl-x64/rpc/sapphirerapids]",
		"android-arm64-v8a/vk/*v9.0_1*": "[android-arm64/vulkan/android_armv9.0_1]",
	} {
		if cells, err := selected(text); fmt.Sprint(cells) != want {
			t.Errorf("%q selects %v (%v), want %s", text, cells, err, want)
		}
	}
	if cells, _ := selected("all"); !slices.Equal(cells, matrix.Cells()) {
		t.Error(`"all" leaves cells out`)
	}
}

func TestASelectorThatMatchesNothingNamesTheNearest(t *testing.T) {
	for text, want := range map[string]string{
		"linux-x46":               `did you mean "linux-x64"?`,
		"*/vulcan":                `did you mean "*/vulkan"?`,
		"vulkan":                  `did you mean "*/vulkan"?`,
		"linux-x64/cpu/haswel":    `did you mean "linux-x64/cpu/haswell"?`,
		"linux-x64//haswell":      "PLATFORM[/BACKEND[/LEVEL]]",
		"linux-x64/cpu/haswell/x": "PLATFORM[/BACKEND[/LEVEL]]",
		"linux-[x64":              "broken glob",
	} {
		_, err := selected(text)
		testkit.WantError(t, err, want)
		if !fault.IsInput(err) {
			t.Errorf("%q: %v is not marked as wrong use", text, err)
		}
	}
}

func TestALevelOutranksEveryLevelThatItContains(t *testing.T) {
	for _, platform := range matrix.Platforms() {
		levels := matrix.Levels(platform)
		for _, high := range levels {
			for _, low := range levels {
				contains := !slices.ContainsFunc(
					low.Features,
					func(f string) bool { return !slices.Contains(high.Features, f) },
				)
				if high.Name != low.Name && contains && high.Rank <= low.Rank {
					t.Errorf("%s: %s does not outrank %s", platform, high.Name, low.Name)
				}
				if low.Name == levels[0].Name && !contains {
					t.Errorf("%s: %s lacks a feature of the baseline", platform, high.Name)
				}
			}
		}
	}
}
