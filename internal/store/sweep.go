package store

import (
	"context"
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/ggmlpack/ggmlpack/internal/base/fsutil"
	"github.com/ggmlpack/ggmlpack/internal/load/versions"
)

// ownName matches the names that the store gives to its entries.
var ownName = regexp.MustCompile(`^((` + lastIndexPrefix + `)?[0-9a-f]{32}|[0-9a-f]{64}|run-\d+)$`)

var digestName = regexp.MustCompile(`^[0-9a-f]{64}$`)

func isTemporary(name string) bool { return strings.HasPrefix(name, fsutil.TempPrefix) }

// sweep is one pass over the store, made under the lock of the ledgers. It removes what is unwanted or was last used
// before cutoff, unless that is needed or running.
type sweep struct {
	store    *Store
	cutoff   time.Time
	dryRun   bool
	needed   contents
	unwanted contents
	mapped   func() string
	// unknown is set if a ledger cannot be read, so that any part may be needed.
	unknown bool
}

func newSweep(s *Store, cutoff time.Time, dryRun bool) *sweep {
	return &sweep{
		store:    s,
		cutoff:   cutoff,
		dryRun:   dryRun,
		needed:   newContents(),
		unwanted: newContents(),
		mapped:   sync.OnceValue(func() string { return mappedFiles(s.dir) }),
	}
}

// keep marks the versions' parts as needed.
func (w *sweep) keep(h History, entries ...*versions.Entry) {
	for _, e := range entries {
		w.needed.add(h.parts(e))
	}
}

func (w *sweep) read(h History) *versions.Ledger {
	ledger, err := h.Read()
	w.unknown = w.unknown || errors.Is(err, errNewerLedger)
	return ledger
}

// trim drops from a source's ledger what the store need not keep.
func (w *sweep) trim(h History, dropAbandoned bool) error {
	ledger := w.read(h)
	surplus := ledger.Surplus(w.cutoff)
	if info, err := os.Stat(h.path("")); dropAbandoned && ledger.Pinned == "" && (err != nil || w.isOld(info)) {
		surplus = slices.Clone(ledger.Versions)
	}
	for _, e := range ledger.Versions {
		if !slices.Contains(surplus, e) {
			w.keep(h, e)
		}
	}
	for _, e := range surplus {
		if h.isLocked(e) || w.isLoaded(h, e) {
			w.keep(h, e)
			continue
		}
		w.unwanted.add(h.parts(e))
		ledger.Drop(e.Digest)
	}
	isMigrated := func(e *versions.Entry) bool { return !e.Inherited.IsZero() }
	if w.dryRun || len(surplus) == 0 && !slices.ContainsFunc(ledger.Versions, isMigrated) {
		return nil
	}
	return h.writeKeepingTime(ledger)
}

// writeKeepingTime leaves the time at which the source was last opened.
func (h History) writeKeepingTime(ledger *versions.Ledger) error {
	if info, err := os.Stat(h.path("")); err == nil {
		defer func() { _ = os.Chtimes(h.path(""), time.Time{}, info.ModTime()) }()
	}
	return h.write(ledger, nil)
}

// isLoaded reports whether a process uses a file that only this version has.
func (w *sweep) isLoaded(h History, e *versions.Entry) bool {
	own := newContents()
	own.add(h.parts(e))
	isOwn := func(file sealedFile) bool { return own.files[file] && !w.needed.files[file] }
	sets, _ := os.ReadDir(filepath.Join(w.store.dir, setsDir))
	return slices.ContainsFunc(sets, func(set fs.DirEntry) bool {
		key := set.Name()
		holdsOwn := ownName.MatchString(key) &&
			slices.ContainsFunc(sealedFiles(filepath.Join(w.store.dir, setsDir, key)), isOwn)
		return holdsOwn && (w.isMapped(key) || w.store.isLocked(key))
	})
}

func (w *sweep) isMapped(key string) bool { return strings.Contains(w.mapped(), "/"+key+"/") }

func (w *sweep) isOld(info fs.FileInfo) bool { return !info.ModTime().After(w.cutoff) }

// runAlone is run for a sweep that changes no ledger.
func (w *sweep) runAlone(ctx context.Context) (int64, error) {
	unlock, err := w.store.lockLedgers(ctx)
	if err != nil {
		return 0, err
	}
	defer unlock()
	for _, h := range w.store.histories() {
		w.keep(h, w.read(h).Versions...)
	}
	freed, err := w.run()
	return freed, w.store.Explain(err)
}

func (w *sweep) run() (freed int64, err error) {
	freed, err = w.removeUnusedKernels()
	for _, kind := range []string{setsDir, partsDir, archivesDir, downloadsDir, runsDir, answersDir} {
		entries, _ := os.ReadDir(filepath.Join(w.store.dir, kind))
		for _, entry := range entries {
			info, statErr := entry.Info()
			if statErr != nil || !w.isRemovable(kind, info) {
				continue
			}
			size, removeErr := w.remove(kind, entry.Name())
			err = errors.Join(err, removeErr)
			// The other folders hold links to parts.
			if kind != setsDir && kind != runsDir {
				freed += size
			}
		}
	}
	return freed, err
}

func (w *sweep) isRemovable(kind string, info fs.FileInfo) bool {
	name := info.Name()
	switch {
	case isTemporary(name):
		// An answer is written with no lock.
		return kind != answersDir || w.isOld(info)
	case !ownName.MatchString(name):
		return false
	case kind == answersDir:
		return w.isOld(info) && !w.isUnmigrated(name)
	case kind == setsDir:
		return !w.unknown && w.isSetRemovable(info)
	case kind == partsDir && w.unknown, w.needed.entries[name]:
		return false
	}
	return w.isOld(info) || w.unwanted.entries[name]
}

// isUnmigrated holds for an index that the first loaders stored, until a ledger has taken it over.
func (w *sweep) isUnmigrated(name string) bool {
	key, ok := strings.CutPrefix(name, lastIndexPrefix)
	_, err := os.Stat(History{store: w.store, key: key}.path(ledgerFile))
	return ok && err != nil
}

func (w *sweep) isSetRemovable(info fs.FileInfo) bool {
	files := sealedFiles(filepath.Join(w.store.dir, setsDir, info.Name()))
	removable := len(files) == 0 && w.isOld(info)
	for _, file := range files {
		if !w.needed.files[file] && (w.isOld(info) || w.unwanted.files[file]) {
			removable = true
		}
	}
	return removable
}

// remove deletes an entry unless it is in use, and returns the bytes freed.
func (w *sweep) remove(kind, name string) (int64, error) {
	key := strings.TrimPrefix(name, fsutil.TempPrefix)
	mayHaveRun := key == name && (kind == setsDir || kind == archivesDir || kind == runsDir)
	if mayHaveRun && w.isMapped(key) {
		return 0, nil
	}
	if kind != answersDir {
		unlock, err := lockIdle(w.store.lockPath(key))
		if unlock == nil {
			return 0, err
		}
		defer unlock()
	}
	path := filepath.Join(w.store.dir, kind, name)
	size := fsutil.SizeOf(path)
	if w.dryRun {
		return size, nil
	}
	remove := os.RemoveAll
	if mayHaveRun {
		remove = removeSealed
	}
	err := remove(path)
	return size - fsutil.SizeOf(path), err
}
