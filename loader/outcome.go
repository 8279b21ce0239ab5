package loader

import (
	"context"
	"errors"
	"slices"

	"github.com/ggmlpack/ggmlpack/bundles"
	"github.com/ggmlpack/ggmlpack/internal/store"
)

// crown records the outcome, and tells of the versions that lost.
func (c *succession) crown(ctx context.Context, winner *rehearsal) {
	r := winner.release
	c.note(ctx, func(l *store.Ledger) {
		if c.offered != nil {
			l.Raise(l.Add(c.offered.indexData, c.offered.companions))
		}
		for _, lost := range c.losers {
			l.Add(lost.release.indexData, lost.release.companions).Problem = lost.cause.Error()
		}
		v := l.Add(r.indexData, r.companions)
		if gpus := cardNames(drivenCards(winner.choice)); len(gpus) > len(v.GPUs) {
			v.GPUs = gpus
		}
		v.Problem = ""
		v.Backends = slices.Compact(slices.Sorted(slices.Values(slices.Concat(v.Backends, winner.choice.Chosen))))
		if c.opening {
			l.Opened = r.digest
		}
	})
	winner.version = new(c.describe(c.ledger.Find(r.digest), r))
	winner.held = c.passedOver(ctx, r)
	for _, lost := range c.losers {
		c.settings.logger.Warn("a version of the release is held back", "held", lost.release.String(), "using",
			r.String(), "cause", lost.cause)
	}
}

// passedOver returns the version that the source offered last, if the winner is another.
func (c *succession) passedOver(ctx context.Context, winner *release) *Version {
	newest := c.ledger.Versions[0]
	if errors.Is(c.sourceErr, ErrUntrusted) || errors.Is(c.sourceErr, bundles.ErrNewerFormat) {
		return &Version{State: StateRefused, Problem: c.sourceErr.Error()}
	} else if newest.Digest == winner.digest {
		return nil
	}
	if _, err := c.read(ctx, newest); err != nil && c.offered == nil {
		return nil
	}
	return new(c.describe(newest, winner))
}
