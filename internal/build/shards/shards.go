// Package shards spreads the cells of a build over the machines of a GitHub Actions workflow. It does no I/O.
package shards

import (
	"slices"
	"strings"
	"time"

	"github.com/ggmlpack/ggmlpack/internal/build/launch"
	"github.com/ggmlpack/ggmlpack/internal/config"
	"github.com/ggmlpack/ggmlpack/matrix"
)

// Shard is one machine's share of a build. Its lists are separated by spaces, as a workflow's matrix gives only text
// to a step.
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

// Request is a build to spread.
type Request struct {
	Config *config.Config
	Cells  []matrix.Cell
	// Count is the number of machines. Zero takes as many as shorten the build.
	Count int
	// Limit is the most CPU time for one machine. Zero is [DefaultLimit].
	Limit time.Duration
	// System is set when the machines' own tools build.
	System bool
	// IsSet, if not nil, reports whether the machines will have a variable that names an SDK of the user's.
	IsSet func(variable string) bool
	// ProjectCost is the CPU time that a shard spends on the project, for each of its platforms.
	ProjectCost time.Duration
	Launchers   launch.Table
	// Say gets the warnings. It may be given the same line many times.
	Say func(format string, args ...any)
}

// Split returns shards that together build each part of the cells once, apart from the cores.
func Split(request Request) ([]Shard, error) {
	cells := slices.DeleteFunc(slices.Clone(request.Cells), func(cell matrix.Cell) bool {
		_, excluded := request.Config.Excluded(cell)
		return excluded
	})
	runnerOf := request.lockedRunner
	if request.System {
		runnerOf = request.systemRunner(cells)
	}
	work := workByRunner(cells, runnerOf)
	costs := newCosts(request, work[linuxRunner()])
	loads, err := balance(work, request.Count, costs)
	if err != nil {
		return nil, err
	}
	shards := make([]Shard, len(loads))
	for i, l := range loads {
		shards[i] = Shard{
			Name:       l.name,
			Runner:     l.runner,
			Setup:      setupFor(request, l),
			Cells:      spaced(l.cells),
			Minutes:    minutes(l.cost),
			DeviceCode: costs.deviceCodeFor(l),
		}
		// Only a need for MSVC or Xcode takes a platform off Linux.
		if !strings.HasPrefix(l.runner, "ubuntu") {
			shards[i].Toolchain = "system"
		}
		if l.cost > costs.limit {
			request.Say("warning: %s, with %s, takes about %d minutes of CPU time, which is over the limit of %d, and "+
				"GitHub ends a job after six hours; name fewer gpu-targets, allow more shards, or give it a larger runner",
				l.name, l.cells[0], minutes(l.cost), minutes(costs.limit))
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
