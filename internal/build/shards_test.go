package build

import (
	"slices"
	"strings"
	"testing"

	"github.com/ggmlpack/ggmlpack/internal/build/shards"
	"github.com/ggmlpack/ggmlpack/internal/config"
	"github.com/ggmlpack/ggmlpack/internal/term/ui"
	"github.com/ggmlpack/ggmlpack/matrix"
)

// shardsOf also returns the warnings.
func shardsOf(t *testing.T, cfg config.Config, count int, selectors ...string) ([]shards.Shard, string) {
	t.Helper()
	var said strings.Builder
	b, err := New(&cfg, ui.New(&said))
	if err != nil {
		t.Fatal(err)
	}
	split, err := b.Shards(t.Context(), selectors, count, 0)
	if err != nil {
		t.Fatal(err)
	}
	return split, said.String()
}

func TestOnlyWhatNeedsMSVCLeavesLinux(t *testing.T) {
	cfg := config.Config{
		Backends: []matrix.Backend{matrix.CPU, matrix.Vulkan, matrix.HIP},
		Levels:   []string{"x64", "haswell", "zen4"},
	}
	split, _ := shardsOf(t, cfg, 2, "win-x64")
	for i, want := range []string{
		"  win-x64/vulkan/x64 win-x64/cpu/x64 win-x64/cpu/haswell win-x64/cpu/zen4",
		"system hip-sdk win-x64/hip/x64 win-x64/cpu/haswell",
	} {
		if got := split[i].Toolchain + " " + split[i].Setup + " " + split[i].Cells; got != want {
			t.Errorf("%s builds %q, want %q", split[i].Runner, got, want)
		}
	}
	cfg.Toolchain = "system"
	split, said := shardsOf(t, cfg, 1, "win-x64")
	if split[0].Toolchain != "system" || strings.Contains(split[0].Cells, "zen4") ||
		!strings.Contains(said, "needs the Vulkan SDK") {
		t.Errorf("with the system's toolchain: %v\n%s", split, said)
	}
}

func TestHIPIsDividedByTarget(t *testing.T) {
	t.Setenv("ROCM_PATH", "")
	t.Setenv("HIP_PATH", t.TempDir())
	split, _ := shardsOf(t, config.Config{}, 0, "*-x64/hip/x64")
	var targets []string
	for _, ahead := range split[0].DeviceCode {
		targets = append(targets, strings.Split(strings.TrimPrefix(ahead.GPUTargets, "hip="), ",")...)
	}
	// Ten for Linux, and gfx1150 for Windows alone.
	if len(split) != 1 || len(targets) != 11 || split[0].Setup != "" || split[0].Minutes > 200 {
		t.Errorf("got %+v", split)
	}
	t.Setenv("ROCM_PATH", t.TempDir())
	if split, _ = shardsOf(t, config.Config{}, 0, "linux-x64/hip/x64"); split[0].DeviceCode != nil {
		t.Errorf("the user's ROCm compiles each file whole, but got %+v", split)
	}
}

func TestOneShardCompilesTheDeviceCodeOfAllPlatforms(t *testing.T) {
	cfg := config.Config{GPUTargets: map[matrix.Backend][]string{matrix.CUDA12: {"90"}, matrix.CUDA13: {"90"}}}
	for _, count := range []int{0, 4} {
		split, _ := shardsOf(t, cfg, count, "*-x64/cuda*/x64")
		for _, shard := range split {
			mixed := strings.Contains(shard.Cells, "cuda12") && strings.Contains(shard.Cells, "cuda13")
			if len(split) != 2 || mixed || shard.Toolchain != "" || shard.DeviceCode != nil || shard.Minutes > 130 {
				t.Errorf("asked for %d, got %+v", count, split)
			}
		}
	}
}

func TestNoShardTakesOverFiveHours(t *testing.T) {
	for _, selector := range []string{"all", "*/cuda*", "linux-x64", "linux-arm64"} {
		split, said := shardsOf(t, config.Config{}, 0, selector)
		var ahead []string
		for _, shard := range split {
			longest := shard.Minutes
			for _, build := range shard.DeviceCode {
				longest = max(longest, build.Minutes)
				if strings.Contains(build.Cells, "cuda13") {
					ahead = append(ahead, strings.Split(strings.TrimPrefix(build.GPUTargets, "cuda13="), ",")...)
				}
			}
			if longest > 600 || said != "" {
				t.Errorf("%s has %+v\n%s", selector, shard, said)
			}
		}
		const want = "110-real 120a-real 121a-real 75-real 80-real 86-real 87-real 89-real 90"
		// linux-x64's six targets fit one machine.
		slices.Sort(ahead)
		if (selector == "linux-x64") != (ahead == nil) || ahead != nil && strings.Join(ahead, " ") != want {
			t.Errorf("for %s, cuda13 is compiled ahead for %v", selector, ahead)
		}
	}
}

func TestAShardThatCannotFitIsSaidAloud(t *testing.T) {
	if _, said := shardsOf(t, config.Config{}, 1, "linux-x64"); !strings.Contains(said, "over the limit of 600") {
		t.Errorf("one shard for all of Linux gives the warnings %q", said)
	}
}
