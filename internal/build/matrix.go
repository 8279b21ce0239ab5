package build

import (
	"cmp"
	"slices"
	"time"

	"github.com/ggmlpack/ggmlpack/internal/backends"
	"github.com/ggmlpack/ggmlpack/internal/base/platforms"
	"github.com/ggmlpack/ggmlpack/internal/config"
	"github.com/ggmlpack/ggmlpack/matrix"
)

// configured returns the cells that exist and that the configuration lists, exclusions included.
func configured(cfg *config.Config) []matrix.Cell {
	listsLevelOf := map[matrix.Platform]bool{}
	for _, platform := range matrix.Platforms() {
		listsLevelOf[platform] = slices.ContainsFunc(
			matrix.Levels(platform),
			func(l matrix.Level) bool { return slices.Contains(cfg.Levels, l.Name) },
		)
	}
	return slices.DeleteFunc(matrix.Cells(), func(cell matrix.Cell) bool {
		_, absent := backends.Needs(cell.Platform, cell.Backend)
		// A list of x86 levels says nothing about Arm's.
		narrowed := listsLevelOf[cell.Platform] && !slices.Contains(cfg.Levels, cell.Level)
		return absent != nil || narrowed || !listed(cfg.Platforms, cell.Platform) || !listed(cfg.Backends, cell.Backend)
	})
}

func listed[T comparable](list []T, value T) bool {
	return len(list) == 0 || slices.Contains(list, value)
}

// Wanted returns the cells that a configuration asks for.
func Wanted(cfg *config.Config) ([]matrix.Cell, error) {
	return slices.DeleteFunc(configured(cfg), func(cell matrix.Cell) bool {
		_, excluded := cfg.Excluded(cell)
		needs, _ := backends.Needs(cell.Platform, cell.Backend)
		return excluded || len(cfg.Platforms) == 0 && platforms.Of(cell.Platform).Optional ||
			len(cfg.Backends) == 0 && needs.Optional
	}), nil
}

// cost is the rough CPU time of the part that a cell adds: one level for cpu, and otherwise the module with all its GPU targets.
func (b *Builder) cost(cell matrix.Cell) time.Duration {
	needs, _ := backends.Needs(cell.Platform, cell.Backend)
	return needs.Cost * time.Duration(cmp.Or(len(b.config.GPUTargets[cell.Backend]), needs.DefaultTargets, 1))
}

// Runner names the GitHub Actions runner that can build a backend for a platform.
func Runner(platform matrix.Platform, backend matrix.Backend) string {
	if needs, _ := backends.Needs(platform,
		backend); needs.NativeOnly && !needs.CrossWhenLocked &&
		platforms.Of(platform).Runner != "" {
		return platforms.Of(platform).Runner
	}
	return platforms.Of(matrix.LinuxX64).Runner
}
