package shards

import (
	"slices"
	"time"
)

// batch is the GPU targets that one machine compiles.
type batch struct {
	targets []string
	cost    time.Duration
}

// batches divides groups of targets among machines, so that none exceeds limit with more than one target.
// A target costs each, or a third of that after another of its group. So a group stays together if it fits.
func batches(groups [][]string, each, limit time.Duration) []batch {
	further := each / 3
	most := 1 + max(0, int((limit-each)/further))
	var all []batch
	for _, group := range groups {
		for some := range slices.Chunk(group, most) {
			cost := each + further*time.Duration(len(some)-1)
			if len(all) == 0 || all[len(all)-1].cost+cost > limit {
				all = append(all, batch{})
			}
			last := &all[len(all)-1]
			last.targets = append(last.targets, some...)
			last.cost += cost
		}
	}
	return all
}

// without returns the groups less these targets.
func without(groups [][]string, targets []string) [][]string {
	isDropped := func(target string) bool { return slices.Contains(targets, target) }
	var left [][]string
	for _, group := range groups {
		left = append(left, slices.DeleteFunc(slices.Clone(group), isDropped))
	}
	return left
}
