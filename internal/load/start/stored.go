package start

import (
	"context"
	"slices"

	"github.com/ggmlpack/ggmlpack/bundles"
	"github.com/ggmlpack/ggmlpack/host"
	"github.com/ggmlpack/ggmlpack/internal/load/choose"
	"github.com/ggmlpack/ggmlpack/internal/load/fetch"
	"github.com/ggmlpack/ggmlpack/internal/load/trial"
	"github.com/ggmlpack/ggmlpack/internal/load/versions"
	"github.com/ggmlpack/ggmlpack/internal/store"
	"github.com/ggmlpack/ggmlpack/internal/store/memo"
	"github.com/ggmlpack/ggmlpack/matrix"
)

// storedVersions is a remote source's versions in the store, as one caller sees them. Each passes the caller's pins
// whenever it is read, since applications with other pins share the store.
type storedVersions struct {
	source  fetch.Source
	options Options
	// addTo is set where the source only adds backends to this release on the machine.
	addTo   *fetch.Release
	history store.History
	ledger  *versions.Ledger
	caller  versions.Caller
	// releases holds the versions that have been read, by digest.
	releases map[string]*fetch.Release
}

func readStored(ctx context.Context, source fetch.Source, o Options, addTo *fetch.Release) *storedVersions {
	s := &storedVersions{
		source:   source,
		options:  o,
		addTo:    addTo,
		history:  fetch.History(o.Reader.Store(), source),
		releases: map[string]*fetch.Release{},
		caller: versions.Caller{
			Key:          applicationKey(o, addTo),
			Refused:      map[string]error{},
			PinnedDigest: o.Reader.Digest,
			Verifies:     len(o.Reader.Verifiers) > 0,
		},
	}
	var damage error
	if s.ledger, damage = s.history.Read(); damage != nil {
		o.Reader.Events.Logger.Warn("the list of stored versions cannot be read", "cause", damage)
	}
	// A caller without pins refuses nothing, so its start reads only the index that it uses.
	if s.caller.Key != "" {
		s.readAll(ctx)
	}
	if s.caller.Verifies && s.ledger.Notice != nil {
		s.caller.Notice, _ = o.Reader.StoredNotice(ctx, source, s.ledger.Notice)
	}
	s.inferPrograms(ctx, s.ledger)
	return s
}

func applicationKey(o Options, addTo *fetch.Release) string {
	var core []string
	if addTo != nil {
		core = fetch.CoreHashes(addTo.Index.Parts)
	}
	required := o.Trial.Policy.Required
	if len(o.Trust) == 0 && required == (choose.Required{}) && addTo == nil {
		return ""
	}
	return memo.Key(o.Trust, required, core)
}

func (s *storedVersions) readAll(ctx context.Context) {
	for _, e := range s.ledger.Versions {
		_, _ = s.read(ctx, e)
	}
}

// read returns a stored version, unless it is damaged or the caller does not accept it.
func (s *storedVersions) read(ctx context.Context, e *versions.Entry) (*fetch.Release, error) {
	release := s.releases[e.Digest]
	err := s.caller.Refused[e.Digest]
	if release != nil || err != nil {
		return release, err
	}
	index, err := s.history.Index(e)
	if err == nil {
		release, err = s.options.Reader.Stored(ctx, s.source, index, e.Companions)
	}
	if err == nil {
		_, err = s.forUse(release)
	}
	if err != nil {
		s.caller.Refused[e.Digest] = err
		return nil, err
	}
	s.releases[e.Digest] = release
	return release, nil
}

// forUse returns the release to choose from, if the caller accepts this version.
func (s *storedVersions) forUse(release *fetch.Release) (*fetch.Release, error) {
	if s.addTo != nil {
		return s.addTo.WithDownloads(release, host.Platform())
	}
	return release, s.options.Trial.Policy.Required.Check(release.Index)
}

// inferPrograms takes the programs that an earlier loader has stored for used, since it kept no record of that.
func (s *storedVersions) inferPrograms(ctx context.Context, ledger *versions.Ledger) {
	for _, e := range ledger.Versions {
		if e.Inherited.IsZero() || !e.Started() || len(e.Programs) > 0 {
			continue
		}
		release, err := s.read(ctx, e)
		if err != nil {
			continue
		}
		for _, part := range release.Index.Parts {
			if part.Variant == bundles.Programs && release.Has(part) {
				for _, program := range trial.Programs(choose.CPU{Programs: []bundles.Part{part}}) {
					e.Note(versions.Started{Programs: []string{program.Name}})
				}
			}
		}
	}
}

// change edits the ledger in the store. release may be one that it adds, or nil.
func (s *storedVersions) change(ctx context.Context, release *fetch.Release, edit func(*versions.Ledger) error) error {
	indexes := map[string][]byte{}
	if release != nil {
		indexes[release.Digest] = release.IndexData
	}
	return s.history.Change(ctx, indexes, func(l *versions.Ledger) error {
		s.inferPrograms(ctx, l)
		return edit(l)
	})
}

// note is change for what a start learns on its way. A store that cannot be written still serves what it holds.
func (s *storedVersions) note(ctx context.Context, release *fetch.Release, edit func(*versions.Ledger)) {
	err := s.change(ctx, release, func(l *versions.Ledger) error {
		edit(l)
		return nil
	})
	if err != nil {
		s.options.Reader.Events.Logger.Debug("the list of stored versions was not written", "cause", err)
	}
}

// releaseAllBut lets go of what the other versions hold in the store.
func (s *storedVersions) releaseAllBut(kept string) {
	for digest, release := range s.releases {
		if digest != kept {
			release.Store.Release()
		}
	}
}

// stock answers for [versions.Stock] without opening a GPU driver.
type stock struct {
	ctx    context.Context
	stored *storedVersions
}

func (s stock) predictCPU(e *versions.Entry, network fetch.Network) (*trial.Run, error) {
	release, err := s.stored.read(s.ctx, e)
	if err != nil {
		return nil, err
	}
	options := s.stored.options.Trial
	options.Policy = options.Policy.Exactly(matrix.CPU)
	return trial.Start(s.ctx, release.WithNetwork(network), options, trial.Mode{Predict: true, ForLater: true})
}

func (s stock) CanStart(e *versions.Entry) bool {
	_, err := s.predictCPU(e, fetch.Network{Offline: true})
	return err == nil
}

func (s stock) Unfetched(e *versions.Entry, use versions.Use) bool {
	run, err := s.predictCPU(e, fetch.Network{})
	if err != nil {
		return false
	}
	var parts []bundles.Part
	if program, ok := run.FindProgram(use.Program); ok {
		parts = program.Parts[len(program.Parts)-1:]
	}
	for _, part := range run.Release.Index.Parts {
		isBackend := part.Kind.Whole() == bundles.KindBackend && choose.Covers(use.Backend, part.Backend)
		isLevel := part.Kind == bundles.KindLevel && part.Level == use.Level
		if part.Platform == host.Platform() && (isBackend || isLevel) {
			parts = append(parts, part)
		}
	}
	return len(parts) > 0 && !slices.ContainsFunc(parts, run.Release.Has)
}
