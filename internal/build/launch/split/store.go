package split

import (
	"context"
	"path/filepath"

	"github.com/ggmlpack/ggmlpack/internal/base/fsutil"
	"github.com/ggmlpack/ggmlpack/internal/build/cache"
	"github.com/ggmlpack/ggmlpack/internal/build/launch/objects"
)

// Stored returns the entry for key, which fill makes unless it exists. Builds for two platforms never both make it.
func (j *Job) Stored(ctx context.Context, key cache.Key, fill func(dir string) error) (*cache.Entry, error) {
	objects.UseEntry(ctx, key)
	store := cache.Parts{Dir: j.Store}
	var source string
	if entry := store.Get(key, &source); entry != nil {
		return entry, nil
	}
	lock := filepath.Join(store.EntryDir(key), "lock")
	unlock, err := fsutil.Lock(ctx, lock, nil)
	if err != nil {
		return nil, err
	}
	defer unlock()
	if entry := store.Get(key, &source); entry != nil {
		return entry, nil
	}
	return store.Put(key, func(dir string) (any, error) { return j.Name, fill(dir) })
}
