package shards

import (
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/ggmlpack/ggmlpack/internal/testkit"
	"github.com/ggmlpack/ggmlpack/matrix"
)

func TestShardsAreBalancedAndBuildEachPartOnce(t *testing.T) {
	minutes := map[matrix.Backend]time.Duration{matrix.CPU: 1, matrix.Vulkan: 9, matrix.CUDA13: 40, matrix.Metal: 1}
	costs := &shardCosts{
		alone: func(cell matrix.Cell) time.Duration { return minutes[cell.Backend] * time.Minute },
		limit: DefaultLimit,
	}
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
			apple := strings.Contains(spaced(shard.cells), "osx")
			if int(shard.cost.Minutes()) > want.longest || apple != (shard.runner == "mac") {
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
