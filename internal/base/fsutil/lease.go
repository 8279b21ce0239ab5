package fsutil

import (
	"context"
	"crypto/rand"
	"io/fs"
	"os"
	"path/filepath"
	"regexp"
	"time"

	"github.com/gofrs/flock"
)

// Lease shows other processes that this one is at work, by a locked file in dir whose name starts with prefix.
// The system ends the lease of a process that dies.
func Lease(ctx context.Context, dir, prefix string) (release func(), err error) {
	path := filepath.Join(dir, prefix+"-"+rand.Text())
	unlock, err := Lock(ctx, path, func() {})
	if err != nil {
		return nil, err
	}
	return func() {
		unlock()
		_ = os.Remove(path)
	}, nil
}

var leaseName = regexp.MustCompile(`-[A-Z2-7]{26}$`)

// Leases lists the leases in dir that are held, and clears away those of processes that died.
func Leases(dir string) []fs.FileInfo {
	var held []fs.FileInfo
	entries, _ := os.ReadDir(dir)
	for _, entry := range entries {
		info, err := entry.Info()
		if err != nil || info.IsDir() || info.Size() > 0 || !leaseName.MatchString(entry.Name()) {
			continue
		}
		lock := flock.New(filepath.Join(dir, entry.Name()), flock.SetFlag(os.O_RDONLY))
		free, err := lock.TryRLock()
		_ = lock.Close()
		if err == nil && !free {
			held = append(held, info)
		} else if time.Since(info.ModTime()) > time.Minute {
			// A younger one may be about to be locked.
			_ = os.Remove(lock.Path())
		}
	}
	return held
}

// gateOf is a lock that orders the uses of a folder's entries with their removal. It is held only for an instant.
func gateOf(entry string) *flock.Flock {
	return flock.New(filepath.Join(filepath.Dir(entry), ".ggmlpack-gate"), flock.SetPermissions(0o644))
}

// MarkUsed keeps a cache entry from being pruned while this build runs. Call it before reading the entry.
// A cache that cannot be written cannot be pruned either, so a failure does not matter.
func MarkUsed(entry string) {
	gate := gateOf(entry)
	_ = gate.RLock()
	_ = os.Chtimes(entry, time.Time{}, time.Now())
	_ = gate.Close()
}

// RemoveUnused deletes a cache entry unless it was used at or after cutoff. It is renamed first, so no one sees half of it.
func RemoveUnused(entry string, cutoff time.Time) (removed bool, err error) {
	gate := gateOf(entry)
	grave := filepath.Join(filepath.Dir(entry), TempPrefix+rand.Text())
	// On a full disk there may be no room for the lock, or for the new name.
	_ = gate.Lock()
	info, statErr := os.Lstat(entry)
	unused := statErr == nil && info.ModTime().Before(cutoff)
	if unused && os.Rename(entry, grave) != nil {
		grave = entry
	}
	_ = gate.Close()
	if !unused {
		return false, nil
	}
	return true, os.RemoveAll(grave)
}
