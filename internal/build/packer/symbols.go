package packer

import (
	"github.com/ggmlpack/ggmlpack/bundles"
	"github.com/ggmlpack/ggmlpack/internal/config"
	"github.com/ggmlpack/ggmlpack/internal/release"
)

// AddSymbols archives the symbols of those of a part's binaries that have any.
func (p Packer) AddSymbols(staged *release.Staged, inputs []release.Input) error {
	var files []release.Input
	for _, input := range inputs {
		if input.Symbols != "" {
			files = append(files,
				release.Input{Path: input.Path + release.DebugSuffix, Role: bundles.RoleData, Source: input.Symbols})
		}
	}
	if len(files) == 0 || p.Config.Symbols == config.NoSymbols {
		return nil
	}
	symbols, err := p.Archive(staged.Part, files)
	staged.Symbols = &bundles.Symbols{Archive: symbols.Archive, Files: symbols.Files}
	staged.SymbolsPath = symbols.ArchivePath
	return err
}
