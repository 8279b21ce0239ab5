package choose

import (
	"cmp"
	"slices"
	"strings"

	"github.com/ggmlpack/ggmlpack/bundles"
	"github.com/ggmlpack/ggmlpack/internal/base"
)

// narrowToTarget replaces the candidate's parts with those for one GPU target, if all its cards run the same.
// A whole part stays if only that is on the machine, or if the smaller one did not arrive.
func (c *selection) narrowToTarget(next *Candidate) {
	target := next.commonTarget()
	if target == "" || c.policy.WholeParts {
		return
	}
	for i, whole := range next.Parts {
		part, ok := c.index.ForTarget(whole, target)
		if !ok || c.failed[OfPart(part)] != nil {
			continue
		}
		if has := c.policy.IsOnMachine; has == nil || has(part) || !has(whole) {
			next.Parts[i] = part
		}
	}
}

// commonTarget returns the target whose code the driver would take from the whole module for every card, or "".
func (next *Candidate) commonTarget() string {
	var targets []string
	for _, gpu := range next.GPUs {
		targets = append(targets, next.bestTarget(gpu))
	}
	if len(slices.Compact(targets)) != 1 {
		return ""
	}
	return targets[0]
}

func (next *Candidate) bestTarget(gpu *GPU) string {
	device := next.View(gpu)
	var runnable []string
	for _, module := range OfKind(next.Parts, bundles.KindBackend) {
		for _, requirement := range module.Requires {
			for _, target := range requirement.Targets {
				alone := []bundles.Requirement{{Type: bundles.RequireGPUTargets, Targets: []bundles.GPUTarget{target}}}
				if device.Target != "" && lacksCode(alone, device, next.Driver, next.variables) == nil {
					runnable = append(runnable, target.Name)
				}
			}
		}
	}
	if len(runnable) == 0 {
		return ""
	}
	return slices.MaxFunc(runnable, compareTargets)
}

// compareTargets orders targets that one card runs, worst first. A driver takes machine code before PTX, code for the
// card itself before AMD's generic code, and otherwise the newest.
func compareTargets(a, b string) int {
	isFallback := func(name string) bool {
		return strings.HasPrefix(name, "compute_") || strings.HasSuffix(name, "generic")
	}
	if isFallback(a) != isFallback(b) {
		if isFallback(a) {
			return -1
		}
		return 1
	}
	number := func(name string) string { return strings.Trim(name, "_abcdefghijklmnopqrstuvwxyz") }
	return cmp.Or(base.CompareVersions(number(a), number(b)), cmp.Compare(a, b))
}
