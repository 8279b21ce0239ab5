package trial

import (
	"context"
	"fmt"
	"maps"

	"github.com/ggmlpack/ggmlpack/bundles"
	"github.com/ggmlpack/ggmlpack/internal/base"
	"github.com/ggmlpack/ggmlpack/internal/load/choose"
	"github.com/ggmlpack/ggmlpack/internal/load/fetch"
	"github.com/ggmlpack/ggmlpack/internal/load/process"
)

// prepareOrDrop is [Run.prepare], but puts a failure of the whole bundle down to the parts that it can do without.
// The next choice then takes the whole module for one target's that did not arrive, or leaves out the on-demand parts.
func (r *Run) prepareOrDrop(ctx context.Context, backend *choose.Candidate) (*process.Module, choose.Failures) {
	onDemand := base.Filter(backend.Parts, choose.IsOnDemand)
	if len(onDemand) > 0 && r.isLoadedWithoutOnDemand(backend) {
		why := choose.Refuse(choose.ReasonLoadFailed, "this process has loaded the module without it; start again")
		return nil, failuresOf(onDemand, why)
	}
	m, found := r.prepare(ctx, backend)
	why := found[choose.Whole(backend.Bundle)]
	if why == nil {
		return m, found
	}
	isAbsentTarget := func(part bundles.Part) bool { return part.Kind.IsForOneTarget() && !r.Release.Has(part) }
	if absent := base.Filter(backend.Parts, isAbsentTarget); len(absent) > 0 && why.Reason == choose.ReasonUnavailable {
		// With that reason, a run that must arrive whole would end here.
		return nil, failuresOf(absent, choose.Refuse(choose.ReasonLoadFailed, "%s", why.Message))
	}
	if len(onDemand) > 0 {
		return nil, failuresOf(onDemand, why)
	}
	return nil, found
}

// isLoadedWithoutOnDemand holds when an update has fetched the parts since this process loaded the module.
func (r *Run) isLoadedWithoutOnDemand(backend *choose.Candidate) bool {
	loaded := r.loadedModule(backend)
	rest := base.Filter(backend.Parts, func(part bundles.Part) bool { return !choose.IsOnDemand(part) })
	return loaded != nil && loaded.Content == r.Release.Content(rest...)
}

func failuresOf(parts []bundles.Part, why *choose.Refusal) choose.Failures {
	found := choose.Failures{}
	for _, part := range parts {
		found[choose.OfPart(part)] = why
	}
	return found
}

// Later returns the on-demand parts that the chosen backends do without.
func (r *Run) Later() []bundles.Part {
	var later []bundles.Part
	for _, backend := range r.Result.Backends {
		later = append(later, backend.Later...)
	}
	return later
}

// FetchLater fetches the parts of [Run.Later] and tries each with its module, for a later start to use.
// It leaves the run as it is.
func (r *Run) FetchLater(ctx context.Context) error {
	later := r.Later()
	if len(later) == 0 {
		return nil
	}
	whole := *r
	whole.Release = r.Release.WithNetwork(fetch.Network{})
	whole.Policy.TakesOnDemand = func(bundles.Part) bool { return true }
	whole.Failed = maps.Clone(r.Failed)
	whole.proven = map[string]*process.Module{}
	whole.mode = Mode{Whole: true, ForLater: true}
	if err := whole.settle(ctx); err != nil {
		return err
	}
	for _, part := range later {
		if why := whole.Failed[choose.OfPart(part)]; why != nil {
			return fmt.Errorf("%s failed its trial: %s", part.ID, why.Message)
		}
	}
	return nil
}
