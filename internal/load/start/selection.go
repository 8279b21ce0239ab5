package start

import (
	"context"
	"errors"
	"slices"

	"github.com/ggmlpack/ggmlpack/bundles"
	"github.com/ggmlpack/ggmlpack/internal/load/choose"
	"github.com/ggmlpack/ggmlpack/internal/load/fetch"
	"github.com/ggmlpack/ggmlpack/internal/load/trial"
	"github.com/ggmlpack/ggmlpack/internal/load/versions"
)

// Selection is the release to use, fetched and tried as far as its purpose asks.
type Selection struct {
	Run *trial.Run
	// Version is the remote source's version that was selected, and Held a newer one that was not.
	Version *versions.Version
	Held    *versions.Version
	// Tried lists each version that was tried. It is all that is set beside an error.
	Tried []Tried

	// selector is nil for a local release.
	selector *selector
	decision versions.Decision
}

// Choice returns the run's, with the versions.
func (s *Selection) Choice() choose.Choice {
	choice := s.Run.Choice()
	choice.Release = s.Version
	choice.Held = s.Held
	return choice
}

// selectVersion decides among a remote source's versions.
func selectVersion(
	ctx context.Context,
	source fetch.Source,
	o Options,
	p purpose,
	addTo *fetch.Release,
) (*Selection, error) {
	const mostTries = 3
	for try := 1; ; try++ {
		stored := readStored(ctx, source, o, addTo)
		known := slices.Clone(stored.ledger.Versions)
		s, err := newSelector(stored, p)
		if err != nil {
			return &Selection{}, err
		}
		selection, err := s.finish(ctx)
		if err == nil || try == mostTries || !stored.hasLostAnyOf(known) {
			return selection, err
		}
	}
}

// hasLostAnyOf reports whether another process has removed one of the versions meanwhile, after an update.
func (s *storedVersions) hasLostAnyOf(known []*versions.Entry) bool {
	now, _ := s.history.Read()
	return slices.ContainsFunc(known, func(e *versions.Entry) bool { return now.Find(e.Digest) == nil })
}

// finish takes the selector to its decision.
func (s *selector) finish(ctx context.Context) (*Selection, error) {
	d, err := s.decide(ctx)
	selection := &Selection{Tried: s.tried, selector: s, decision: d}
	for attempt, run := range s.runs {
		if d.Run == nil || attempt != *d.Run {
			run.Loaded()
		}
	}
	if err != nil {
		s.stored.releaseAllBut("")
		if !s.purpose.onlyLooks() && len(d.Losses) > 0 {
			s.stored.note(ctx, nil, func(l *versions.Ledger) { l.Record(s.situation, d) })
		}
		return selection, err
	}
	s.stored.releaseAllBut(d.Run.Digest)
	winner := s.stored.ledger.Find(d.Run.Digest)
	if s.purpose != forPrediction {
		s.stored.ledger.Record(s.situation, d)
	}
	selection.Run = s.runs[*d.Run]
	if selection.Run != nil {
		// What is added later waits as a first start does, and the network may be back by then.
		selection.Run.Release = selection.Run.Release.WithNetwork(fetch.Network{Offline: s.stored.options.Offline})
		selection.Run.Prover = selection.Run.Prover.Patient()
	}
	selection.Version = new(s.situation.Describe(winner, d))
	selection.Held = s.passedOver(winner, d)
	s.warn(winner, d)
	return selection, nil
}

// refusedUnread describes an offer that was refused before its index was read, or returns nil for another failure.
func refusedUnread(err error) *versions.Version {
	if errors.Is(err, fetch.ErrUntrusted) || errors.Is(err, bundles.ErrNewerFormat) {
		return &versions.Version{State: versions.StateRefused, Problem: err.Error()}
	}
	return nil
}

// passedOver returns the version that the source offered last, if the winner is another.
func (s *selector) passedOver(winner *versions.Entry, d versions.Decision) *versions.Version {
	if s.refused != nil {
		return s.refused
	}
	newest := s.stored.ledger.Find(s.situation.Offered)
	if newest == nil {
		newest = s.stored.ledger.Versions[0]
	}
	if newest == winner || s.stored.caller.Refused[newest.Digest] != nil {
		return nil
	}
	return new(s.situation.Describe(newest, d))
}

func (s *selector) warn(winner *versions.Entry, d versions.Decision) {
	logger := s.stored.options.Reader.Events.Logger
	switch {
	case s.refused != nil:
		logger.Warn("the offered version is refused; using the release as last fetched",
			"version", winner.String(), "cause", s.sourceErr)
	case s.sourceErr != nil:
		logger.Warn("the release cannot be read; using it as last fetched",
			"version", winner.String(), "cause", s.sourceErr)
	}
	for _, loss := range d.Losses {
		logger.Warn("a version of the release is held back",
			"held", s.stored.ledger.Find(loss.Digest).String(), "using", winner.String(), "cause", loss.Cause)
	}
}

// Commit records that the selection has started, or is ready to, and removes what the store no longer needs.
func (s *Selection) Commit(ctx context.Context) {
	s.Run.Loaded()
	if s.selector == nil {
		s.supersede(ctx)
		return
	}
	stored := s.selector.stored
	digest := s.decision.Run.Digest
	isStart := s.selector.purpose.isStart()
	stored.note(ctx, stored.releases[digest], func(l *versions.Ledger) {
		l.Record(s.selector.situation, s.decision)
		if isStart {
			l.Opened = digest
		}
	})
	if s.selector.purpose == forLoading {
		loadedVersions.Store(stored.history.Key(), digest)
	}
	if !isStart {
		stored.releaseAllBut("")
	}
	stored.trim(ctx)
}

func (s *storedVersions) trim(ctx context.Context) {
	if err := s.history.Trim(ctx); err != nil {
		s.options.Reader.Events.Logger.Debug("old versions were not removed", "cause", err)
	}
}

func (s *Selection) supersede(ctx context.Context) {
	release := s.Run.Release
	parts := s.Run.Result.CPU.Parts()
	for _, backend := range s.Run.Result.Backends {
		parts = append(parts, backend.Parts...)
	}
	if err := release.Supersede(ctx, parts); err != nil {
		release.Events.Logger.Debug("old versions were not removed", "cause", err)
	}
}

// NoteUse records that more has started from the version, so that the next one must bring it too.
func (s *Selection) NoteUse(ctx context.Context, started versions.Started) {
	if s.selector == nil {
		return
	}
	digest := s.decision.Run.Digest
	// A runtime calls this from any goroutine, so it goes to the store alone.
	err := s.selector.stored.history.Change(ctx, nil, func(l *versions.Ledger) error {
		if e := l.Find(digest); e != nil {
			e.Note(started)
		}
		return nil
	})
	if err != nil {
		s.Run.Release.Events.Logger.Debug("the list of stored versions was not written", "cause", err)
	}
}
