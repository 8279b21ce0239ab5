package sharing

import (
	"context"
	"sync"

	"github.com/ggmlpack/ggmlpack/internal/base/fault"
	"github.com/ggmlpack/ggmlpack/internal/build/cache"
	"github.com/ggmlpack/ggmlpack/internal/term/ui"
)

// objectTag starts the tag of one of ccache's entries with the version of its stored form.
const objectTag = "object1-"

// Shared is the registries that a build takes from, in order. One that fails costs only time, so it is a warning.
type Shared struct {
	local    cache.Parts
	progress *ui.Progress
	remotes  func() ([]*Remote, error)
	warned   sync.Once
}

// NewShared returns caches that fill local. It logs in only when something is first needed.
func NewShared(ctx context.Context, references []string, local cache.Parts, progress *ui.Progress) *Shared {
	connect := func() ([]*Remote, error) {
		var remotes []*Remote
		for _, reference := range references {
			remote, err := Connect(ctx, reference, false, progress.Printf)
			switch {
			case fault.IsInput(err):
				return nil, err
			case err != nil:
				progress.Printf("warning: building without the shared cache: %v", err)
			default:
				remotes = append(remotes, remote)
			}
		}
		return remotes, nil
	}
	return &Shared{local: local, progress: progress, remotes: sync.OnceValues(connect)}
}

// Connect logs in now. Its error is about the user's input.
func (s *Shared) Connect() error {
	_, err := s.remotes()
	return err
}

// Pull copies an entry into the local cache, and reports whether any registry had it. name is for the progress bar.
func (s *Shared) Pull(ctx context.Context, name string, key cache.Key, warn func(error)) bool {
	arriving := func(done, total int64) { s.progress.Transfer("fetching "+name, done, total) }
	remotes, _ := s.remotes()
	for _, remote := range remotes {
		found, err := remote.Pull(ctx, key, s.local, arriving)
		if err != nil && ctx.Err() == nil {
			warn(err)
		}
		if found {
			return true
		}
	}
	return false
}

// Read returns what the first registry that has the tag holds under it, or nil.
func (s *Shared) Read(ctx context.Context, tag string) []byte {
	remotes, _ := s.remotes()
	for _, remote := range remotes {
		data, err := remote.Read(ctx, tag)
		if data != nil {
			return data
		}
		if err != nil && ctx.Err() == nil {
			s.warnOfObjects(err)
		}
	}
	return nil
}

func (s *Shared) warnOfObjects(err error) {
	s.warned.Do(func() { s.progress.Printf("warning: some of the shared cache's objects are not used: %v", err) })
}

// Object returns one of ccache's entries, or nil.
func (s *Shared) Object(ctx context.Context, name string) []byte { return s.Read(ctx, objectTag+name) }

// Entry copies a launcher's entry into the local cache, unless it is there.
func (s *Shared) Entry(ctx context.Context, key cache.Key) {
	if s.local.Get(key, new(any)) == nil {
		s.Pull(ctx, "device code "+string(key), key, s.warnOfObjects)
	}
}

// WriteObject stores one of ccache's entries. A registry that refuses to move a tag keeps the older one.
func (r *Remote) WriteObject(ctx context.Context, name string, data []byte, replace bool) error {
	err := r.Write(ctx, objectTag+name, data, replace)
	if err != nil && r.HasTag(ctx, objectTag+name) {
		return nil
	}
	return err
}
