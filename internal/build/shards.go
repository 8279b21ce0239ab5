package build

import (
	"cmp"
	"context"
	"slices"
	"strings"
	"time"

	"github.com/ggmlpack/ggmlpack/internal/backends"
	"github.com/ggmlpack/ggmlpack/internal/base/platforms"
	"github.com/ggmlpack/ggmlpack/internal/projects"
	"github.com/ggmlpack/ggmlpack/internal/toolchains"
	"github.com/ggmlpack/ggmlpack/matrix"
)

// Shard is one machine's share of a build. Its lists are separated by spaces, as a workflow's matrix gives only text to a step.
type Shard struct {
	Name   string `json:"name"`
	Runner string `json:"runner"`
	// Toolchain is "system" where the runner's own compiler builds the shard, and otherwise empty.
	Toolchain string `json:"toolchain"`
	// Setup names the SDKs that the workflow installs first, as the lock lacks them.
	Setup string `json:"setup"`
	Cells string `json:"cells"`
	// Minutes is the rough CPU time, once the builds in DeviceCode have run.
	Minutes    int               `json:"minutes"`
	DeviceCode []DeviceCodeBuild `json:"device_code,omitempty"`
}

// Shards spreads the selected cells over count machines, or over as many as shorten the build if count is 0.
func (b *Builder) Shards(ctx context.Context, selectors []string, count int) ([]Shard, error) {
	selected, err := b.selectCells(ctx, selectors)
	if err != nil {
		return nil, err
	}
	cells := slices.DeleteFunc(selected.cells, func(cell matrix.Cell) bool {
		_, excluded := b.config.Excluded(cell)
		return excluded
	})
	var project time.Duration
	if len(b.config.Project.Targets()) > 0 {
		tree, err := b.getSource(ctx)
		if err != nil {
			return nil, err
		}
		project = projects.Cost(tree, len(b.config.Project.Programs) > 0)
	}
	runnerOf := Runner
	if b.system {
		runnerOf = systemRunner(cells)
	}
	work := workByRunner(cells, runnerOf)
	costs := b.shardCosts(work[platforms.Of(matrix.LinuxX64).Runner], project)
	loads, err := balance(work, count, costs)
	if err != nil {
		return nil, err
	}
	shards := make([]Shard, len(loads))
	for i, l := range loads {
		shards[i] = Shard{
			Name:       l.name,
			Runner:     l.runner,
			Setup:      b.setupFor(l),
			Cells:      spaced(l.cells),
			Minutes:    minutes(l.cost),
			DeviceCode: costs.deviceCodeFor(l),
		}
		// Only a need for MSVC or Xcode takes a platform off Linux.
		if !strings.HasPrefix(l.runner, "ubuntu") {
			shards[i].Toolchain = "system"
		}
		if l.cost > shardLimit {
			b.progress.Printf(
				"warning: %s, with %s, takes about %.1f hours on two cores, and GitHub ends a job after six; name fewer gpu-targets, or allow more shards",
				l.name,
				l.cells[0],
				l.cost.Hours()/2,
			)
		}
	}
	return shards, nil
}

func minutes(cost time.Duration) int { return int(cost.Round(time.Minute) / time.Minute) }

func spaced(cells []matrix.Cell) string {
	var names []string
	for _, cell := range cells {
		names = append(names, cell.String())
	}
	return strings.Join(names, " ")
}

// systemRunner serves a build without the locked toolchain. One backend that cannot be cross-compiled then takes its
// whole platform to that platform's own runner.
func systemRunner(cells []matrix.Cell) func(matrix.Platform, matrix.Backend) string {
	native := map[matrix.Platform]string{}
	for _, cell := range cells {
		if needs, _ := backends.Needs(cell.Platform, cell.Backend); needs.NativeOnly {
			native[cell.Platform] = platforms.Of(cell.Platform).Runner
		}
	}
	return func(platform matrix.Platform, backend matrix.Backend) string {
		return cmp.Or(native[platform], Runner(platform, backend))
	}
}

// workByRunner returns one cell for each part. Every shard builds the core, and two compilers give two different ones.
// So all of a platform goes to one kind of runner, but for Windows, where a release can hold a second core for MSVC.
// That core needs CPU levels of its own.
func workByRunner(cells []matrix.Cell, runnerOf func(matrix.Platform, matrix.Backend) string) map[string][]matrix.Cell {
	runners := map[matrix.Platform]string{}
	for _, cell := range cells {
		if runner := runnerOf(cell.Platform,
			cell.Backend); runners[cell.Platform] == "" ||
			runner != runnerOf(cell.Platform, matrix.CPU) {
			runners[cell.Platform] = runner
		}
	}
	type part struct {
		matrix.Cell
		runner string
	}
	work := map[string][]matrix.Cell{}
	seen := map[part]bool{}
	for _, cell := range cells {
		runner := runners[cell.Platform]
		if cell.Platform.OS() == "windows" {
			runner = runnerOf(cell.Platform, cell.Backend)
		}
		if strings.HasPrefix(runner, "windows") && lacksUnderMSVC(cell) &&
			slices.ContainsFunc(cells, func(other matrix.Cell) bool {
				return other.Platform == cell.Platform && other.Backend == cell.Backend && !lacksUnderMSVC(other)
			}) {
			continue
		}
		module := part{matrix.Cell{Platform: cell.Platform, Backend: cell.Backend}, runner}
		level := part{matrix.Cell{Platform: cell.Platform, Level: cell.Level}, runner}
		switch {
		case cell.Backend != matrix.CPU && !seen[module]:
			work[runner] = append(work[runner], cell)
		case !seen[level]:
			work[runner] = append(work[runner], matrix.Cell{Platform: cell.Platform, Backend: matrix.CPU, Level: cell.Level})
		}
		seen[module] = true
		seen[level] = true
	}
	return work
}

func lacksUnderMSVC(cell matrix.Cell) bool {
	return (&toolchains.Compiler{ABI: toolchains.ABIMSVC}).Lacks(cell.Level) != nil
}
