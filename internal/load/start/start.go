package start

import (
	"context"
	"errors"

	"github.com/ggmlpack/ggmlpack/internal/load/choose"
	"github.com/ggmlpack/ggmlpack/internal/load/fetch"
	"github.com/ggmlpack/ggmlpack/internal/load/trial"
	"github.com/ggmlpack/ggmlpack/internal/load/versions"
)

// ForLoading selects, fetches and tries what this process is to load. The caller commits it once it has loaded.
func ForLoading(ctx context.Context, source fetch.Source, o Options) (*Selection, error) {
	return selectAny(ctx, source, o, forLoading, trial.Mode{})
}

// selectAny selects a version of a remote source, or runs a local one in the given mode.
func selectAny(ctx context.Context, source fetch.Source, o Options, p purpose, local trial.Mode) (*Selection, error) {
	var selection *Selection
	var err error
	if fetch.IsLocal(source) {
		selection, err = selectLocal(ctx, source, o, local)
	} else {
		selection, err = selectVersion(ctx, source, o, p, nil)
	}
	if err == nil {
		o.warnOfUnmet(selection.Run.Policy, selection.Run.Release.Index)
	}
	return selection, err
}

func selectLocal(ctx context.Context, source fetch.Source, o Options, mode trial.Mode) (*Selection, error) {
	release, err := o.Reader.Local(ctx, source)
	if err != nil {
		return &Selection{}, err
	}
	return runLocal(ctx, release, o, mode)
}

func runLocal(ctx context.Context, release *fetch.Release, o Options, mode trial.Mode) (*Selection, error) {
	run, err := trial.Start(ctx, release, o.Trial, mode)
	if run == nil {
		return &Selection{}, err
	}
	return &Selection{Run: run, Tried: []Tried{{run, err}}}, err
}

// Pick says what a start would try first, and what that would download. With a [*choose.UnusableError] it still
// returns the choice, as far as it got.
func Pick(ctx context.Context, source fetch.Source, o Options) (*choose.Choice, error) {
	var selection *Selection
	var err error
	switch isLocal := fetch.IsLocal(source); {
	case o.Trial.Host != nil && !isLocal:
		selection, err = pickForHost(ctx, source, o)
	case o.Trial.Host == nil && isLocal && o.DownloadFrom != nil:
		o.Trial.Policy.ForStockGGML = true
		if selection, err = planLocal(ctx, source, o, forPrediction); err != nil {
			return nil, err
		}
	default:
		selection, err = selectAny(ctx, source, o, forPrediction, trial.Mode{Predict: true, ForLater: true})
	}
	if err == nil {
		return new(selection.Choice()), nil
	}
	for _, tried := range selection.Tried {
		if tried.Run.Result != nil && errors.Is(err, tried.Err) {
			return new(tried.Run.Choice()), err
		}
	}
	return nil, err
}

// pickForHost does not compare versions, since what the store knows of them is about this machine.
func pickForHost(ctx context.Context, source fetch.Source, o Options) (*Selection, error) {
	selection, err := selectVersion(ctx, source, o, forHost, nil)
	if err != nil {
		return selection, err
	}
	return runLocal(ctx, selection.release(), o, trial.Mode{Predict: true, ForLater: true})
}

// release returns the selected version of a remote source, as it was read.
func (s *Selection) release() *fetch.Release {
	stored := s.selector.stored
	return stored.releases[s.decision.Run.Digest].WithNetwork(fetch.Network{Offline: stored.options.Offline})
}

// ForReport does all that a start does short of loading, trusts nothing that is remembered, and records nothing.
// It also tries the version that a start from the store would use.
func ForReport(ctx context.Context, source fetch.Source, o Options) (*Selection, error) {
	o.Trial.Recheck = true
	o.Trial.Forgetful = true
	o.Reader.Recheck = true
	selection, err := selectAny(ctx, source, o, forReport, trial.Mode{TryCPU: true, ForLater: true})
	s := selection.selector
	if s == nil {
		return selection, err
	}
	defer s.stored.releaseAllBut("")
	current, _ := Current(ctx, source, o)
	if current == nil || s.hasTried(fetch.BareDigest(current.Digest)) {
		return selection, err
	}
	if e := s.stored.ledger.Find(fetch.BareDigest(current.Digest)); e != nil {
		s.try(ctx, versions.Attempt{Digest: e.Digest})
		selection.Tried = s.tried
	}
	return selection, err
}

func (s *selector) hasTried(digest string) bool {
	for attempt := range s.runs {
		if attempt.Digest == digest && attempt.Use == (versions.Use{}) {
			return true
		}
	}
	return false
}
