package plan

import (
	"slices"

	"github.com/ggmlpack/ggmlpack/internal/backends"
	"github.com/ggmlpack/ggmlpack/internal/base/platforms"
	"github.com/ggmlpack/ggmlpack/internal/config"
	"github.com/ggmlpack/ggmlpack/matrix"
)

// Configured returns the cells that exist and that the configuration lists, exclusions included.
func Configured(cfg *config.Config) []matrix.Cell {
	levels := map[matrix.Platform][]matrix.Level{}
	for _, platform := range matrix.Platforms() {
		levels[platform] = configuredLevels(cfg, platform)
	}
	var cells []matrix.Cell
	for _, cell := range matrix.Cells() {
		hasLevel := slices.ContainsFunc(levels[cell.Platform], func(l matrix.Level) bool { return l.Name == cell.Level })
		if hasLevel && listed(cfg.Platforms, cell.Platform) && listed(cfg.Backends, cell.Backend) && absence(cell) == nil {
			cells = append(cells, cell)
		}
	}
	return cells
}

// configuredLevels returns those of a platform's levels that the configuration lists, or all if it lists none of them:
// a list of x86 levels says nothing about Arm's.
func configuredLevels(cfg *config.Config, platform matrix.Platform) []matrix.Level {
	var levels []matrix.Level
	for _, level := range matrix.Levels(platform) {
		if slices.Contains(cfg.Levels, level.Name) {
			levels = append(levels, level)
		}
	}
	if len(levels) == 0 {
		return matrix.Levels(platform)
	}
	return levels
}

// absence says why a cell's backend does not exist on its platform, or returns nil.
func absence(cell matrix.Cell) error {
	_, err := backends.Needs(cell.Platform, cell.Backend)
	return err
}

func listed[T comparable](list []T, value T) bool {
	return len(list) == 0 || slices.Contains(list, value)
}

// Wanted returns the cells that a configuration asks for. It wants an optional platform or backend only if it lists it.
func Wanted(cfg *config.Config) []matrix.Cell {
	return slices.DeleteFunc(Configured(cfg), func(cell matrix.Cell) bool {
		_, excluded := cfg.Excluded(cell)
		needs, _ := backends.Needs(cell.Platform, cell.Backend)
		optionalPlatform := len(cfg.Platforms) == 0 && platforms.Of(cell.Platform).Optional
		optionalBackend := len(cfg.Backends) == 0 && needs.Optional
		return excluded || optionalPlatform || optionalBackend
	})
}
