package plan

import (
	"context"
	"slices"
	"strings"

	"github.com/ggmlpack/ggmlpack/internal/base/fault"
	"github.com/ggmlpack/ggmlpack/matrix"
)

// Selection is the cells that a command line asks for.
type Selection struct {
	// Cells are in the matrix's order.
	Cells []matrix.Cell
	// Outright holds the cells that were named without a glob, and so may not be skipped.
	Outright map[matrix.Cell]bool
	// forHost holds the backends chosen for this machine's GPUs, which default to those GPUs' own targets.
	forHost map[matrix.Backend]bool
}

// Select resolves selectors, which commas or spaces may separate. With none it selects all.
func (p Planner) Select(ctx context.Context, selectors []string) (*Selection, error) {
	texts := strings.FieldsFunc(strings.Join(selectors, ","), func(r rune) bool { return r == ',' || r == ' ' })
	if len(texts) == 0 {
		texts = []string{"all"}
	}
	s := &Selection{Outright: map[matrix.Cell]bool{}, forHost: map[matrix.Backend]bool{}}
	chosen := map[matrix.Cell]bool{}
	for _, text := range texts {
		cells, err := p.resolve(ctx, text, s)
		if err != nil {
			return nil, err
		}
		for _, cell := range cells {
			chosen[cell] = true
		}
	}
	s.Cells = slices.DeleteFunc(matrix.Cells(), func(cell matrix.Cell) bool { return !chosen[cell] })
	return s, nil
}

// resolve returns one selector's cells, and marks them in s.
func (p Planner) resolve(ctx context.Context, text string, s *Selection) ([]matrix.Cell, error) {
	first, rest, narrowed := strings.Cut(strings.TrimSuffix(text, "/"), "/")
	if strings.EqualFold(first, "host") {
		platform := p.Tools.Machine().Platform
		if _, err := matrix.ParsePlatform(string(platform)); err != nil {
			return nil, fault.Inputf(
				"ggmlpack does not build for this machine's platform, %s; name one that `ggmlpack matrix` lists", platform,
			)
		}
		if !narrowed {
			return p.hostCells(ctx, s), nil
		}
		text = string(platform) + "/" + rest
	}
	selector, err := matrix.ParseSelector(text)
	if err != nil {
		return nil, err
	}
	cells, err := selector.Select(Configured(p.Config))
	if err != nil {
		// The command line may reach past the configuration's lists.
		cells, err = selectExisting(selector)
	}
	if err != nil {
		return nil, err
	}
	if selector.Outright() {
		for _, cell := range cells {
			s.Outright[cell] = true
		}
	}
	return cells, nil
}

// selectExisting selects from the whole matrix, less the backends that their platform cannot have.
func selectExisting(selector matrix.Selector) ([]matrix.Cell, error) {
	all, err := selector.Select(matrix.Cells())
	if err != nil {
		return nil, err
	}
	cells := slices.DeleteFunc(slices.Clone(all), func(cell matrix.Cell) bool { return absence(cell) != nil })
	if len(cells) == 0 {
		return nil, fault.Inputf("selector %q matches nothing: %w", selector, absence(all[0]))
	}
	return cells, nil
}

// hostCells are this machine's levels, for the CPU and for each backend whose GPU is present.
func (p Planner) hostCells(ctx context.Context, s *Selection) []matrix.Cell {
	platform := p.Tools.Machine().Platform
	known := Configured(p.Config)
	var cells []matrix.Cell
	for _, level := range p.hostLevels(ctx) {
		cpu := matrix.Cell{Platform: platform, Backend: matrix.CPU, Level: level}
		cells = append(cells, cpu)
		s.Outright[cpu] = true
		for backend := range p.Tools.GPUs(ctx) {
			cell := matrix.Cell{Platform: platform, Backend: backend, Level: level}
			if !slices.Contains(known, cell) {
				continue
			}
			_, err := p.Tools.NativeTargets(ctx, backend)
			if err != nil && len(p.Config.GPUTargets[backend]) == 0 {
				p.Say("%s is left out, as %v", backend, err)
				continue
			}
			cells = append(cells, cell)
			s.forHost[backend] = true
		}
	}
	return cells
}

// hostLevels are the baseline, and the best level that this machine runs and its compiler has.
func (p Planner) hostLevels(ctx context.Context) []string {
	machine := p.Tools.Machine()
	levels := configuredLevels(p.Config, machine.Platform)
	found, noTools := p.Tools.For(ctx, machine.Platform, matrix.CPU)
	best := levels[0]
	for _, level := range levels {
		// Without tools the cells are skipped later, with the reason.
		compiles := noTools != nil || found.Compiler.Lacks(level.Name) == nil
		if level.Rank > best.Rank && machine.Runs(level) && compiles {
			best = level
		}
	}
	return []string{levels[0].Name, best.Name}
}
