package build

import (
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/ggmlpack/ggmlpack/internal/config"
	"github.com/ggmlpack/ggmlpack/internal/term/ui"
	"github.com/ggmlpack/ggmlpack/internal/testkit"
	"github.com/ggmlpack/ggmlpack/matrix"
)

func TestShardsAreBalancedAndBuildEachPartOnce(t *testing.T) {
	minutes := map[matrix.Backend]time.Duration{matrix.CPU: 1, matrix.Vulkan: 9, matrix.CUDA13: 40, matrix.Metal: 1}
	costs := &shardCosts{alone: func(cell matrix.Cell) time.Duration { return minutes[cell.Backend] * time.Minute }}
	runner := func(_ matrix.Platform, backend matrix.Backend) string {
		if backend == matrix.Metal {
			return "mac"
		}
		return "ubuntu"
	}
	var cells []matrix.Cell
	for platform, backends := range map[matrix.Platform][]matrix.Backend{
		matrix.LinuxX64: {matrix.CPU, matrix.Vulkan, matrix.CUDA13}, matrix.WinX64: {matrix.CPU, matrix.Vulkan}, matrix.OSXArm64: {matrix.CPU, matrix.Metal},
	} {
		for _, backend := range backends {
			for _, level := range matrix.Levels(platform) {
				cells = append(cells, matrix.Cell{Platform: platform, Backend: backend, Level: level.Name})
			}
		}
	}
	const parts = 14 + 2 + 14 + 1 + 3 + 1
	for count, want := range map[int]struct{ shards, longest int }{0: {4, 42}, 2: {2, 90}, 3: {3, 48}, 100: {parts, 42}} {
		shards, err := balance(workByRunner(cells, runner), count, costs)
		if err != nil || len(shards) != want.shards {
			t.Fatalf("asked for %d, got %v: %v", count, shards, err)
		}
		var built []string
		for _, shard := range shards {
			built = append(built, strings.Fields(spaced(shard.cells))...)
			if apple := strings.Contains(spaced(shard.cells),
				"osx"); int(shard.cost.Minutes()) > want.longest ||
				apple != (shard.runner == "mac") {
				t.Errorf("asked for %d, got %+v", count, shard)
			}
		}
		slices.Sort(built)
		if len(built) != parts || len(slices.Compact(built)) != parts {
			t.Errorf("asked for %d, the shards build %v", count, built)
		}
	}
	_, err := balance(workByRunner(cells, runner), 1, costs)
	testkit.WantError(t, err, "at least 2 shards")
}

// shardsOf also returns the warnings.
func shardsOf(t *testing.T, cfg config.Config, count int, selectors ...string) ([]Shard, string) {
	t.Helper()
	var said strings.Builder
	b, err := New(&cfg, ui.New(&said))
	if err != nil {
		t.Fatal(err)
	}
	shards, err := b.Shards(t.Context(), selectors, count)
	if err != nil {
		t.Fatal(err)
	}
	return shards, said.String()
}

func TestOnlyWhatNeedsMSVCLeavesLinux(t *testing.T) {
	cfg := config.Config{
		Backends: []matrix.Backend{matrix.CPU, matrix.Vulkan, matrix.HIP},
		Levels:   []string{"x64", "haswell", "zen4"},
	}
	shards, _ := shardsOf(t, cfg, 2, "win-x64")
	for i, want := range []string{
		"  win-x64/vulkan/x64 win-x64/cpu/x64 win-x64/cpu/haswell win-x64/cpu/zen4",
		"system hip-sdk win-x64/hip/x64 win-x64/cpu/haswell",
	} {
		if got := shards[i].Toolchain + " " + shards[i].Setup + " " + shards[i].Cells; got != want {
			t.Errorf("%s builds %q, want %q", shards[i].Runner, got, want)
		}
	}
	cfg.Toolchain = "system"
	shards, said := shardsOf(t, cfg, 1, "win-x64")
	if shards[0].Toolchain != "system" || strings.Contains(shards[0].Cells, "zen4") ||
		!strings.Contains(said, "needs the Vulkan SDK") {
		t.Errorf("with the system's toolchain: %v\n%s", shards, said)
	}
}

func TestOneShardCompilesTheDeviceCodeOfAllPlatforms(t *testing.T) {
	cfg := config.Config{GPUTargets: map[matrix.Backend][]string{matrix.CUDA12: {"90"}, matrix.CUDA13: {"90"}}}
	for _, count := range []int{0, 4} {
		shards, _ := shardsOf(t, cfg, count, "*-x64/cuda*/x64")
		for _, shard := range shards {
			mixed := strings.Contains(shard.Cells, "cuda12") && strings.Contains(shard.Cells, "cuda13")
			if len(shards) != 2 || mixed || shard.Toolchain != "" || shard.DeviceCode != nil || shard.Minutes > 130 {
				t.Errorf("asked for %d, got %+v", count, shards)
			}
		}
	}
}

func TestNoShardTakesOverFiveHours(t *testing.T) {
	for _, selector := range []string{"all", "*/cuda*", "linux-x64", "linux-arm64"} {
		shards, said := shardsOf(t, config.Config{}, 0, selector)
		var ahead []string
		for _, shard := range shards {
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
	if _, said := shardsOf(t, config.Config{}, 1, "linux-x64"); !strings.Contains(said, "hours on two cores") {
		t.Errorf("one shard for all of Linux gives the warnings %q", said)
	}
}
