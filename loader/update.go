package loader

import (
	"context"
	"fmt"
	"slices"

	"github.com/ggmlpack/ggmlpack/internal/base/fault"
	"github.com/ggmlpack/ggmlpack/internal/native/child"
	"github.com/ggmlpack/ggmlpack/matrix"
)

// Offer is the version that a source offers.
type Offer struct {
	Version Version `json:"offered"`
	// New is set if the next start uses this version in place of another: after [Update], or if Update succeeds.
	New bool `json:"new"`
	// Download is the bytes of the parts that this machine needs of it, and that were not stored before the call.
	Download int64 `json:"download"`
}

// CheckUpdate asks the source what it offers, and what [Update] would download. It fetches only the index.
func CheckUpdate(ctx context.Context, source Source, options ...Option) (*Offer, error) {
	_, offer, err := askForOffer(ctx, source, options)
	return offer, err
}

func askForOffer(ctx context.Context, source Source, options []Option) (*succession, *Offer, error) {
	sh, err := openShelf(source, append(slices.Clone(options), func(s *settings) { s.offline = false }))
	if err != nil {
		return nil, nil, err
	}
	r, err := sh.ask(ctx, false)
	if err != nil {
		return nil, nil, err
	}
	current, _ := sh.current(ctx)
	known := sh.ledger.Find(r.digest)
	offer := &Offer{
		Version: Version{
			Name:    r.index.Name,
			Version: r.index.Version,
			GGML:    r.index.GGML.Version,
			Digest:  "sha256:" + r.digest,
			State:   StateOffered,
		},
	}
	if known != nil {
		offer.Version = sh.describe(known, current)
	}
	if current != nil && current.digest != r.digest && (sh.insists(current) || sh.isRolledBack(r)) {
		return &succession{shelf: sh}, offer, nil
	}
	choice, err := r.predict(ctx)
	if err != nil {
		return nil, offer, fault.Mark(fmt.Errorf("%s cannot be used here: %w", r, err), ErrHeld)
	}
	offer.New = offer.Version.State != StateCurrent || !r.canStartOffline(ctx)
	offer.Download = choice.Download
	return &succession{shelf: sh, offered: r}, offer, nil
}

// Update fetches, verifies and tries the version that the source offers, for the next start to use. It loads nothing, so
// it can run beside a [Runtime], and it passes over [Offline]. A version that may not take over gives [ErrHeld] and
// the offer. While another version is pinned, or this one is rolled back, it is not fetched, and that is no error.
func Update(ctx context.Context, source Source, options ...Option) (*Offer, error) {
	if err := child.Ready(); err != nil {
		return nil, err
	}
	contest, offer, err := askForOffer(ctx, source, options)
	if err != nil {
		return offer, err
	}
	winner, err := contest.run(ctx)
	if err != nil {
		return nil, err
	}
	if contest.offered == nil {
		return offer, nil
	}
	offer.Version = *winner.version
	if winner.held != nil {
		offer.Version = *winner.held
		offer.New = false
		return offer, fmt.Errorf("%s %w, and %s stays in use: %w",
			contest.offered, ErrHeld, winner.release, contest.losers[0].cause)
	}
	return offer, nil
}

// canStartOffline reports whether at least what the CPU needs is stored.
func (r *release) canStartOffline(ctx context.Context) bool {
	s := *r.settings
	s.only = []matrix.Backend{matrix.CPU}
	s.requireGPU = false
	choice, err := r.pick(ctx, &s)
	return err == nil && choice.Download == 0
}
