package start

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"slices"
	"sync"
	"time"

	"github.com/ggmlpack/ggmlpack/internal/load/fetch"
	"github.com/ggmlpack/ggmlpack/internal/load/trial"
	"github.com/ggmlpack/ggmlpack/internal/load/versions"
	"github.com/ggmlpack/ggmlpack/internal/store"
)

// purpose says what a version is selected for.
type purpose int

const (
	// forLoading and forPlan are starts: of this process, and of the one that follows the plan.
	forLoading purpose = iota
	forPlan
	// forUpdate prepares the next start.
	forUpdate
	// forInstall lays out this machine's choice, and forInstaller lays out bundles that nothing here can try.
	forInstall
	forInstaller
	// The rest only look. A report fetches and tries, and a prediction does neither. forHost is for another machine.
	forReport
	forPrediction
	forHost
)

func (p purpose) isStart() bool   { return p == forLoading || p == forPlan }
func (p purpose) isInstall() bool { return p == forInstall || p == forInstaller }
func (p purpose) onlyLooks() bool { return p >= forReport }

// loadedVersions holds, by history, the digest of the version that this process has loaded.
var loadedVersions sync.Map

// selector takes the steps that [versions.Decide] asks for, until it names the version to run.
type selector struct {
	stored    *storedVersions
	purpose   purpose
	situation versions.Situation
	wait      time.Duration
	budget    *fetch.Budget

	// sourceErr says why the source's offer is not used. refused describes that offer, if there was one.
	sourceErr error
	refused   *versions.Version
	runs      map[versions.Attempt]*trial.Run
	tried     []Tried
}

// Tried is one version that was tried as the caller would start it.
type Tried struct {
	Run *trial.Run
	Err error
}

func newSelector(stored *storedVersions, p purpose) (*selector, error) {
	wait, err := updateWait()
	if err != nil {
		return nil, err
	}
	s := &selector{
		stored:  stored,
		purpose: p,
		wait:    wait,
		budget:  fetch.NewBudget(wait),
		runs:    map[versions.Attempt]*trial.Run{},
	}
	s.situation = versions.Situation{
		Ledger:   stored.ledger,
		Caller:   stored.caller,
		Wait:     versions.Briefly,
		Outcomes: map[versions.Attempt]versions.Outcome{},
	}
	switch {
	case stored.options.Offline:
		s.situation.Wait = versions.NoNetwork
	case p == forUpdate || p.isInstall():
		s.situation.Wait = versions.Patiently
	}
	if digest, ok := loadedVersions.Load(stored.history.Key()); ok && p.isStart() {
		s.situation.Caller.Loaded = digest.(string)
	}
	return s, nil
}

// decide returns a decision that names the version to run, or else an error.
func (s *selector) decide(ctx context.Context) (versions.Decision, error) {
	for {
		d := versions.Decide(s.situation)
		switch {
		case ctx.Err() != nil:
			return versions.Decision{}, ctx.Err()
		case d.Ask != versions.NoNetwork:
			s.ask(ctx, d.Ask)
			if s.purpose.isInstall() && s.sourceErr != nil && !s.installsDespite(s.sourceErr) {
				return versions.Decision{}, s.sourceErr
			}
		case d.Try != nil:
			s.situation.Outcomes[*d.Try] = s.try(ctx, *d.Try)
		case d.Run == nil:
			return d, s.failure(d)
		default:
			return d, nil
		}
	}
}

// installsDespite is stricter than a start, since whoever installs can mend a wrong address or pin.
func (s *selector) installsDespite(err error) bool {
	return errors.Is(err, fetch.ErrUnreachable) || errors.Is(err, versions.ErrStale)
}

// ask adds the source's answer to the situation.
func (s *selector) ask(ctx context.Context, wait versions.Wait) {
	var deadline time.Time
	switch {
	case wait == versions.Briefly:
		deadline = time.Now().Add(indexWait)
	case s.stored.addTo != nil:
		deadline = time.Now().Add(onDemandIndexWait)
	}
	s.refused = nil
	s.sourceErr = s.takeOffer(ctx, deadline)
	s.situation.Asked = wait
	s.situation.Unreachable = errors.Is(s.sourceErr, fetch.ErrUnreachable)
}

func (s *selector) takeOffer(ctx context.Context, deadline time.Time) error {
	stored := s.stored
	release, err := stored.options.Reader.Offered(ctx, stored.source, deadline)
	if err != nil {
		s.refused = refusedUnread(err)
		return err
	}
	offer := versions.Offer{Entry: store.EntryOf(release.IndexData, release.Companions)}
	if _, err = stored.forUse(release); err == nil {
		err = s.checkOffer(ctx, &offer, deadline)
	}
	if err != nil {
		s.refused = new(offer.Entry.Refused(err))
		return err
	}
	if stored.releases[release.Digest] == nil {
		stored.releases[release.Digest] = release
	}
	// It may have been stored without the signature that it has now.
	delete(stored.caller.Refused, release.Digest)
	stored.ledger.Admit(offer)
	s.situation.Offered = release.Digest
	if offer.Notice != nil {
		s.situation.Caller.Notice = offer.Notice
	}
	if !s.purpose.onlyLooks() {
		// The entry comes before the download, so that what arrives is kept for a later start to carry on.
		stored.note(ctx, release, func(l *versions.Ledger) { l.Admit(offer) })
	}
	return nil
}

// checkOffer fetches the publisher's recall notice if the offer is stale without one.
func (s *selector) checkOffer(ctx context.Context, offer *versions.Offer, deadline time.Time) error {
	stored := s.stored
	stale := stored.ledger.Check(s.situation.Caller, *offer)
	if stale == nil {
		return nil
	}
	var err error
	offer.Notice, offer.NoticeFiles, err = stored.options.Reader.OfferedNotice(ctx, stored.source, deadline)
	switch {
	case errors.Is(err, fs.ErrNotExist):
		return stale
	case err != nil:
		return fmt.Errorf("%w (its recall notice cannot be used: %w)", stale, err)
	}
	return stored.ledger.Check(s.situation.Caller, *offer)
}

// failure explains why no version can start.
func (s *selector) failure(d versions.Decision) error {
	isTelling := func(loss versions.Loss) bool { return !errors.Is(loss.Cause, versions.ErrNotStored) }
	entries := s.stored.ledger.Versions
	switch i := slices.IndexFunc(d.Losses, isTelling); {
	case s.sourceErr != nil && i >= 0:
		return errors.Join(s.sourceErr, d.Losses[i].Cause)
	case s.sourceErr != nil:
		return s.sourceErr
	case len(d.Losses) > 0:
		return d.Losses[max(i, 0)].Cause
	case len(entries) > 0:
		refusal := s.stored.caller.Refused[entries[0].Digest]
		return fmt.Errorf("a version that can be used is %w: %w", versions.ErrNotStored, refusal)
	}
	return fmt.Errorf("%s is %w; open or update it once with the network", s.stored.source, versions.ErrNotStored)
}
