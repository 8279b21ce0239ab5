package loader

import (
	"cmp"
	"context"
	"errors"
	"slices"
	"sync"

	"github.com/ggmlpack/ggmlpack/internal/store"
)

// loadedVersions holds, by source, the digest of the version that this process has loaded.
var loadedVersions sync.Map

// rehearseBest settles on the version to load, and rehearses it.
func rehearseBest(ctx context.Context, source Source, s *settings) (*rehearsal, error) {
	return rehearseFor(ctx, source, s, true)
}

// rehearseFor does that for this process if opening is set, and otherwise for the next start.
func rehearseFor(ctx context.Context, source Source, s *settings, opening bool) (*rehearsal, error) {
	if isLocal(source) {
		r, err := readLocal(ctx, source, s)
		if err != nil {
			return nil, err
		}
		return r.rehearse(ctx, caution{tryCPU: !opening, forLater: !opening})
	}
	sh := newShelf(source, s)
	if digest, ok := loadedVersions.Load(source.String()); ok && opening {
		sh.loaded, _ = digest.(string)
	}
	contest := &succession{shelf: sh, opening: opening}
	if sh.needsSource(ctx) {
		contest.offered, contest.sourceErr = sh.ask(ctx, true)
	}
	return contest.run(ctx)
}

// succession decides between the version that a source offers and the stored ones. It is decided anew at each start,
// since the machine, the store and the caller's options may all have changed.
type succession struct {
	*shelf
	// offered is nil if the source was not asked, or if sourceErr says why it gave nothing.
	offered   *release
	sourceErr error
	// opening is set when the winner will be loaded.
	opening bool
	losers  []loser
}

// loser is a version that was tried before the winner.
type loser struct {
	release *release
	cause   error
}

func (c *succession) run(ctx context.Context) (*rehearsal, error) {
	winner := c.round(ctx, false)
	if winner == nil && len(c.ledger.Versions) > 0 && !c.settings.offline && ctx.Err() == nil {
		// Nothing starts with ease, so now it is worth waiting for the network, and a lesser backend will do.
		if c.offered == nil && (c.sourceErr == nil || errors.Is(c.sourceErr, errUnreachable)) {
			c.offered, c.sourceErr = c.ask(ctx, false)
		}
		winner = c.round(ctx, true)
	}
	if ctx.Err() != nil {
		return nil, ctx.Err()
	}
	if winner == nil {
		return nil, c.failure(ctx)
	}
	if c.sourceErr != nil {
		c.warnOfStandIn(winner.release, c.sourceErr)
	}
	// The network may be back by the time that a backend is added.
	winner.release.offline = c.settings.offline
	if winner.afterLoad == nil {
		c.crown(ctx, winner)
	} else {
		forget := winner.afterLoad
		winner.afterLoad = func() { forget(); c.crown(ctx, winner) }
	}
	return winner, nil
}

// round returns the first version that works, or nil.
func (c *succession) round(ctx context.Context, lastResort bool) (winner *rehearsal) {
	// A version that lost the first round is tried again, but the user still hears of it.
	earlier := c.losers
	c.losers = nil
	defer func() {
		for _, l := range earlier {
			if winner != nil && l.release.digest != winner.release.digest && !c.hasLost(l.release) {
				c.losers = append(c.losers, l)
			}
		}
	}()
	if c.offered != nil && (!c.isRolledBack(c.offered) || lastResort) {
		winner = c.contend(ctx, c.offered, lastResort)
		if winner != nil {
			return winner
		}
	}
	for r := range c.accepted(ctx) {
		if ctx.Err() != nil || c.hasLost(r) {
			continue
		}
		r.offline = c.settings.offline || c.sourceErr != nil && !lastResort
		winner = c.contend(ctx, r, lastResort)
		if winner != nil {
			return winner
		}
	}
	return nil
}

func (c *succession) hasLost(r *release) bool {
	return slices.ContainsFunc(c.losers, func(l loser) bool { return l.release.digest == r.digest })
}

// contend rehearses a version. It returns that rehearsal, or that of a stored version which does better, or nil.
func (c *succession) contend(ctx context.Context, r *release, lastResort bool) *rehearsal {
	known := c.ledger.Find(r.digest)
	isNew := known == nil || len(known.Backends) == 0
	hasOther := slices.ContainsFunc(c.ledger.Versions, func(v *store.Version) bool { return v != known })
	own, err := r.rehearse(ctx, caution{
		tryCPU:     isNew && hasOther && !lastResort || !c.opening,
		wholeOrNot: isNew && hasOther && !lastResort && !r.offline,
		forLater:   !c.opening,
	})
	if err != nil {
		c.losers = append(c.losers, loser{r, err})
		return nil
	}
	if c.insists(r) {
		return own
	}
	rival, loss := c.findRival(ctx, own)
	if rival == nil {
		return own
	}
	if own.afterLoad != nil {
		own.afterLoad()
	}
	c.losers = append(c.losers, loser{r, loss})
	return rival
}

func (c *succession) failure(ctx context.Context) error {
	for _, l := range c.losers {
		if c.sourceErr != nil && !errors.Is(l.cause, ErrNotStored) {
			return errors.Join(c.sourceErr, l.cause)
		}
	}
	if c.sourceErr == nil && len(c.losers) > 0 {
		return c.losers[0].cause
	}
	_, err := c.current(ctx)
	return cmp.Or(c.sourceErr, err)
}
