package store

import (
	"context"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/gofrs/flock"

	"github.com/ggmlpack/ggmlpack/internal/base/fsutil"
	"github.com/ggmlpack/ggmlpack/internal/store/memo"
)

// useSuffix ends the name of the lock that the users of an entry share. Its other lock is the writer's.
const useSuffix = ".use"

func (s *Store) lockPath(key string) string { return filepath.Join(s.dir, locksDir, key) }

// Lock takes an exclusive lock on something outside the store, by name.
func (s *Store) Lock(ctx context.Context, name string) (unlock func(), err error) {
	if s.missing != nil {
		return nil, s.missing
	}
	return fsutil.Lock(ctx, s.lockPath(memo.Key(name)), nil)
}

// lockLedgers orders each change of a ledger with each removal of parts, which sources may share.
func (s *Store) lockLedgers(ctx context.Context) (unlock func(), err error) {
	unlock, err = fsutil.Lock(ctx, s.lockPath("ledgers"), nil)
	return unlock, s.Explain(err)
}

// held keeps the shared locks of this process alive, by path.
var held = struct {
	sync.Mutex
	locks map[string]*sharedLock
}{locks: map[string]*sharedLock{}}

type sharedLock struct {
	file  *flock.Flock
	users int
}

// hold marks an entry as in use. A store that cannot be written cannot be pruned either, so a failure does not matter.
func (s *Store) hold(key string) {
	path := s.lockPath(key) + useSuffix
	held.Lock()
	defer held.Unlock()
	if s.missing != nil || slices.Contains(s.holds, path) {
		return
	}
	if held.locks[path] == nil {
		_ = os.MkdirAll(filepath.Dir(path), 0o755)
		file := flock.New(path, flock.SetPermissions(0o644))
		if file.RLock() != nil {
			return
		}
		held.locks[path] = &sharedLock{file: file}
	}
	held.locks[path].users++
	s.holds = append(s.holds, path)
}

// Holds returns the lock files that keep what this value has handed out from being removed. Another process keeps the
// same by taking a shared lock on each.
func (s *Store) Holds() []string {
	held.Lock()
	defer held.Unlock()
	return slices.Clone(s.holds)
}

// Release lets go of all that this value has handed out. Without it, that stays until the process ends.
func (s *Store) Release() {
	held.Lock()
	defer held.Unlock()
	for _, path := range s.holds {
		lock := held.locks[path]
		lock.users--
		if lock.users == 0 {
			_ = lock.file.Close()
			delete(held.locks, path)
		}
	}
	s.holds = nil
}

// lockIdle locks an entry against writers and users. It returns nil if it has one.
func lockIdle(lockPath string) (unlock func(), err error) {
	if err := os.MkdirAll(filepath.Dir(lockPath), 0o755); err != nil {
		return nil, err
	}
	writers := flock.New(lockPath, flock.SetPermissions(0o644))
	users := flock.New(lockPath+useSuffix, flock.SetPermissions(0o644))
	unlock = func() {
		_ = users.Close()
		_ = writers.Close()
	}
	for _, lock := range []*flock.Flock{writers, users} {
		if ok, err := lock.TryLock(); !ok {
			unlock()
			return nil, err
		}
	}
	return unlock, nil
}

// mappedFiles returns the names of the store's files that any process has loaded, where the system tells. A program
// that follows a plan in its own code may take no locks.
func mappedFiles(storeDir string) string {
	dir, err := filepath.EvalSymlinks(storeDir)
	if err != nil {
		return ""
	}
	var mapped strings.Builder
	files, _ := filepath.Glob("/proc/[0-9]*/maps")
	for _, file := range files {
		maps, _ := os.ReadFile(file)
		for line := range strings.Lines(string(maps)) {
			if _, name, ok := strings.Cut(line, dir); ok {
				mapped.WriteString(name)
			}
		}
	}
	return mapped.String()
}

func touch(path string) { _ = os.Chtimes(path, time.Time{}, time.Now()) }
