package shards

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/ggmlpack/ggmlpack/internal/backends"
	"github.com/ggmlpack/ggmlpack/internal/build/plan"
	"github.com/ggmlpack/ggmlpack/matrix"
	"github.com/ggmlpack/ggmlpack/recipes"
)

// DeviceCodeBuild compiles some of a module's GPU targets on a Linux machine of its own, before the shard that joins
// them.
type DeviceCodeBuild struct {
	Name  string `json:"name"`
	Cells string `json:"cells"`
	// GPUTargets is the value for --gpu-targets.
	GPUTargets string `json:"gpu_targets"`
	Minutes    int    `json:"minutes"`
}

// shardCosts knows what each cell adds to its shard.
type shardCosts struct {
	// alone is the cost of a cell that shares nothing, and project is what a shard pays for each of its platforms.
	alone   func(matrix.Cell) time.Duration
	project time.Duration
	// limit is the most that one machine should be given.
	limit time.Duration
	// shared holds the modules whose device code serves all platforms.
	shared map[matrix.Cell]time.Duration
	// ahead holds the builds for each backend that has too many targets for one machine.
	ahead map[matrix.Backend][]DeviceCodeBuild
}

// newCosts is given the cells that go to the locked toolchain's runner.
func newCosts(request Request, cells []matrix.Cell) *shardCosts {
	c := &shardCosts{
		alone:   func(cell matrix.Cell) time.Duration { return plan.Cost(request.Config, cell) },
		project: request.ProjectCost,
		limit:   cmp.Or(request.Limit, DefaultLimit),
		shared:  map[matrix.Cell]time.Duration{},
		ahead:   map[matrix.Backend][]DeviceCodeBuild{},
	}
	for _, backend := range matrix.Backends() {
		own := slices.DeleteFunc(slices.Clone(cells), func(cell matrix.Cell) bool { return cell.Backend != backend })
		c.shareDeviceCode(request, backend, own)
	}
	return c
}

// shareDeviceCode charges each GPU target of a backend to the first of its modules that has it. If they do not fit one
// machine together, the targets are compiled ahead, and each module costs only its host half.
func (c *shardCosts) shareDeviceCode(request Request, backend matrix.Backend, cells []matrix.Cell) {
	var modules []matrix.Cell
	var compiled []string
	var builds []DeviceCodeBuild
	hostCosts := map[matrix.Cell]time.Duration{}
	for _, cell := range cells {
		groups, each := deviceTargets(request, cell)
		if len(groups) == 0 {
			continue
		}
		modules = append(modules, cell)
		// The host half is compiled once, but each file is preprocessed for every target.
		hostCosts[cell] = plan.HostCost(each) + each/10*time.Duration(len(slices.Concat(groups...))-1)
		if len(compiled) > 0 {
			c.shared[cell] = hostCosts[cell]
		}
		// Every shard waits for these builds, so they get half the limit.
		for _, some := range batches(without(groups, compiled), each, c.limit/2) {
			c.shared[cell] += some.cost
			compiled = append(compiled, some.targets...)
			builds = append(builds, DeviceCodeBuild{
				Cells:      cell.String(),
				GPUTargets: string(backend) + "=" + strings.Join(some.targets, ","),
				Minutes:    minutes(some.cost + platformCost + c.project),
			})
		}
	}
	if c.total(modules) > c.limit {
		c.ahead[backend] = builds
		maps.Copy(c.shared, hostCosts)
	}
}

// deviceTargets returns the groups of GPU targets of a module whose device code is cached by target, and the cost of one target.
func deviceTargets(request Request, cell matrix.Cell) ([][]string, time.Duration) {
	needs, _ := backends.Needs(cell.Platform, cell.Backend)
	if !needs.CrossWhenLocked || !request.usesLock(needs) {
		return nil, 0
	}
	module, err := backends.Recipe(cell.Backend).Module(recipes.Target{
		Platform:   cell.Platform,
		Locked:     true,
		SDK:        append(slices.Clone(needs.SDK.Locked), needs.Runtime.Name),
		GPUTargets: request.Config.GPUTargets[cell.Backend],
		CuBLAS:     request.Config.CuBLAS,
	})
	if err != nil {
		// Only the machine that builds can judge a target such as "native".
		return nil, 0
	}
	return request.Launchers.DeviceTargets(module), max(needs.Cost, time.Minute)
}

func (c *shardCosts) of(cell matrix.Cell) time.Duration {
	if cost, ok := c.shared[cell]; ok {
		return cost
	}
	return c.alone(cell)
}

// total is the cost of a machine that builds these cells.
func (c *shardCosts) total(cells []matrix.Cell) (sum time.Duration) {
	seen := map[matrix.Platform]bool{}
	for _, cell := range cells {
		sum += c.of(cell)
		if !seen[cell.Platform] {
			sum += platformCost + c.project
			seen[cell.Platform] = true
		}
	}
	return sum
}

// together reports whether two cells must go to one machine, as they share their device code.
func (c *shardCosts) together(a, b matrix.Cell) bool {
	return a.Backend == b.Backend && c.shared[a] > 0 && c.shared[b] > 0
}

// deviceCodeFor returns the builds that a machine waits for. Their names start with its own.
func (c *shardCosts) deviceCodeFor(l *load) (builds []DeviceCodeBuild) {
	for _, backend := range matrix.Backends() {
		sharesCode := func(cell matrix.Cell) bool { return cell.Backend == backend && c.shared[cell] > 0 }
		if slices.ContainsFunc(l.cells, sharesCode) {
			builds = append(builds, c.ahead[backend]...)
		}
	}
	for i := range builds {
		builds[i].Name = fmt.Sprintf("%s-%d", l.name, i+1)
	}
	return builds
}
