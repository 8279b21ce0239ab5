package shards

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/ggmlpack/ggmlpack/internal/base/fault"
	"github.com/ggmlpack/ggmlpack/matrix"
)

const (
	// platformCost is what each shard pays once for each of its platforms: the toolchain and the core.
	platformCost = 2 * time.Minute
	// worthAMachine is the least work for which a further shard is made unasked.
	worthAMachine = 30 * time.Minute
	// DefaultLimit is the CPU time of five hours on two cores. GitHub ends a job after six.
	DefaultLimit = 2 * 5 * time.Hour
)

// load is one machine's cells, the costliest first.
type load struct {
	name, runner string
	cells        []matrix.Cell
	cost         time.Duration
}

// balance spreads each runner's work over its share of count machines.
func balance(work map[string][]matrix.Cell, count int, costs *shardCosts) ([]*load, error) {
	runners := slices.Sorted(maps.Keys(work))
	switch {
	case len(runners) == 0:
		return nil, fault.Inputf("the configuration excludes every selected cell, which leaves nothing to build")
	case count != 0 && count < len(runners):
		return nil, fault.Inputf("these cells need at least %d shards, one for each of %s",
			len(runners), strings.Join(runners, ", "))
	}
	totals := map[string]time.Duration{}
	machines := map[string]int{}
	longest := worthAMachine
	for _, runner := range runners {
		slices.SortStableFunc(work[runner], func(a, b matrix.Cell) int { return cmp.Compare(costs.of(b), costs.of(a)) })
		for _, cell := range work[runner] {
			totals[runner] += costs.of(cell)
		}
		machines[runner] = 1
		longest = max(longest, costs.of(work[runner][0]))
	}
	share := func(runner string) time.Duration {
		if machines[runner] == len(work[runner]) {
			return 0
		}
		return totals[runner] / time.Duration(machines[runner])
	}
	for made := len(runners); made != count; made++ {
		busiest := slices.MaxFunc(runners, func(a, b string) int { return cmp.Compare(share(a), share(b)) })
		if share(busiest) == 0 || count == 0 && share(busiest) <= longest {
			break
		}
		machines[busiest]++
	}
	divisible := func(l *load) bool {
		return l.cost > costs.limit &&
			slices.ContainsFunc(l.cells[1:], func(cell matrix.Cell) bool { return !costs.together(l.cells[0], cell) })
	}
	var all []*load
	for _, runner := range runners {
		loads := spread(work[runner], machines[runner], costs)
		for count == 0 && slices.ContainsFunc(loads, divisible) && machines[runner] < len(work[runner]) {
			machines[runner]++
			loads = spread(work[runner], machines[runner], costs)
		}
		for _, l := range loads {
			all = append(all, l)
			l.name = fmt.Sprintf("shard-%d", len(all))
			l.runner = runner
		}
	}
	return all, nil
}

// spread gives each cell, the costliest first, to the machine that would then be done soonest.
func spread(cells []matrix.Cell, machines int, costs *shardCosts) []*load {
	loads := make([]*load, machines)
	for i := range loads {
		loads[i] = new(load)
	}
	var placed []matrix.Cell
	for _, cell := range cells {
		if slices.ContainsFunc(placed, func(other matrix.Cell) bool { return costs.together(other, cell) }) {
			continue
		}
		group := slices.DeleteFunc(
			slices.Clone(cells),
			func(other matrix.Cell) bool { return other != cell && !costs.together(other, cell) },
		)
		with := func(l *load) time.Duration { return costs.total(slices.Concat(l.cells, group)) }
		best := slices.MinFunc(loads, func(a, b *load) int { return cmp.Compare(with(a), with(b)) })
		best.cost = with(best)
		best.cells = append(best.cells, group...)
		placed = append(placed, cell)
	}
	return slices.DeleteFunc(loads, func(l *load) bool { return len(l.cells) == 0 })
}
