package backends

import (
	"slices"

	"github.com/ggmlpack/ggmlpack/matrix"
	"github.com/ggmlpack/ggmlpack/recipes"
)

// ForHost returns the backends that are worth building for a machine's GPUs, with the distinct targets of those GPUs.
// Of one family it takes the backend that serves the most GPUs, and then the one with the highest priority.
func ForHost(gpusOf func(driver string) []recipes.GPU) map[matrix.Backend][]string {
	type candidate struct {
		backend matrix.Backend
		score   []int
		targets []string
	}
	best := map[string]candidate{}
	for _, backend := range matrix.Backends() {
		profile := Profile(backend)
		next := candidate{backend: backend, score: []int{0, profile.Traits.Priority}}
		for _, gpu := range gpusOf(profile.Traits.Driver) {
			if profile.Serves != nil && !profile.Serves(gpu) {
				continue
			}
			next.score[0]++
			if gpu.Target != "" && !slices.Contains(next.targets, gpu.Target) {
				next.targets = append(next.targets, gpu.Target)
			}
		}
		if next.score[0] > 0 && slices.Compare(next.score, best[backend.Family()].score) > 0 {
			best[backend.Family()] = next
		}
	}
	found := map[matrix.Backend][]string{}
	for _, chosen := range best {
		found[chosen.backend] = chosen.targets
	}
	return found
}
