package loader

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/ggmlpack/ggmlpack/host"
	"github.com/ggmlpack/ggmlpack/internal/base/fault"
	"github.com/ggmlpack/ggmlpack/internal/store"
)

// configureHere is configure for the calls that concern this machine.
func configureHere(options []Option) (*settings, error) {
	s, err := configure(options)
	if err != nil {
		return nil, err
	}
	if s.host != nil {
		return nil, fault.Inputf(
			"ForHost describes another machine, for which nothing can be loaded here; use it with Pick or Install",
		)
	}
	s.loadingOn = host.Platform()
	return s, nil
}

func openShelf(source Source, options []Option) (*shelf, error) {
	s, err := configureHere(options)
	if err != nil {
		return nil, err
	}
	if isLocal(source) {
		return nil, fault.Inputf(
			"%s is on this machine and is always used as it is; versions are kept only of a release at a URL or in a registry",
			source,
		)
	}
	return newShelf(source, s), nil
}

// Versions lists the stored versions of a source, starting with the one that it offered last. It uses no network.
// This and the other calls on versions take the options that [Open] is given, and apply its pins.
func Versions(ctx context.Context, source Source, options ...Option) ([]Version, error) {
	sh, err := openShelf(source, options)
	if err != nil {
		return nil, err
	}
	return sh.list(ctx), ctx.Err()
}

func (sh *shelf) list(ctx context.Context) []Version {
	current, _ := sh.current(ctx)
	list := []Version{}
	for _, v := range sh.ledger.Versions {
		_, _ = sh.read(ctx, v)
		described := sh.describe(v, current)
		described.Size = sh.history.Size(v)
		list = append(list, described)
	}
	return list
}

// find takes a version's number, or the start of its digest.
func (sh *shelf) find(name string) (*store.Version, error) {
	name = strings.TrimSpace(name)
	digest := strings.TrimPrefix(strings.ToLower(name), "sha256:")
	var found []*store.Version
	var all []string
	for _, v := range sh.ledger.Versions {
		all = append(all, fmt.Sprintf("%s (%.12s)", v.Version, v.Digest))
		if name == v.Version || name == "v"+v.Version || len(digest) >= 8 && strings.HasPrefix(v.Digest, digest) {
			found = append(found, v)
		}
	}
	switch len(found) {
	case 0:
		return nil, fault.Inputf("version %q of %s is %w; the stored ones are: %s",
			name, sh.source, ErrNotStored, cmp.Or(join(all), "none"))
	case 1:
		return found[0], nil
	}
	return nil, fault.Inputf("%d stored versions of %s are called %q; name one by its digest: %s",
		len(found), sh.source, name, join(all))
}

// PinVersion makes later starts use this stored version, named by its number or digest, without asking the source.
// It is a user's preference: if that version cannot start, another does. With "" it takes the pin away.
func PinVersion(ctx context.Context, source Source, version string, options ...Option) error {
	sh, err := openShelf(source, options)
	if err != nil {
		return err
	}
	digest := ""
	if version != "" {
		v, err := sh.find(version)
		if err == nil {
			_, err = sh.read(ctx, v)
		}
		if err != nil {
			return err
		}
		digest = v.Digest
	}
	return sh.history.Change(ctx, func(l *store.Ledger) error {
		l.Pinned = digest
		if l.Find(digest) != nil {
			l.Find(digest).RolledBack = false
		}
		return nil
	})
}

// RollBack sets the current version aside, and returns the one that later starts use. They take the next version
// that the source offers. [PinVersion] undoes it.
func RollBack(ctx context.Context, source Source, options ...Option) (*Version, error) {
	sh, err := openShelf(source, options)
	if err != nil {
		return nil, err
	}
	current, err := sh.current(ctx)
	if err != nil {
		return nil, err
	}
	setAside := func(l *store.Ledger) error {
		if v := l.Find(current.digest); v != nil {
			v.RolledBack = true
		}
		if l.Pinned == current.digest {
			l.Pinned = ""
		}
		return nil
	}
	_ = setAside(sh.ledger)
	next, _ := sh.current(ctx)
	if v := sh.ledger.Find(next.digest); v.RolledBack || v.Problem != "" {
		return nil, fmt.Errorf("%s cannot be rolled back: another version that works is %w", current, ErrNotStored)
	}
	if err := sh.history.Change(ctx, setAside); err != nil {
		return nil, err
	}
	return new(sh.describe(sh.ledger.Find(next.digest), next)), nil
}

// RemoveVersion removes a stored version, with the parts that no other one has, and returns the bytes freed. It refuses
// a pinned version, and the last one. What a running process has loaded stays until [Prune].
func RemoveVersion(ctx context.Context, source Source, version string, options ...Option) (int64, error) {
	sh, err := openShelf(source, options)
	if err != nil {
		return 0, err
	}
	v, err := sh.find(version)
	if err != nil {
		return 0, err
	}
	if v.Digest == sh.ledger.Pinned {
		return 0, fault.Inputf("%s %s is pinned; take the pin away first", v.Name, v.Version)
	}
	hasHeir := slices.ContainsFunc(
		slices.Collect(sh.accepted(ctx)),
		func(r *release) bool { return r.digest != v.Digest && r.canStartOffline(ctx) },
	)
	if _, refused := sh.read(ctx, v); refused == nil && !hasHeir {
		return 0, fault.Inputf("%s %s is the only stored version that can start; update first, or prune the store",
			v.Name, v.Version)
	}
	return sh.history.Remove(ctx, v)
}
