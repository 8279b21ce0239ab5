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
	"github.com/ggmlpack/ggmlpack/internal/load/versions"
	"github.com/ggmlpack/ggmlpack/internal/store/memo"
)

// leftoverAge is how long the store itself leaves what no version needs. A reported crash counts for less than that.
const leftoverAge = 35 * 24 * time.Hour

// Pruning says what to prune.
type Pruning struct {
	// Unused is how long something must have gone unused.
	Unused time.Duration
	// Abandoned also removes the last versions of a source that has not been opened for that long, unless one is pinned.
	Abandoned bool
	DryRun    bool
}

// Prune removes the versions that [versions.Ledger.Surplus] names, and what no kept version needs and has gone unused.
// What is running stays. It returns the bytes freed.
func (s *Store) Prune(ctx context.Context, pruning Pruning) (freed int64, err error) {
	if s.missing != nil || memo.Stamp(s.dir) == "" {
		return 0, s.missing
	}
	unlock, err := s.lockLedgers(ctx)
	if err != nil {
		return 0, err
	}
	defer unlock()
	sweep := newSweep(s, time.Now().Add(-pruning.Unused), pruning.DryRun)
	for _, h := range s.histories() {
		err = errors.Join(err, sweep.trim(h, pruning.Abandoned))
	}
	freed, sweepErr := sweep.run()
	return freed, s.Explain(errors.Join(err, sweepErr))
}

// Trim keeps the store bounded after a source's ledger has changed.
func (h History) Trim(ctx context.Context) error {
	ledger, _ := h.Read()
	cutoff := time.Now().Add(-leftoverAge)
	if !slices.ContainsFunc(ledger.Surplus(cutoff), func(e *versions.Entry) bool { return !h.isLocked(e) }) {
		return nil
	}
	_, err := h.store.Prune(ctx, Pruning{Unused: leftoverAge})
	return err
}

// Remove has drop take one version off the ledger, and removes the parts that no other version of any source names.
// What a running process has loaded stays until it is pruned. It returns the bytes freed.
func (h History) Remove(ctx context.Context, e *versions.Entry, drop func(*versions.Ledger) error) (int64, error) {
	sweep := newSweep(h.store, time.Time{}, false)
	sweep.unwanted.add(h.parts(e))
	if err := h.Change(ctx, nil, drop); err != nil {
		return 0, err
	}
	return sweep.runAlone(ctx)
}

// generation is what one version of a release on this machine has put in the store.
type generation struct {
	Digest string
	Parts  []bundles.Part
	// Archive is the name of the folder of an unpacked bundle archive.
	Archive string
}

// Supersede notes what a release on this machine has unpacked, and removes what it unpacked two versions ago.
// archive is the folder that [Store.Archive] gave, or "".
func (s *Store) Supersede(ctx context.Context, source, digest string, parts []bundles.Part, archive string) error {
	latest := generation{Digest: digest, Parts: parts, Archive: filepath.Base(archive)}
	isLatest := func(g generation) bool { return g.Digest == latest.Digest && g.Archive == latest.Archive }
	key := memo.Key("generations", source)
	var known []generation
	if s.Answers().Get(key, &known) && slices.ContainsFunc(known, isLatest) {
		return nil
	}
	known = slices.Insert(known, 0, latest)
	kept := known[:min(len(known), 2)]
	s.Answers().Put(key, kept)
	if len(known) == len(kept) {
		return nil
	}
	sweep := newSweep(s, time.Now().Add(-leftoverAge), false)
	for _, g := range kept {
		sweep.needed.add(g.Parts)
	}
	sweep.unwanted.add(known[2].Parts)
	sweep.unwanted.entries[known[2].Archive] = true
	_, err := sweep.runAlone(ctx)
	return err
}

// parts returns all that a version's index names, stored or not.
func (h History) parts(e *versions.Entry) []bundles.Part {
	data, _ := h.Index(e)
	index, err := bundles.Parse(data)
	if err != nil {
		return nil
	}
	return index.Parts
}

// Size returns the bytes of a version's stored parts, some of which other versions may share.
func (h History) Size(e *versions.Entry) (size int64) {
	for _, part := range h.parts(e) {
		size += fsutil.SizeOf(filepath.Join(h.store.dir, partsDir, partKey(part)))
	}
	return size
}

func (h History) isLocked(e *versions.Entry) bool { return h.store.isLocked(versionLock(e.Digest)) }

func (s *Store) isLocked(key string) bool {
	unlock, _ := lockIdle(s.lockPath(key))
	if unlock != nil {
		unlock()
	}
	return unlock == nil
}

// histories returns those of all sources, also of the ones that only the first loaders have stored.
func (s *Store) histories() []History {
	var all []History
	for kind, prefix := range map[string]string{releasesDir: "", answersDir: lastIndexPrefix} {
		entries, _ := os.ReadDir(filepath.Join(s.dir, kind))
		for _, entry := range entries {
			key, ok := strings.CutPrefix(entry.Name(), prefix)
			h := History{store: s, key: key}
			if ok && ownName.MatchString(key) && !slices.Contains(all, h) {
				all = append(all, h)
			}
		}
	}
	return all
}
