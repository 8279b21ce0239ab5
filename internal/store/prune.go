package store

import (
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"time"

	"github.com/gofrs/flock"

	"github.com/ggmlpack/ggmlpack/bundles"
	"github.com/ggmlpack/ggmlpack/internal/base/fsutil"
)

// ownName matches the names that the store gives to its entries.
var ownName = regexp.MustCompile(`^((` + sharedPrefix + `)?[0-9a-f]{32}|[0-9a-f]{64}|run-\d+)$`)

var digestName = regexp.MustCompile(`^[0-9a-f]{64}$`)

func isTemporary(name string) bool { return strings.HasPrefix(name, fsutil.TempPrefix) }

// Prune removes what has not been used for the given time, and returns the bytes freed. What a running process holds
// stays, and so does a pinned version. An older loader's index stays for as long as any set does.
func (s *Store) Prune(unused time.Duration) (freed int64, err error) {
	if s.missing != nil {
		return 0, s.missing
	}
	cutoff := time.Now().Add(-unused)
	inUse := false
	pinned := s.partsOf(func(l *Ledger, v *Version) bool { return v.Digest == l.Pinned })
	defer s.pruneHistories(cutoff)
	for _, kind := range []string{setsDir, partsDir, archivesDir, downloadsDir, runsDir, answersDir} {
		entries, _ := os.ReadDir(filepath.Join(s.dir, kind))
		for _, entry := range entries {
			key, abandoned := strings.CutPrefix(entry.Name(), fsutil.TempPrefix)
			if !ownName.MatchString(key) && !abandoned {
				continue
			}
			info, statErr := entry.Info()
			recent := statErr != nil || info.ModTime().After(cutoff) || inUse && strings.HasPrefix(key, sharedPrefix) ||
				kind == partsDir && pinned[key]
			if recent && (!abandoned || kind == answersDir) {
				inUse = inUse || kind == setsDir
				continue
			}
			path := filepath.Join(s.dir, kind, entry.Name())
			size := fsutil.SizeOf(path)
			removed, removeErr := s.removeIdle(path, key, kind, abandoned)
			err = errors.Join(err, removeErr)
			if removed && kind != setsDir && kind != runsDir {
				freed += size - fsutil.SizeOf(path)
			}
			inUse = inUse || !removed && kind == setsDir
		}
	}
	return freed, s.Explain(err)
}

func (s *Store) removeIdle(path, key, kind string, abandoned bool) (bool, error) {
	if kind != answersDir {
		if err := os.MkdirAll(filepath.Join(s.dir, locksDir), 0o755); err != nil {
			return false, err
		}
		for _, name := range []string{key, key + ".use"} {
			lock := flock.New(s.lockPath(name), flock.SetPermissions(0o644))
			if ok, err := lock.TryLock(); !ok {
				return false, err
			}
			defer func() { _ = lock.Close() }()
		}
	}
	remove := os.RemoveAll
	if !abandoned && (kind == setsDir || kind == archivesDir || kind == runsDir) {
		remove = removeSealed
	}
	err := remove(path)
	return err == nil, err
}

// removeSealed empties a folder from which a program may have run. What that wrote beside itself has no seal, and stays.
func removeSealed(path string) error {
	info, err := os.Lstat(path)
	if err != nil {
		return err
	}
	if info.IsDir() {
		entries, _ := os.ReadDir(path)
		for _, entry := range entries {
			err = errors.Join(err, removeSealed(filepath.Join(path, entry.Name())))
		}
		_ = os.Remove(path)
		return err
	}
	sealed := !info.ModTime().Before(firstSeal) && info.ModTime().Before(lastSeal)
	if sealed || info.Mode()&fs.ModeSymlink != 0 || info.Name() == bundles.InstalledFile {
		return os.Remove(path)
	}
	return nil
}
