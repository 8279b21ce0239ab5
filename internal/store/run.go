package store

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"runtime"
	"time"

	"github.com/gofrs/flock"
)

// Run is a folder for the libraries that lead one program to the chosen modules.
type Run struct {
	Dir      string
	made     []string
	lockPath string
}

// NewRun makes such a folder, among the system's temporary files if the store cannot be written.
func (s *Store) NewRun(ctx context.Context) (*Run, error) {
	if parent := filepath.Join(s.dir, runsDir); s.missing == nil && os.MkdirAll(parent, 0o755) == nil {
		if dir, err := os.MkdirTemp(parent, "run-"); err == nil {
			s.hold(ctx, filepath.Base(dir))
			return &Run{Dir: dir, lockPath: s.lockPath(filepath.Base(dir)) + ".use"}, nil
		}
	}
	dir, err := os.MkdirTemp("", "ggmlpack-run-")
	return &Run{Dir: dir}, err
}

// Write adds a file. Its time tells [Store.Prune] that it is the store's, should this process be killed.
func (r *Run) Write(name string, content []byte) error {
	path := filepath.Join(r.Dir, name)
	r.made = append(r.made, path)
	defer func() { _ = os.Chtimes(path, time.Time{}, firstSeal) }()
	return os.WriteFile(path, content, 0o755)
}

// Link adds a second name for a file.
func (r *Run) Link(name, source string) error {
	path := filepath.Join(r.Dir, name)
	r.made = append(r.made, path)
	if runtime.GOOS == "windows" {
		return LinkOrCopy(path, source)
	}
	return os.Symlink(source, path)
}

// Close removes what was added, and the folder if the program has left nothing of its own there.
func (r *Run) Close() error {
	for _, path := range r.made {
		_ = os.Remove(path)
	}
	if lock, ok := held.LoadAndDelete(r.lockPath); ok {
		_ = errors.Join(lock.(*flock.Flock).Close(), os.Remove(r.lockPath))
	}
	if err := os.Remove(r.Dir); err != nil {
		return fmt.Errorf("files that the program wrote beside itself are kept in %s", r.Dir)
	}
	return nil
}
