package build

import (
	"context"
	"slices"
	"sync"

	"github.com/ggmlpack/ggmlpack/internal/base/fault"
	"github.com/ggmlpack/ggmlpack/internal/build/cache"
)

// These start a tag with what it holds and the version of its form: one of ccache's entries, or a part's last inputs.
const (
	objectTag = "object1-"
	inputsTag = "inputs1-"
)

// sharedCaches are the registries that a build takes from, in order. One that fails costs only time, so it is a warning.
type sharedCaches struct {
	*Builder
	// connect logs in when something is first needed. Its error is about the user's input.
	connect func() ([]*cache.Remote, error)
	warned  sync.Once
}

// sharedCachesOf returns nil if the request takes from none.
func (b *Builder) sharedCachesOf(ctx context.Context, request Request) *sharedCaches {
	references := slices.DeleteFunc(
		slices.Compact([]string{request.CacheFrom, request.CacheTo}),
		func(reference string) bool { return reference == "" },
	)
	if len(references) == 0 || request.Verify {
		return nil
	}
	return &sharedCaches{Builder: b, connect: sync.OnceValues(func() (remotes []*cache.Remote, _ error) {
		for _, reference := range references {
			if remote, err := cache.Connect(ctx, reference, false, b.progress.Printf); fault.IsInput(err) {
				return nil, err
			} else if err != nil {
				b.progress.Printf("warning: building without the shared cache: %v", err)
			} else {
				remotes = append(remotes, remote)
			}
		}
		return remotes, nil
	})}
}

// pullParts adds the pending parts that a registry has to the local cache.
func (s *sharedCaches) pullParts(ctx context.Context, p *plan) error {
	if !slices.ContainsFunc(p.jobs, func(j *job) bool { return len(j.pending()) > 0 }) {
		return nil
	}
	defer s.progress.Start("fetch parts from the shared cache").End()
	if _, err := s.connect(); err != nil {
		return err
	}
	for _, j := range p.jobs {
		for _, pb := range j.pending() {
			warn := func(err error) { s.sayOnce("warning: the shared cache's %s is not used: %v", pb.part.ID, err) }
			// With its notices, a part needs none of the tools that built it.
			if s.pull(ctx, pb.part.ID, pb.inputs.Key(), warn) {
				s.pull(ctx, "notices", pb.noticesKey().Key(), warn)
			}
		}
		s.lookUp(j)
	}
	return nil
}

func (s *sharedCaches) pull(ctx context.Context, name string, key cache.Key, warn func(error)) bool {
	remotes, _ := s.connect()
	return slices.ContainsFunc(remotes, func(remote *cache.Remote) bool {
		found, err := remote.Pull(
			ctx,
			key,
			s.parts,
			func(done, total int64) { s.progress.Transfer("fetching "+name, done, total) },
		)
		if err != nil && ctx.Err() == nil {
			warn(err)
		}
		return found
	})
}

// read returns what the first registry that has the tag holds under it, or nil.
func (s *sharedCaches) read(ctx context.Context, tag string) []byte {
	remotes, _ := s.connect()
	for _, remote := range remotes {
		if data, err := remote.Read(ctx, tag); data != nil {
			return data
		} else if err != nil && ctx.Err() == nil {
			s.warnOfObjects(err)
		}
	}
	return nil
}

func (s *sharedCaches) warnOfObjects(err error) {
	s.warned.Do(func() { s.progress.Printf("warning: some of the shared cache's objects are not used: %v", err) })
}

// Object implements objects.Shared.
func (s *sharedCaches) Object(ctx context.Context, name string) []byte {
	return s.read(ctx, objectTag+name)
}

// Entry implements objects.Shared.
func (s *sharedCaches) Entry(ctx context.Context, key cache.Key) {
	if s.parts.Get(key, new(any)) == nil {
		s.pull(ctx, "device code "+string(key), key, s.warnOfObjects)
	}
}
