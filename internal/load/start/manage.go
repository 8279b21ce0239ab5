package start

import (
	"cmp"
	"context"
	"fmt"
	"log/slog"
	"strings"

	"github.com/ggmlpack/ggmlpack/internal/base"
	"github.com/ggmlpack/ggmlpack/internal/base/fault"
	"github.com/ggmlpack/ggmlpack/internal/load/fetch"
	"github.com/ggmlpack/ggmlpack/internal/load/trial"
	"github.com/ggmlpack/ggmlpack/internal/load/versions"
	"github.com/ggmlpack/ggmlpack/internal/native/child"
	"github.com/ggmlpack/ggmlpack/matrix"
)

func mustBeRemote(source fetch.Source) error {
	if fetch.IsLocal(source) {
		return fault.Inputf("%s is on this machine and is always used as it is; "+
			"versions are kept only of a release at a URL or in a registry", source)
	}
	return nil
}

// predictOffline predicts a start from the store. If none can succeed, the error comes with the selector.
func predictOffline(
	ctx context.Context,
	source fetch.Source,
	o Options,
	addTo *fetch.Release,
) (*selector, versions.Decision, error) {
	if err := mustBeRemote(source); err != nil {
		return nil, versions.Decision{}, err
	}
	o.Offline = true
	o.Reader.Recheck = false
	o.Trial.Recheck = false
	if child.Ready() != nil {
		o.Trial.Policy = o.Trial.Policy.Exactly(matrix.CPU)
	}
	stored := readStored(ctx, source, o, addTo)
	stored.readAll(ctx)
	s, err := newSelector(stored, forPrediction)
	if err != nil {
		return nil, versions.Decision{}, err
	}
	d, err := s.decide(ctx)
	return s, d, err
}

// Current returns the version that a start from the store would use.
func Current(ctx context.Context, source fetch.Source, o Options) (*versions.Version, error) {
	return currentFor(ctx, source, o, nil)
}

// currentFor is [Current] for a source that may only add backends to a release on this machine.
func currentFor(ctx context.Context, source fetch.Source, o Options, addTo *fetch.Release) (*versions.Version, error) {
	o.Reader.Events = fetch.Events{Logger: slog.New(slog.DiscardHandler)}
	s, d, err := predictOffline(ctx, source, o, addTo)
	if err != nil {
		return nil, err
	}
	return new(s.situation.Describe(s.stored.ledger.Find(d.Run.Digest), d)), nil
}

// List describes the stored versions, starting with the one that the source offered last.
func List(ctx context.Context, source fetch.Source, o Options) ([]versions.Version, error) {
	s, d, err := predictOffline(ctx, source, o, nil)
	if s == nil {
		return nil, err
	}
	list := []versions.Version{}
	for _, e := range s.stored.ledger.Versions {
		described := s.situation.Describe(e, d)
		described.Size = s.stored.history.Size(e)
		list = append(list, described)
	}
	return list, ctx.Err()
}

// find takes a version's number, or the start of its digest.
func (s *storedVersions) find(name string) (*versions.Entry, error) {
	name = strings.TrimSpace(name)
	digest := fetch.BareDigest(name)
	var found []*versions.Entry
	var all []string
	for _, e := range s.ledger.Versions {
		all = append(all, fmt.Sprintf("%s (%.12s)", e.Version, e.Digest))
		if name == e.Version || name == "v"+e.Version || len(digest) >= 8 && strings.HasPrefix(e.Digest, digest) {
			found = append(found, e)
		}
	}
	switch len(found) {
	case 0:
		return nil, fault.Inputf("version %q of %s is %w; the stored ones are: %s",
			name, s.source, versions.ErrNotStored, cmp.Or(base.Join(all), "none"))
	case 1:
		return found[0], nil
	}
	return nil, fault.Inputf("%d stored versions of %s are called %q; name one by its digest: %s",
		len(found), s.source, name, base.Join(all))
}

// Pin makes later starts use the named version, or with "" follow the source again.
func Pin(ctx context.Context, source fetch.Source, name string, o Options) error {
	if err := mustBeRemote(source); err != nil {
		return err
	}
	stored := readStored(ctx, source, o, nil)
	digest := ""
	if name != "" {
		e, err := stored.find(name)
		if err != nil {
			return err
		}
		if _, err := stored.read(ctx, e); err != nil {
			return err
		}
		digest = e.Digest
	}
	return stored.change(ctx, nil, func(l *versions.Ledger) error { return l.Pin(digest) })
}

// RollBack sets the current version aside, and returns the one that later starts use.
func RollBack(ctx context.Context, source fetch.Source, o Options) (*versions.Version, error) {
	s, d, err := predictOffline(ctx, source, o, nil)
	if err != nil {
		return nil, err
	}
	stored := s.stored
	current := stored.ledger.Find(d.Run.Digest)
	rollBack := func(l *versions.Ledger) error { return l.RollBack(stored.caller, current, stock{ctx, stored}) }
	if err := stored.change(ctx, nil, rollBack); err != nil {
		return nil, err
	}
	return Current(ctx, source, o)
}

// Remove removes the named version, with the parts that no other one has, and returns the bytes freed.
func Remove(ctx context.Context, source fetch.Source, name string, o Options) (int64, error) {
	if err := mustBeRemote(source); err != nil {
		return 0, err
	}
	stored := readStored(ctx, source, o, nil)
	stored.readAll(ctx)
	e, err := stored.find(name)
	if err != nil {
		return 0, err
	}
	return stored.history.Remove(ctx, e, func(l *versions.Ledger) error {
		stored.inferPrograms(ctx, l)
		return l.Remove(stored.caller, e.Digest, stock{ctx, stored})
	})
}

// LastOpened prepares a run of one backend of the version that was opened last, without the network.
func LastOpened(ctx context.Context, source fetch.Source, backend matrix.Backend, o Options) (*trial.Run, error) {
	release, err := lastOpened(ctx, source, o)
	if err != nil {
		return nil, err
	}
	o.Trial.Policy = o.Trial.Policy.Exactly(backend)
	o.Trial.Policy.Without = nil
	return trial.New(ctx, release, o.Trial, trial.Mode{Predict: true, ForLater: true})
}

func lastOpened(ctx context.Context, source fetch.Source, o Options) (*fetch.Release, error) {
	if fetch.IsLocal(source) {
		return o.Reader.Local(ctx, source)
	}
	stored := readStored(ctx, source, o, nil)
	opened := stored.ledger.Opened
	if loaded, ok := loadedVersions.Load(stored.history.Key()); ok {
		opened = loaded.(string)
	}
	e := stored.ledger.Find(opened)
	if e == nil && opened != "" {
		return nil, fmt.Errorf("the version that was opened last is %w any more, so no start uses its backends",
			versions.ErrNotStored)
	}
	if e == nil || stored.caller.Refused[opened] != nil {
		current, err := Current(ctx, source, o)
		if err != nil {
			return nil, err
		}
		if e, err = stored.find(current.Digest); err != nil {
			return nil, err
		}
	}
	return stored.read(ctx, e)
}
