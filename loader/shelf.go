package loader

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"iter"
	"slices"

	"github.com/ggmlpack/ggmlpack/internal/store"
)

// shelf is a remote source with the versions of it that are stored. Each passes the caller's pins whenever it is read,
// as applications with other pins share the store.
type shelf struct {
	source   Source
	settings *settings
	history  store.History
	ledger   *store.Ledger
	// loaded is the digest of the version that this process holds, where that rules out the others.
	loaded string
	// releases and refused hold what reading each stored version gave, by digest.
	releases map[string]*release
	refused  map[string]error
}

func newShelf(source Source, s *settings) *shelf {
	history := s.openStore().History(source.String())
	return &shelf{
		source:   source,
		settings: s,
		history:  history,
		ledger:   history.Read(),
		releases: map[string]*release{},
		refused:  map[string]error{},
	}
}

// ranked lists the stored versions in the order in which a start tries them.
func (sh *shelf) ranked() []*store.Version {
	rank := func(v *store.Version) int {
		return slices.Index(
			[]bool{
				v.Digest == sh.loaded,
				v.Digest == sh.ledger.Pinned,
				!v.RolledBack && v.Problem == "",
				!v.RolledBack,
				true,
			},
			true,
		)
	}
	return slices.SortedStableFunc(
		slices.Values(sh.ledger.Versions),
		func(a, b *store.Version) int { return cmp.Compare(rank(a), rank(b)) },
	)
}

// read returns a stored version, unless it is damaged or the caller does not accept it.
func (sh *shelf) read(ctx context.Context, v *store.Version) (*release, error) {
	if r, err := sh.releases[v.Digest], sh.refused[v.Digest]; r != nil || err != nil {
		return r, err
	}
	index, err := sh.history.Index(v)
	for i := 0; index != nil && i < max(1, len(v.Companions)); i++ {
		files := replaying{Source: sh.source, index: index}
		r := newRelease(sh.source, sh.settings)
		if i < len(v.Companions) {
			files.files = v.Companions[i]
		}
		if err = r.read(ctx, files); err == nil {
			err = checkPins(r.index, r.settings)
		}
		if err == nil {
			sh.releases[v.Digest] = r
			return r, nil
		}
	}
	sh.refused[v.Digest] = err
	return nil, err
}

// accepted yields the stored versions that the caller accepts, best first.
func (sh *shelf) accepted(ctx context.Context) iter.Seq[*release] {
	return func(yield func(*release) bool) {
		for _, v := range sh.ranked() {
			if r, err := sh.read(ctx, v); err == nil && !yield(r) {
				return
			}
		}
	}
}

// current returns the stored version that a start tries first.
func (sh *shelf) current(ctx context.Context) (*release, error) {
	for r := range sh.accepted(ctx) {
		return r, nil
	}
	if ranked := sh.ranked(); len(ranked) > 0 {
		return nil, fmt.Errorf("a version that can be used is %w: %w", ErrNotStored, sh.refused[ranked[0].Digest])
	}
	return nil, fmt.Errorf("%s is %w; open or update it once with the network", sh.source, ErrNotStored)
}

// insists reports whether the version is used whatever the source offers and whatever an older one can do.
func (sh *shelf) insists(r *release) bool {
	return r.digest == sh.loaded || r.digest == sh.ledger.Pinned || r.digest == sh.settings.digest
}

// needsSource reports whether the source's answer could change which version is used.
func (sh *shelf) needsSource(ctx context.Context) bool {
	if sh.settings.offline || sh.loaded+sh.ledger.Pinned+sh.settings.digest == "" {
		return !sh.settings.offline
	}
	r, err := sh.current(ctx)
	return err != nil || !sh.insists(r)
}

// ask returns the version that the source offers. It does not wait long if brief is set and a version is stored.
func (sh *shelf) ask(ctx context.Context, brief bool) (*release, error) {
	r := newRelease(sh.source, sh.settings)
	sh.settings.enter(PhaseIndex, sh.source.String())
	if err := r.read(ctx, asking{sh.source, sh.settings, brief && len(sh.ledger.Versions) > 0}); err != nil {
		return nil, err
	}
	return r, nil
}

func (sh *shelf) isRolledBack(r *release) bool {
	v := sh.ledger.Find(r.digest)
	return v != nil && v.RolledBack
}

// note changes the ledger. A store that cannot be written still serves what it holds.
func (sh *shelf) note(ctx context.Context, edit func(*store.Ledger)) {
	edit(sh.ledger)
	if err := sh.history.Change(ctx, func(l *store.Ledger) error { edit(l); return nil }); err != nil {
		sh.settings.logger.Debug("the list of stored versions was not written", "cause", err)
	}
}

// standIn returns the current stored version in place of one that the source did not give.
func (sh *shelf) standIn(ctx context.Context, cause error) (*release, error) {
	r, err := sh.current(ctx)
	switch {
	case ctx.Err() != nil:
		return nil, ctx.Err()
	case err == nil:
		sh.warnOfStandIn(r, cause)
		return r, nil
	case len(sh.ledger.Versions) > 0 && errors.Is(cause, errUnreachable):
		return sh.ask(ctx, false)
	}
	return nil, cause
}

func (sh *shelf) warnOfStandIn(r *release, cause error) {
	sh.settings.logger.Warn("the release cannot be read; using it as last fetched", "version", r.String(), "cause", cause)
}

func (sh *shelf) forInstall(ctx context.Context) (*release, error) {
	if sh.settings.offline {
		return sh.current(ctx)
	}
	r, err := sh.ask(ctx, true)
	if errors.Is(err, errUnreachable) {
		return sh.standIn(ctx, err)
	} else if err == nil {
		sh.note(ctx, func(l *store.Ledger) { l.Raise(l.Add(r.indexData, r.companions)) })
	}
	return r, err
}

// forPick returns the version that Open would try first.
func (sh *shelf) forPick(ctx context.Context) (*release, error) {
	if !sh.needsSource(ctx) {
		return sh.current(ctx)
	}
	r, err := sh.ask(ctx, true)
	switch {
	case err != nil:
		return sh.standIn(ctx, err)
	case len(sh.ledger.Versions) == 0:
		sh.note(ctx, func(l *store.Ledger) { l.Add(r.indexData, r.companions) })
	case sh.isRolledBack(r):
		if stored, err := sh.current(ctx); err == nil {
			return stored, nil
		}
	}
	return r, nil
}
