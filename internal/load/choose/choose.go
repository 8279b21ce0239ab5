// Package choose says what a release loads on a machine, and why not the rest. It reads nothing but its arguments.
package choose

import (
	"cmp"
	"slices"

	"github.com/ggmlpack/ggmlpack/bundles"
	"github.com/ggmlpack/ggmlpack/host"
	"github.com/ggmlpack/ggmlpack/internal/base"
	"github.com/ggmlpack/ggmlpack/internal/base/fault"
	"github.com/ggmlpack/ggmlpack/matrix"
)

// selection is one choice while it is being made.
type selection struct {
	policy     Policy
	index      *bundles.Index
	host       *host.Description
	failed     Failures
	gpus       []*GPU
	cpus       []*CPU
	candidates []*Candidate
}

// Choose takes a policy that is resolved for the index. With an [*UnusableError] it still returns the result, as far
// as it got.
func Choose(index *bundles.Index, machine *host.Description, policy Policy, failed Failures) (*Result, error) {
	if err := policy.Required.Check(index); err != nil {
		return nil, err
	}
	view := Loadable(index)
	if err := refuseLinked(index, view, policy); err != nil {
		return nil, err
	}
	// A full description must give the choice that Open makes from the few drivers it asks.
	asked := *machine
	asked.Drivers = nil
	for _, api := range policy.Query(view, machine.Platform).APIs {
		asked.Drivers = append(asked.Drivers, machine.Driver(api))
	}
	c := &selection{policy: policy, index: view, host: &asked, failed: failed, gpus: mergeCards(&asked)}
	result := newResult(view, machine.Platform)
	if why := c.evaluateCPUs(); why != nil {
		result.Rejected = append(result.Rejected, why.Of(bundles.Bundle{Backend: matrix.CPU}))
		return result, Unusable("the release cannot run on this "+string(machine.Platform)+" machine:", result.Rejected...)
	}
	for _, bundle := range view.Bundles {
		if bundle.Platform == machine.Platform && bundle.Backend != matrix.CPU {
			c.candidates = append(c.candidates, c.evaluate(bundle))
		}
	}
	slices.SortStableFunc(c.candidates, c.compare)
	result.CPU = *c.keepOneCore()
	c.keepOnePerFamily()
	result.Backends = c.assignCards()
	c.record(result)
	return result, c.checkDemands(result)
}

func refuseLinked(index, loadable *bundles.Index, policy Policy) error {
	if (bundles.Bundle{Variant: policy.Variant}).IsLinked() {
		return fault.Inputf("variant %s is for programs that load no backends, so it can only be installed; "+
			"leave the variant out", policy.Variant)
	}
	if len(loadable.Bundles) == 0 && len(index.Bundles) > 0 {
		return fault.Inputf("%s is a linked bundle, for programs that load no backends; "+
			"give the loader the release that it came from", index.Bundles[0])
	}
	return nil
}

// compare orders candidates, best first.
func (c *selection) compare(a, b *Candidate) int {
	place := func(next *Candidate) int {
		return indexOrEnd(c.policy.named(), func(name matrix.Backend) bool { return Covers(name, next.Backend()) })
	}
	return cmp.Or(
		cmp.Compare(place(a), place(b)),
		cmp.Compare(b.Traits.Priority, a.Traits.Priority),
		c.compareVariants(a.Bundle, b.Bundle),
	)
}

func (c *selection) usable() []*Candidate {
	return base.Filter(c.candidates, func(next *Candidate) bool { return next.refused == nil })
}

// keepOnePerFamily decides between bundles such as cuda12 and cuda13, whose modules and devices have the same names.
// The one that drives more cards stays.
func (c *selection) keepOnePerFamily() {
	best := map[string]*Candidate{}
	for _, next := range c.usable() {
		if other := best[next.Traits.Family]; other == nil || len(next.GPUs) > len(other.GPUs) {
			best[next.Traits.Family] = next
		}
	}
	for _, next := range c.usable() {
		winner := best[next.Traits.Family]
		if winner == next {
			continue
		}
		next.refused = Refuse(ReasonOutranked,
			"%s is used in its place, and one process holds only one of the two", winner.Bundle)
		if len(winner.GPUs) > len(next.GPUs) {
			next.refused.Message += "; that one drives more of the cards"
		}
	}
}

// routesTo lists the usable candidates that can drive a card, best first.
func (c *selection) routesTo(gpu *GPU) []*Candidate {
	routes := base.Filter(c.usable(), func(next *Candidate) bool { return slices.Contains(next.GPUs, gpu) })
	if gpu.vendor == "" || len(c.policy.Only)+len(c.policy.Prefer) > 0 {
		return routes
	}
	if i := slices.IndexFunc(routes, func(next *Candidate) bool { return next.rules.BestFor == gpu.vendor }); i > 0 {
		return slices.Concat(routes[i:i+1], routes[:i], routes[i+1:])
	}
	return routes
}

// rankCards gives each card its routes, and sorts the cards. It returns each card's best route.
func (c *selection) rankCards() map[*GPU]*Candidate {
	best := map[*GPU]*Candidate{}
	for _, gpu := range c.gpus {
		gpu.Routes = []matrix.Backend{}
		for _, route := range c.routesTo(gpu) {
			gpu.Routes = append(gpu.Routes, route.Backend())
			best[gpu] = cmp.Or(best[gpu], route)
		}
	}
	usable := c.usable()
	place := func(gpu *GPU) int {
		return indexOrEnd(usable, func(next *Candidate) bool { return next == best[gpu] })
	}
	slices.SortStableFunc(c.gpus, func(a, b *GPU) int {
		return cmp.Or(CompareTypes(a.Type, b.Type), cmp.Compare(place(a), place(b)), cmp.Compare(b.Memory, a.Memory))
	})
	return best
}

// assignCards returns the backends to load, best first: each card's best route, and those that need no card.
func (c *selection) assignCards() []*Candidate {
	var chosen []*Candidate
	insert := func(at int, next *Candidate) {
		if next != nil && !next.chosen {
			next.chosen = true
			chosen = slices.Insert(chosen, at, next)
		}
	}
	best := c.rankCards()
	for _, gpu := range c.gpus {
		insert(len(chosen), best[gpu])
	}
	for _, next := range c.usable() {
		switch {
		case next.Driver.API == "" && next.Traits.Priority > 0:
			// Nothing tells which cards it drives, so its priority alone places it.
			insert(indexOrEnd(chosen, func(other *Candidate) bool { return c.compare(next, other) < 0 }), next)
		case c.policy.AllUsable || len(c.policy.Only) > 0 || next.Driver.API == "":
			insert(len(chosen), next)
		case !next.chosen:
			gpu := next.GPUs[0]
			next.refused = Refuse(ReasonOutranked, "%s drives %s; %s=%s uses this one",
				gpu.Routes[0], gpu.Name, BackendVariable, next.Backend())
		}
	}
	return chosen
}
