package start

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/ggmlpack/ggmlpack/internal/base/fault"
	"github.com/ggmlpack/ggmlpack/internal/load/fetch"
	"github.com/ggmlpack/ggmlpack/internal/load/trial"
	"github.com/ggmlpack/ggmlpack/internal/load/versions"
)

// ErrHeld means that the offered version does not take over.
var ErrHeld = errors.New("is held back")

// Offer is the version that a source offers.
type Offer struct {
	Version versions.Version `json:"offered"`
	// New is set if the next start uses this version in place of another: after Update, or if Update succeeds.
	New bool `json:"new"`
	// Download is the bytes that it takes to fetch what this machine needs of it, and lacked before the call.
	Download int64 `json:"download"`
}

// CheckUpdate asks the source what it offers, and predicts what [Update] would make of that.
func CheckUpdate(ctx context.Context, source fetch.Source, o Options) (*Offer, error) {
	s, err := askPatiently(ctx, source, o, forPrediction)
	if err != nil {
		return s.refusedOffer(), err
	}
	offer, _, err := s.predictOffer(ctx)
	return offer, err
}

// askPatiently returns a selector that has the source's offer. For a release on this machine, that is the offer of
// the release that it downloads from.
func askPatiently(ctx context.Context, source fetch.Source, o Options, p purpose) (*selector, error) {
	var addTo *fetch.Release
	if fetch.IsLocal(source) && o.DownloadFrom != nil {
		var err error
		addTo, o, err = readShipped(ctx, source, o)
		if err != nil {
			return nil, err
		}
		o.Trial.Policy.ForStockGGML = true
		source = o.DownloadFrom
	}
	if err := mustBeRemote(source); err != nil {
		return nil, err
	}
	o.Offline = false
	s, err := newSelector(readStored(ctx, source, o, addTo), p)
	if err != nil {
		return nil, err
	}
	s.situation.Wait = versions.Patiently
	s.ask(ctx, versions.Patiently)
	if s.refused != nil && s.refused.Digest != "" {
		return s, fault.Mark(s.sourceErr, ErrHeld)
	}
	return s, s.sourceErr
}

func (s *selector) refusedOffer() *Offer {
	if s == nil || s.refused == nil || s.refused.Digest == "" {
		return nil
	}
	return &Offer{Version: *s.refused}
}

// predictOffer takes a selector for a prediction, which has the source's offer.
func (s *selector) predictOffer(ctx context.Context) (*Offer, downloads, error) {
	offered := s.stored.ledger.Find(s.situation.Offered)
	current, _ := currentFor(ctx, s.stored.source, s.stored.options, s.stored.addTo)
	isCurrent := current != nil && fetch.BareDigest(current.Digest) == offered.Digest
	d, err := s.decide(ctx)
	offer := &Offer{Version: s.situation.Describe(offered, versions.Decision{Losses: d.Losses})}
	if isCurrent {
		offer.Version = *current
	}
	if loss := lossOf(d, offered.Digest); loss != nil && !loss.Passed && !loss.Broken {
		return offer, nil, fault.Mark(fmt.Errorf("%s cannot be used here: %w", offered, loss.Cause), ErrHeld)
	}
	var expected downloads
	if d.Run != nil && d.Run.Digest == offered.Digest {
		offer.New = !isCurrent
		expected = s.downloadsOf(append(d.Carried, *d.Run))
		offer.Download = expected.size()
	}
	if len(d.Losses) > 0 {
		return offer, expected, nil
	}
	return offer, expected, err
}

func lossOf(d versions.Decision, digest string) *versions.Loss {
	if i := slices.IndexFunc(d.Losses, func(loss versions.Loss) bool { return loss.Digest == digest }); i >= 0 {
		return &d.Losses[i]
	}
	return nil
}

// Update fetches, verifies and tries the offered version, for the next start to use.
func Update(ctx context.Context, source fetch.Source, o Options) (*Offer, error) {
	s, err := askPatiently(ctx, source, o, forUpdate)
	if err != nil {
		return s.refusedOffer(), err
	}
	// What the prediction objects to, the trials find too.
	offer, expected, _ := s.forPrediction().predictOffer(ctx)
	selection, err := s.finish(ctx)
	if err != nil {
		return nil, err
	}
	// The version takes over first, so that it does not wait for what it can start without.
	selection.Commit(ctx)
	laterErr := selection.fetchLater(ctx)
	offer.Download = expected.arrived()
	offered := s.stored.ledger.Find(s.situation.Offered)
	wasCurrent := offer.Version.State == versions.StateCurrent
	offer.Version = s.situation.Describe(offered, selection.decision)
	offer.New = offer.Version.State == versions.StateCurrent && !wasCurrent
	if loss := lossOf(selection.decision, offered.Digest); loss != nil {
		return offer, fmt.Errorf("%s %w, and %s stays in use: %w", offered, ErrHeld, selection.Version, loss.Cause)
	}
	return offer, laterErr
}

// fetchLater fetches the on-demand parts of each backend that has started from the selected version.
func (s *Selection) fetchLater(ctx context.Context) error {
	defer s.selector.stored.releaseAllBut("")
	for _, attempt := range append([]versions.Attempt{*s.decision.Run}, s.decision.Carried...) {
		run := s.selector.runs[attempt]
		if run == nil {
			continue
		}
		if err := run.FetchLater(ctx); err != nil {
			return fmt.Errorf("%w; %s stays in use without it", err, s.Version)
		}
	}
	return nil
}

// forPrediction returns a selector with the same offer and no attempts.
func (s *selector) forPrediction() *selector {
	other := *s
	other.purpose = forPrediction
	other.runs = map[versions.Attempt]*trial.Run{}
	other.situation.Outcomes = map[versions.Attempt]versions.Outcome{}
	return &other
}
