package choose

import (
	"slices"

	"github.com/ggmlpack/ggmlpack/bundles"
	"github.com/ggmlpack/ggmlpack/host"
	"github.com/ggmlpack/ggmlpack/internal/base"
)

// IsOnDemand reports whether a module can start without the part, on some cards.
func IsOnDemand(part bundles.Part) bool { return part.OnDemand != nil }

// OfPart returns the key of a failure that is put down to an on-demand part. The next choice does without that part.
func OfPart(part bundles.Part) FailureKey { return FailureKey{part.ID, WholeBundle} }

// needs reports whether a device runs none of the code that works without the part, or if that is not known.
func (next *Candidate) needs(part bundles.Part, device host.Device) bool {
	spared := []bundles.Requirement{{Type: bundles.RequireGPUTargets, Targets: part.OnDemand.Targets}}
	return device.Target == "" || lacksCode(spared, device, next.Driver, next.variables) != nil
}

// whyUnusable tells why an on-demand part cannot be used, or returns nil.
func (c *selection) whyUnusable(part bundles.Part) *Refusal {
	if c.policy.WithoutRuntime {
		return Refuse(ReasonMissingLibrary, "the vendor's runtime was left out; allow it")
	}
	return c.failed[OfPart(part)]
}

// lacksOnDemand refuses a device that needs an on-demand part which cannot be used.
func (c *selection) lacksOnDemand(next *Candidate, device host.Device) *Refusal {
	for _, part := range base.Filter(c.index.PartsOf(next.Bundle), IsOnDemand) {
		if why := c.whyUnusable(part); why != nil && next.needs(part, device) {
			return Refuse(why.Reason, "%s (%s) needs %s: %s", device.Name, device.Target, part.OnDemand.Name, why.Message)
		}
	}
	return nil
}

// deferOnDemand moves each on-demand part that no card needs from Parts to Later, unless the policy takes it.
// It drops one that cannot be used.
func (c *selection) deferOnDemand(next *Candidate) {
	var now []bundles.Part
	for _, part := range next.Parts {
		isNeededBy := func(gpu *GPU) bool { return next.needs(part, next.View(gpu)) }
		switch {
		case !IsOnDemand(part):
			now = append(now, part)
		case c.whyUnusable(part) != nil:
			next.notices = append(next.notices, part.ID+" is not used: "+c.whyUnusable(part).Message)
		case slices.ContainsFunc(next.GPUs, isNeededBy), c.policy.TakesOnDemand != nil && c.policy.TakesOnDemand(part):
			now = append(now, part)
		default:
			next.Later = append(next.Later, part)
		}
	}
	next.Parts = now
}
