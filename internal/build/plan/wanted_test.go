package plan_test

import (
	"slices"
	"testing"

	"github.com/ggmlpack/ggmlpack/internal/build/plan"
	"github.com/ggmlpack/ggmlpack/internal/config"
	"github.com/ggmlpack/ggmlpack/matrix"
)

func TestANewPlatformLeavesAWholeReleaseWhole(t *testing.T) {
	for _, listed := range [][]matrix.Platform{nil, {matrix.LinuxRiscv64}} {
		cells := plan.Wanted(&config.Config{Platforms: listed, Backends: []matrix.Backend{matrix.CPU}})
		wanted := slices.ContainsFunc(cells, func(c matrix.Cell) bool { return c.Platform == matrix.LinuxRiscv64 })
		if wanted != (listed != nil) {
			t.Errorf("with the platforms %v, linux-riscv64 is wanted: %t", listed, wanted)
		}
	}
}
