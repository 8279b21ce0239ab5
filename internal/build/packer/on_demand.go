package packer

import (
	"github.com/ggmlpack/ggmlpack/bundles"
	"github.com/ggmlpack/ggmlpack/recipes"
)

// onDemandFor describes the runtime part that a module can start without. Its targets are those of the built module.
func onDemandFor(module bundles.Part, declared *recipes.OnDemand) *bundles.OnDemand {
	onDemand := &bundles.OnDemand{Name: declared.Name, Targets: []bundles.GPUTarget{}}
	for _, requirement := range module.Requires {
		for _, target := range requirement.Targets {
			if declared.Spares(target.Name) {
				onDemand.Targets = append(onDemand.Targets, target)
			}
		}
	}
	return onDemand
}
