package cache

import (
	"cmp"
	"context"
	"os"
	"path/filepath"
	"strings"
	"time"

	"github.com/gofrs/flock"

	"github.com/ggmlpack/ggmlpack/internal/base/fault"
	"github.com/ggmlpack/ggmlpack/internal/base/fsutil"
	"github.com/ggmlpack/ggmlpack/internal/term/ui"
)

// The variable that limits the cache's size, and the limit without it.
const (
	LimitVariable = "GGMLPACK_CACHE_LIMIT"
	DefaultLimit  = "40GB"
)

const day = 24 * time.Hour

// Pruned tells what was, or would be, removed.
type Pruned struct {
	Removed int   `json:"removed"`
	Freed   int64 `json:"freedBytes"`
	Left    int64 `json:"leftBytes"`
	// InUse is how much stayed above the limit because a build is running.
	InUse int64 `json:"inUseBytes,omitempty"`
}

// Hold keeps every entry that is used from now on in the cache, until release.
func Hold(ctx context.Context, root string) (release func()) {
	release, err := fsutil.Lease(ctx, filepath.Join(root, "budget"), "build")
	if err != nil {
		// A cache that cannot be written cannot be pruned either.
		return func() {}
	}
	return release
}

// Prune cuts the cache down to maxSize, such as "20GB". Without one, the limit is the usual one.
func Prune(ctx context.Context, maxSize string, dryRun bool) (Pruned, error) {
	return prune(ctx, maxSize, 0, dryRun)
}

// Trim keeps the cache within its limit after a build, and never fails that build.
func Trim(ctx context.Context, progress *ui.Progress) {
	if result, err := prune(ctx, "", day, false); err != nil {
		progress.Printf("warning: the cache was not trimmed: %v", err)
	} else if result.Freed > 0 {
		progress.Printf("trimmed the cache by %s to %s", ui.Size(result.Freed), ui.Size(result.Left))
	}
}

// prune removes whole entries until the limit is met.
// It spares those used within spare, or since a running build began.
func prune(ctx context.Context, maxSize string, spare time.Duration, dryRun bool) (result Pruned, err error) {
	maxSize = cmp.Or(maxSize, os.Getenv(LimitVariable), DefaultLimit)
	limit, ok := ui.ParseSize(maxSize)
	if !ok {
		return result, fault.Inputf("%q is not a size for the cache; write one like 20GB or 500MiB", maxSize)
	}
	root, err := fsutil.CacheRoot()
	if err != nil {
		return result, err
	}
	cutoff := time.Now().Add(-spare)
	items := list(root)
	for _, it := range items {
		result.Left += it.size
	}
	for _, it := range items {
		abandoned := strings.HasPrefix(filepath.Base(it.path), fsutil.TempPrefix) && time.Since(it.used) > day
		if ctx.Err() != nil || result.Left <= limit && !abandoned {
			continue
		}
		if removed, err := it.remove(root, cutoff, dryRun); err != nil {
			return result, err
		} else if removed {
			result.Removed++
			result.Freed += it.size
			result.Left -= it.size
		}
	}
	result.InUse = max(0, result.Left-limit)
	return result, ctx.Err()
}

// remove deletes the item unless it is locked, or was used since cutoff or since a running build began.
func (it item) remove(root string, cutoff time.Time, dryRun bool) (bool, error) {
	for _, lease := range fsutil.Leases(filepath.Join(root, "budget")) {
		if it.unmarked {
			return false, nil
		} else if lease.ModTime().Before(cutoff) {
			cutoff = lease.ModTime()
		}
	}
	lock := flock.New(it.path+".lock", flock.SetFlag(os.O_RDONLY))
	defer func() { _ = lock.Close() }()
	if free, err := lock.TryLock(); err == nil && !free {
		return false, nil
	}
	if dryRun {
		return it.used.Before(cutoff), nil
	}
	return fsutil.RemoveUnused(it.path, cutoff)
}
