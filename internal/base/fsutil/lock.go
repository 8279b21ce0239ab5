package fsutil

import (
	"context"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"time"

	"github.com/gofrs/flock"
)

type noticeKey struct{}

// WithNotices returns a context under which a long wait for a lock is told to printf.
func WithNotices(ctx context.Context, printf func(format string, args ...any)) context.Context {
	return context.WithValue(ctx, noticeKey{}, printf)
}

// Lock takes an exclusive lock on the file at path, which the system drops if the process dies.
// waiting is called once when another holder makes the caller wait. If it is nil, the context's notices tell of the wait.
func Lock(ctx context.Context, path string, waiting func()) (unlock func(), err error) {
	if err := os.MkdirAll(filepath.Dir(path), 0o755); err != nil {
		return nil, err
	}
	lock := flock.New(path, flock.SetPermissions(0o644))
	locked, err := lock.TryLock()
	if err == nil && !locked {
		if waiting != nil {
			waiting()
		} else if printf, ok := ctx.Value(noticeKey{}).(func(string, ...any)); ok {
			tell := func() { printf("waiting for another process, which holds the lock %s", path) }
			defer time.AfterFunc(time.Second, tell).Stop()
		}
		_, err = lock.TryLockContext(ctx, 50*time.Millisecond)
	}
	if err != nil {
		return nil, fmt.Errorf("lock %s: %w", path, err)
	}
	return func() { _ = lock.Close() }, nil
}

// LockFolder locks an output folder, and removes what killed runs left half written in it and in the named sub-folders.
func LockFolder(ctx context.Context, dir string, subfolders ...string) (unlock func(), err error) {
	if unlock, err = Lock(ctx, filepath.Join(dir, ".lock"), nil); err != nil {
		return nil, err
	}
	for _, folder := range append(subfolders, ".") {
		entries, _ := os.ReadDir(filepath.Join(dir, folder))
		for _, entry := range entries {
			if randomTemp.MatchString(entry.Name()) {
				_ = os.RemoveAll(filepath.Join(dir, folder, entry.Name()))
			}
		}
	}
	return unlock, nil
}

// randomTemp leaves out the temporaries that have names of their own, which their owners resume or replace.
var randomTemp = regexp.MustCompile("^" + regexp.QuoteMeta(TempPrefix) + `\d+$`)
