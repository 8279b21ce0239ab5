package store

import (
	"fmt"
	"os"
	"path/filepath"
	"runtime"
	"time"
)

// Run is a folder for the libraries that lead one program to the chosen modules.
type Run struct {
	Dir  string
	made []string
	// owner holds the folder's lock, if it lies in the store.
	owner *Store
}

// NewRun makes such a folder, among the system's temporary files if the store cannot be written.
func (s *Store) NewRun() (*Run, error) {
	if parent := filepath.Join(s.dir, runsDir); s.missing == nil && os.MkdirAll(parent, 0o755) == nil {
		if dir, err := os.MkdirTemp(parent, "run-"); err == nil {
			owner := &Store{dir: s.dir}
			owner.hold(filepath.Base(dir))
			return &Run{Dir: dir, owner: owner}, nil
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
	if r.owner != nil {
		r.owner.Release()
		_ = os.Remove(r.owner.lockPath(filepath.Base(r.Dir)) + useSuffix)
	}
	if err := os.Remove(r.Dir); err != nil {
		return fmt.Errorf("files that the program wrote beside itself are kept in %s", r.Dir)
	}
	return nil
}
