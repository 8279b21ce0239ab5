// Package patches decides which patches go out with a release, and makes them.
package patches

import (
	"context"
	"fmt"
	"io"
	"runtime"
	"slices"

	"golang.org/x/sync/errgroup"

	"github.com/ggmlpack/ggmlpack/bundles"
	"github.com/ggmlpack/ggmlpack/internal/release/patch"
	"github.com/ggmlpack/ggmlpack/internal/term/ui"
	"github.com/ggmlpack/ggmlpack/publish"
)

// mostWorkers bounds the memory. A worker takes about 200 MB.
const mostWorkers = 4

// Destination is where the release goes.
type Destination interface {
	// Versions returns the release's own version if it is there, and then a few others, the newest first.
	Versions(ctx context.Context) ([]Version, error)
	// Has reports whether a patch is there, and whole.
	Has(ctx context.Context, file bundles.Archive) bool
	// Open reads a part's archive.
	Open(ctx context.Context, archive bundles.Archive) (io.ReadCloser, error)
}

// Set is what goes out with a release. The caller closes it once the files are sent.
type Set struct {
	// List is the content of the file [patch.ListName], or nil if there is no patch.
	List  []byte
	Files []File

	results *results
}

// File is a patch. Its Path is empty if the destination has it already.
type File struct {
	bundles.Archive
	Path string
}

// Close removes the files that are not kept for later runs.
func (s *Set) Close() { s.results.close() }

// Make returns the patches for the release. Those that the destination has for the same parts are listed again.
// A patch that cannot be made is a warning, as the release is whole without it, and the next run tries again.
func Make(ctx context.Context, rel *publish.Release, destination Destination) (*Set, error) {
	parts := slices.DeleteFunc(slices.Clone(rel.Index.Parts), func(p bundles.Part) bool {
		return p.Archive.Size < patch.SmallestPart
	})
	if len(parts) == 0 {
		return &Set{}, nil
	}
	versions, err := destination.Versions(ctx)
	if err != nil {
		return nil, err
	}
	var kept []patch.Patch
	var jobs []*job
	for _, part := range parts {
		present, more := planPart(ctx, part, versions, destination)
		kept = append(kept, present...)
		jobs = append(jobs, more...)
	}
	set := &Set{}
	if len(jobs) > 0 {
		if set.results, err = openResults(); err != nil {
			return nil, err
		}
	}
	progress := ui.New(rel.Log)
	run(ctx, maker{rel, destination, set.results, progress}, jobs)
	if ctx.Err() != nil {
		set.Close()
		return nil, ctx.Err()
	}
	set.fill(kept, jobs, progress)
	return set, nil
}

func run(ctx context.Context, m maker, jobs []*job) {
	var workers errgroup.Group
	workers.SetLimit(min(runtime.GOMAXPROCS(0), mostWorkers))
	for _, j := range jobs {
		workers.Go(func() error {
			j.file, j.err = m.make(ctx, j)
			return nil
		})
	}
	// Each job keeps its own error.
	_ = workers.Wait()
}

func (s *Set) fill(kept []patch.Patch, jobs []*job, progress *ui.Progress) {
	list := patch.List{Format: patch.Format, Patches: kept}
	paths := map[string]string{}
	for _, j := range jobs {
		switch {
		case j.err != nil:
			progress.Printf("warning: the release goes out without %s: %v", j, j.err)
			list.Unfinished = append(list.Unfinished, j.part.Archive.SHA256)
		case j.file.Size > 0:
			made := j.patch
			made.Archive = j.file.Archive
			list.Patches = append(list.Patches, made)
			paths[made.Archive.SHA256] = j.file.Path
		}
	}
	if len(list.Patches) == 0 {
		return
	}
	s.List = list.Marshal()
	for _, p := range list.Patches {
		if !slices.ContainsFunc(s.Files, func(f File) bool { return f.Archive == p.Archive }) {
			s.Files = append(s.Files, File{p.Archive, paths[p.Archive.SHA256]})
		}
	}
}

func (j *job) String() string {
	if j.from == nil {
		return "the zstd form of " + j.part.ID
	}
	return fmt.Sprintf("the patch of %s from version %s", j.part.ID, j.from.Version)
}
