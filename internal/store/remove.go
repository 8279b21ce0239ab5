package store

import (
	"context"
	"errors"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/ggmlpack/ggmlpack/bundles"
	"github.com/ggmlpack/ggmlpack/internal/base/fsutil"
)

// parts returns all that a version's index names, stored or not.
func (h History) parts(v *Version) []bundles.Part {
	data, _ := h.Index(v)
	index, err := bundles.Parse(data)
	if err != nil {
		return nil
	}
	return index.Parts
}

// Size returns the bytes of a version's stored parts, some of which other versions may share.
func (h History) Size(v *Version) (size int64) {
	for _, part := range h.parts(v) {
		size += fsutil.SizeOf(filepath.Join(h.store.dir, partsDir, partKey(part)))
	}
	return size
}

// histories returns those of all sources, also of the ones that only an older loader has used.
func (s *Store) histories() (all []History) {
	for kind, prefix := range map[string]string{releasesDir: "", answersDir: sharedPrefix} {
		entries, _ := os.ReadDir(filepath.Join(s.dir, kind))
		for _, entry := range entries {
			key, ok := strings.CutPrefix(entry.Name(), prefix)
			if h := (History{s, key}); ok && ownName.MatchString(key) && !slices.Contains(all, h) {
				all = append(all, h)
			}
		}
	}
	return all
}

// partsOf returns the keys of the parts of every source's versions for which keep holds.
func (s *Store) partsOf(keep func(*Ledger, *Version) bool) map[string]bool {
	keys := map[string]bool{}
	for _, h := range s.histories() {
		ledger := h.Read()
		for _, v := range ledger.Versions {
			if keep(ledger, v) {
				for _, part := range h.parts(v) {
					keys[partKey(part)] = true
				}
			}
		}
	}
	return keys
}

// Remove drops a version, and the parts that no other version of any source names. It returns the bytes freed.
// What a running process has loaded stays until it is pruned.
func (h History) Remove(ctx context.Context, v *Version) (freed int64, err error) {
	s := h.store
	parts := h.parts(v)
	if err := h.Change(ctx, func(l *Ledger) error { l.Drop(v.Digest); return nil }); err != nil {
		return 0, err
	}
	needed := s.partsOf(func(*Ledger, *Version) bool { return true })
	sets, _ := os.ReadDir(filepath.Join(s.dir, setsDir))
	for _, part := range parts {
		key := partKey(part)
		idle := true
		path := filepath.Join(s.dir, partsDir, key)
		size := fsutil.SizeOf(path)
		if needed[key] || size == 0 {
			continue
		}
		for _, set := range sets {
			dir := filepath.Join(s.dir, setsDir, set.Name())
			lacks := slices.ContainsFunc(
				part.Files,
				func(f bundles.File) bool { return f.Link == "" && !Sealed(pathOf(dir, f), f) },
			)
			if ownName.MatchString(set.Name()) && !lacks {
				removed, removeErr := s.removeIdle(dir, set.Name(), setsDir, false)
				idle = idle && removed
				err = errors.Join(err, removeErr)
			}
		}
		if idle {
			_, removeErr := s.removeIdle(path, key, partsDir, false)
			freed = freed + size - fsutil.SizeOf(path)
			err = errors.Join(err, removeErr)
		}
	}
	return freed, s.Explain(err)
}

// pruneHistories drops the old versions of which no part is left. A pin or a roll-back is the user's word, and stays.
func (s *Store) pruneHistories(cutoff time.Time) {
	for _, h := range s.histories() {
		// A ledger that cannot be changed costs a few bytes.
		_ = h.Change(context.Background(), func(l *Ledger) error {
			l.Versions = slices.DeleteFunc(l.Versions, func(v *Version) bool {
				return v.Digest != l.Pinned && !v.RolledBack && v.Fetched.Before(cutoff) && h.Size(v) == 0
			})
			return nil
		})
	}
}
