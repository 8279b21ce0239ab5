package build

import (
	"context"
	"slices"
	"strings"

	"github.com/ggmlpack/ggmlpack/host"
	"github.com/ggmlpack/ggmlpack/internal/backends"
	"github.com/ggmlpack/ggmlpack/internal/base/fault"
	"github.com/ggmlpack/ggmlpack/matrix"
	"github.com/ggmlpack/ggmlpack/recipes"
)

// selection is the cells that a command line asks for.
type selection struct {
	cells []matrix.Cell
	// outright holds the cells that were named without a glob, and so may not be skipped.
	outright map[matrix.Cell]bool
	// forHost holds the backends chosen for this machine's GPUs, which default to those GPUs' own targets.
	forHost map[matrix.Backend]bool
}

func (b *Builder) selectCells(ctx context.Context, texts []string) (*selection, error) {
	s := &selection{outright: map[matrix.Cell]bool{}, forHost: map[matrix.Backend]bool{}}
	chosen := map[matrix.Cell]bool{}
	texts = slices.Collect(
		strings.FieldsFuncSeq(strings.Join(texts, ","), func(r rune) bool { return r == ',' || r == ' ' }),
	)
	if len(texts) == 0 {
		texts = []string{"all"}
	}
	for _, text := range texts {
		cells, err := b.resolve(ctx, text, s)
		if err != nil {
			return nil, err
		}
		for _, cell := range cells {
			chosen[cell] = true
		}
	}
	s.cells = slices.DeleteFunc(matrix.Cells(), func(cell matrix.Cell) bool { return !chosen[cell] })
	return s, nil
}

func (b *Builder) resolve(ctx context.Context, text string, s *selection) ([]matrix.Cell, error) {
	first, rest, narrowed := strings.Cut(strings.TrimSuffix(text, "/"), "/")
	if strings.EqualFold(first, "host") {
		if _, err := matrix.ParsePlatform(string(b.machine.platform)); err != nil {
			return nil, fault.Inputf(
				"ggmlpack does not build for this machine's platform, %s; name one that `ggmlpack matrix` lists",
				b.machine.platform,
			)
		}
		if !narrowed {
			return b.hostCells(ctx, s), nil
		}
		text = string(b.machine.platform) + "/" + rest
	}
	selector, err := matrix.ParseSelector(text)
	if err != nil {
		return nil, err
	}
	cells, err := selector.Select(configured(b.config))
	if err != nil {
		// The command line may reach past the configuration's lists, or name a backend that a platform cannot have.
		if cells, err = selector.Select(matrix.Cells()); err != nil {
			return nil, err
		}
		_, absent := backends.Needs(cells[0].Platform, cells[0].Backend)
		cells = slices.DeleteFunc(cells, func(cell matrix.Cell) bool {
			_, absent := backends.Needs(cell.Platform, cell.Backend)
			return absent != nil
		})
		if len(cells) == 0 {
			return nil, fault.Inputf("selector %q matches nothing: %w", selector, absent)
		}
	}
	for _, cell := range cells {
		s.outright[cell] = s.outright[cell] || selector.Outright()
	}
	return cells, nil
}

// hostCells are the baseline and the best level that this machine runs and its compiler has, for the CPU and each backend whose GPU is present.
func (b *Builder) hostCells(ctx context.Context, s *selection) []matrix.Cell {
	platform := b.machine.platform
	known := configured(b.config)
	levels := matrix.Levels(platform)
	if narrowed := slices.DeleteFunc(
		slices.Clone(levels),
		func(l matrix.Level) bool { return !slices.Contains(b.config.Levels, l.Name) },
	); len(
		narrowed,
	) > 0 {
		levels = narrowed
	}
	best := levels[0]
	tools, noTools := b.toolsFor(ctx, platform, matrix.CPU)
	for _, level := range levels {
		if level.Rank > best.Rank && b.machine.runs(level) && (noTools != nil || tools.Compiler.Lacks(level.Name) == nil) {
			best = level
		}
	}
	var cells []matrix.Cell
	for _, level := range []string{levels[0].Name, best.Name} {
		cpu := matrix.Cell{Platform: platform, Backend: matrix.CPU, Level: level}
		cells = append(cells, cpu)
		s.outright[cpu] = true
		for backend := range b.gpus(ctx) {
			if cell := (matrix.Cell{Platform: platform, Backend: backend, Level: level}); slices.Contains(known, cell) {
				if _, err := b.nativeTargets(ctx, backend); err != nil && len(b.config.GPUTargets[backend]) == 0 {
					b.sayOnce("%s is left out, as %v", backend, err)
					continue
				}
				cells = append(cells, cell)
				s.forHost[backend] = true
			}
		}
	}
	return cells
}

// machine is what the builder needs to know of the computer it runs on.
type machine struct {
	platform matrix.Platform
	features []string
	// gpus is nil until it is first needed, as asking starts the drivers.
	gpus map[matrix.Backend][]string
}

func thisMachine() machine { return machine{platform: host.Platform(), features: host.CPUFeatures()} }

func (m machine) runs(level matrix.Level) bool {
	return !slices.ContainsFunc(
		level.Features,
		func(feature string) bool { return !slices.Contains(m.features, feature) },
	)
}

// gpus maps each backend that has a GPU on this machine to those GPUs' targets.
func (b *Builder) gpus(ctx context.Context) map[matrix.Backend][]string {
	if b.machine.gpus == nil {
		description, err := host.Describe(ctx, host.Everything())
		if err != nil {
			b.progress.Printf("warning: this machine's GPUs could not be listed, so none is built for: %v", err)
			description = &host.Description{}
		}
		b.machine.gpus = backends.ForHost(func(api string) (gpus []recipes.GPU) {
			driver := description.Driver(host.API(api))
			for _, device := range driver.Devices {
				if device.Type != host.Software {
					gpus = append(gpus, recipes.GPU{Vendor: device.Vendor, Target: device.Target, DriverVersion: driver.Version})
				}
			}
			return gpus
		})
	}
	return b.machine.gpus
}
