package build

import (
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/ggmlpack/ggmlpack/internal/backends"
	"github.com/ggmlpack/ggmlpack/matrix"
	"github.com/ggmlpack/ggmlpack/recipes"
)

// DeviceCodeBuild compiles some of a module's GPU targets on a Linux machine of its own, before the shard that joins them.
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
	// shared holds the modules whose device code serves all platforms.
	shared map[matrix.Cell]time.Duration
	// ahead holds the builds for each backend that has too many targets for one machine.
	ahead map[matrix.Backend][]DeviceCodeBuild
}

// shardCosts is given the cells that go to the locked toolchain's runner.
func (b *Builder) shardCosts(cells []matrix.Cell, project time.Duration) *shardCosts {
	c := &shardCosts{
		alone:   b.cost,
		project: project,
		shared:  map[matrix.Cell]time.Duration{},
		ahead:   map[matrix.Backend][]DeviceCodeBuild{},
	}
	for _, backend := range matrix.Backends() {
		var modules []matrix.Cell
		var compiled []string
		var builds []DeviceCodeBuild
		host := map[matrix.Cell]time.Duration{}
		for _, cell := range cells {
			if cell.Backend != backend {
				continue
			}
			targets, each := b.splitTargets(cell)
			if len(targets) == 0 {
				continue
			}
			// The host half is compiled once, but each file is preprocessed for every target.
			modules = append(modules, cell)
			host[cell] = hostHalf(each) + each/10*time.Duration(len(targets)-1)
			fresh := slices.DeleteFunc(targets, func(target string) bool { return slices.Contains(compiled, target) })
			c.shared[cell] = each * time.Duration(len(fresh))
			if len(compiled) > 0 {
				c.shared[cell] += host[cell]
			}
			compiled = append(compiled, fresh...)
			// Every shard waits for these builds, so they get half the limit.
			for some := range slices.Chunk(fresh, max(1, int(shardLimit/2/each))) {
				builds = append(builds, DeviceCodeBuild{
					Cells: cell.String(), GPUTargets: string(backend) + "=" + strings.Join(some, ","),
					Minutes: minutes(each*time.Duration(len(some)) + platformCost + project),
				})
			}
		}
		if c.total(modules) > shardLimit {
			c.ahead[backend] = builds
			for _, cell := range modules {
				c.shared[cell] = host[cell]
			}
		}
	}
	return c
}

// splitTargets returns the GPU targets of a module whose device code is cached by target, and the cost of one.
func (b *Builder) splitTargets(cell matrix.Cell) ([]string, time.Duration) {
	needs, _ := backends.Needs(cell.Platform, cell.Backend)
	if b.system || !needs.CrossWhenLocked {
		return nil, 0
	}
	target := recipes.Target{
		Platform:   cell.Platform,
		Locked:     true,
		SDK:        needs.SDK.Locked,
		GPUTargets: b.config.GPUTargets[cell.Backend],
	}
	// Only the machine that builds can judge a target such as "native".
	module, err := backends.Recipe(cell.Backend).Module(target)
	if err != nil || module.SplitCUDA == nil {
		return nil, 0
	}
	return strings.Split(module.Options["CMAKE_CUDA_ARCHITECTURES"], ";"), max(needs.Cost, time.Minute)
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
			sum = sum + platformCost + c.project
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
		if slices.ContainsFunc(
			l.cells,
			func(cell matrix.Cell) bool { return cell.Backend == backend && c.shared[cell] > 0 },
		) {
			builds = append(builds, c.ahead[backend]...)
		}
	}
	for i := range builds {
		builds[i].Name = fmt.Sprintf("%s-%d", l.name, i+1)
	}
	return builds
}
