package start

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/ggmlpack/ggmlpack/bundles"
	"github.com/ggmlpack/ggmlpack/internal/load/choose"
	"github.com/ggmlpack/ggmlpack/internal/load/fetch"
	"github.com/ggmlpack/ggmlpack/internal/load/trial"
	"github.com/ggmlpack/ggmlpack/internal/load/versions"
	"github.com/ggmlpack/ggmlpack/matrix"
)

// try makes one attempt.
func (s *selector) try(ctx context.Context, attempt versions.Attempt) versions.Outcome {
	entry := s.stored.ledger.Find(attempt.Digest)
	release, err := s.stored.read(ctx, entry)
	if err != nil {
		return versions.Outcome{Err: err}
	}
	if s.staysBroken(entry, attempt) {
		return versions.Outcome{Err: errors.New(entry.Problem), Broken: true}
	}
	if s.purpose == forHost {
		return versions.Outcome{}
	}
	if s.purpose != forPrediction {
		fetch.History(release.Store, s.stored.source).Use(entry.Digest)
	}
	concernsCPU := attempt.Use.Level != "" || attempt.Use.Program != ""
	if s.purpose == forInstaller || s.stored.addTo != nil && concernsCPU {
		return versions.Outcome{}
	}
	if release, err = s.stored.forUse(release); err != nil {
		return versions.Outcome{Err: err}
	}
	run, err := trial.Start(
		ctx,
		release.WithNetwork(s.network(attempt)),
		s.optionsFor(attempt),
		s.modeFor(entry, attempt),
	)
	var outcome versions.Outcome
	if err == nil {
		outcome = outcomeOf(run, s.stored.addTo != nil)
		err = s.tryProgram(ctx, run, entry, attempt, &outcome)
	}
	if run != nil {
		s.runs[attempt] = run
	}
	if run != nil && attempt.Use == (versions.Use{}) {
		s.tried = append(s.tried, Tried{run, err})
		s.situation.Excludes = run.Policy.Excludes
	}
	outcome.Err = err
	outcome.Postponed = errors.Is(err, fetch.ErrPostponed)
	outcome.Broken = errors.Is(err, trial.ErrBroken)
	return outcome
}

// staysBroken lets the ledger speak for a trial that this selection does not make.
func (s *selector) staysBroken(e *versions.Entry, attempt versions.Attempt) bool {
	switch s.purpose {
	case forPrediction:
		return e.Broken && e.Digest != s.situation.Offered
	case forInstaller:
		return e.Broken && attempt.Whole
	}
	return false
}

func (s *selector) network(attempt versions.Attempt) fetch.Network {
	switch attempt.Wait {
	case versions.NoNetwork:
		return fetch.Network{Offline: true}
	case versions.Briefly:
		return fetch.Network{Budget: s.budget}
	}
	return fetch.Network{}
}

func (s *selector) optionsFor(attempt versions.Attempt) trial.Options {
	options := s.stored.options.Trial
	use := attempt.Use
	if use == (versions.Use{}) {
		return options
	}
	options.Policy = options.Policy.Exactly(cmp.Or(use.Backend, matrix.CPU))
	options.Policy.MinMemory = 0
	switch use.Level {
	case "":
	case versions.BestLevel:
		options.Policy.Level = ""
	default:
		options.Policy.Level = use.Level
	}
	return options
}

func (s *selector) modeFor(e *versions.Entry, attempt versions.Attempt) trial.Mode {
	isOwn := attempt.Use == versions.Use{}
	mode := trial.Mode{
		Predict:  s.purpose == forPrediction,
		Whole:    attempt.Whole || s.purpose == forInstall,
		ForLater: !isOwn || !s.purpose.isStart(),
	}
	if isOwn {
		mode.Program = s.stored.options.Program
	}
	if attempt.Wait == versions.Briefly {
		mode.Limit = 2 * s.wait
	}
	unproven := e.Broken || !slices.Contains(e.Backends, matrix.CPU)
	switch {
	case s.stored.addTo != nil:
	case !isOwn:
		mode.TryCPU = attempt.Use.Level != ""
	case s.purpose == forUpdate || s.purpose == forReport:
		mode.TryCPU = true
	case s.purpose == forLoading:
		// With nothing to fall back on, the start itself is trial enough.
		mode.TryCPU = e.Broken || unproven && len(s.stored.ledger.Versions) > 1
	default:
		mode.TryCPU = unproven
	}
	return mode
}

// tryProgram fetches the program that the attempt is about, or that the caller will run. It starts the program too,
// unless that has run from this version before or there is no other version.
func (s *selector) tryProgram(
	ctx context.Context,
	run *trial.Run,
	e *versions.Entry,
	attempt versions.Attempt,
	outcome *versions.Outcome,
) error {
	name := attempt.Use.Program
	if attempt.Use == (versions.Use{}) {
		name = s.stored.options.Program
	}
	if name == "" {
		return nil
	}
	entries := s.stored.ledger.Versions
	program, found := run.FindProgram(name)
	if !found {
		// A name that no version knows is that of a program elsewhere.
		if slices.ContainsFunc(entries, func(other *versions.Entry) bool { return slices.Contains(other.Programs, name) }) {
			return fmt.Errorf("%s has no program %s", e, name)
		}
		return nil
	}
	hasFallback := slices.ContainsFunc(entries, func(other *versions.Entry) bool { return other != e && other.Started() })
	isLastResort := attempt.Wait == versions.Patiently && !attempt.Whole && e.Broken
	var err error
	switch {
	case attempt.Use.Program != "":
		outcome.Programs = []string{program.Name}
		outcome.ExitStatus, err = run.TryProgram(ctx, program)
	case hasFallback && !isLastResort && !slices.Contains(e.Programs, program.Name):
		_, err = run.TryProgram(ctx, program)
	default:
		_, err = run.FetchProgram(ctx, program)
	}
	return err
}

// outcomeOf says what a run has got. With onlyDownloads, what the release on this machine gave does not count.
func outcomeOf(run *trial.Run, onlyDownloads bool) versions.Outcome {
	result := run.Result
	outcome := versions.Outcome{Failed: map[string]string{}, Rejected: map[string]string{}}
	if !onlyDownloads {
		outcome.Backends = []matrix.Backend{matrix.CPU}
		outcome.Levels = []string{cmp.Or(run.Policy.Level, versions.BestLevel)}
	}
	isVendors := func(part bundles.Part) bool { return part.Kind.IsVendors() }
	for _, backend := range result.Backends {
		if !onlyDownloads || slices.ContainsFunc(backend.Parts, run.Release.IsDownloaded) {
			outcome.Backends = append(outcome.Backends, backend.Backend())
			outcome.Runtimes = outcome.Runtimes || slices.ContainsFunc(backend.Parts, isVendors)
		}
	}
	for _, gpu := range result.DrivenGPUs() {
		outcome.Cards = append(outcome.Cards, versions.Card{Name: gpu.Name, Identity: gpu.Identity, Routes: gpu.Routes})
	}
	rejections := slices.Clone(result.Rejected)
	for _, card := range result.Cards {
		rejections = append(rejections, card.Rejected...)
	}
	for _, rejection := range rejections {
		outcome.Rejected[rejection.Backend.Family()] = rejection.String()
	}
	for _, bundle := range run.Release.Index.Bundles {
		family := bundle.Backend.Family()
		// Another backend of the family may have taken its place.
		if choose.CoversAny(matrix.Backend(family), result.Chosen) {
			continue
		}
		for key, why := range run.Failed {
			if key.Bundle == bundle.String() {
				outcome.Failed[family] = cmp.Or(outcome.Failed[family], why.Message)
			}
		}
	}
	return outcome
}
