package fetch

import (
	"context"
	"errors"
	"fmt"
	"io"
	"path/filepath"
	"time"

	"github.com/ggmlpack/ggmlpack/bundles"
	"github.com/ggmlpack/ggmlpack/internal/base"
	"github.com/ggmlpack/ggmlpack/internal/release/unpack"
	"github.com/ggmlpack/ggmlpack/internal/store"
)

// Placed is a folder that holds verified parts.
type Placed struct {
	Dir string
	// installed is set if that is an installed folder.
	installed *installedFolder
}

// Paths returns the absolute paths of the parts' files that have the role.
func (p Placed) Paths(role bundles.Role, parts ...bundles.Part) []string {
	var paths []string
	for _, part := range parts {
		for _, file := range part.Files {
			if file.Role == role {
				paths = append(paths, p.Path(part, file))
			}
		}
	}
	return paths
}

// Path returns the absolute path of one file.
func (p Placed) Path(part bundles.Part, file bundles.File) string {
	if p.installed != nil {
		return p.installed.path(part, file)
	}
	return filepath.Join(p.Dir, filepath.FromSlash(file.Path))
}

// Place makes the parts ready to load.
func (r *Release) Place(ctx context.Context, parts ...bundles.Part) (Placed, error) {
	// Parts from another release find the core already loaded.
	if downloaded := base.Filter(parts, r.IsDownloaded); len(downloaded) > 0 {
		return r.downloads.from.Place(ctx, downloaded...)
	}
	if r.InPlace() {
		return r.installed.place(), r.verifyInstalled(parts)
	}
	r.Expect(parts...)
	defer r.Unexpect(parts...)
	waiting, done := r.network.Budget.start(ctx)
	defer done()
	fill := func(_ context.Context, part bundles.Part, dir string) error {
		return r.extract(ctx, waiting, &unpack.Layout{}, part, dir)
	}
	if r.network.Offline {
		fill = nil
	}
	dir, err := r.Store.Set(waiting, parts, fill)
	if err != nil && waiting.Err() != nil && ctx.Err() == nil {
		err = fmt.Errorf("its download %w; it carries on at a later start, or in an update", ErrPostponed)
	}
	return Placed{Dir: dir}, err
}

// start returns a context that ends when the budget does. done takes the time that has passed off the budget.
func (b *Budget) start(ctx context.Context) (limited context.Context, done func()) {
	if b == nil {
		return ctx, func() {}
	}
	begun := time.Now()
	limited, cancel := context.WithTimeout(ctx, time.Duration(b.left.Load()))
	return limited, func() {
		cancel()
		b.left.Add(-int64(time.Since(begun)))
	}
}

// extraction says where a part's files go.
type extraction struct {
	layout *unpack.Layout
	part   bundles.Part
	dir    string
}

// extract writes a part's files under dir, verifying each. Only the wait for the network ends with waiting, since
// unpacking that is cut short would have to start again.
func (r *Release) extract(ctx, waiting context.Context, layout *unpack.Layout, part bundles.Part, dir string) error {
	if r.installed != nil {
		return r.installed.copyPart(ctx, layout, part, dir)
	}
	r.Events.Enter(PhaseFetch, part.ID)
	r.meter.measureExpected(waiting, r)
	job := extraction{layout, part, dir}
	way := r.ways.get(part)
	if way != nil {
		err := patcher{r}.extractPatched(ctx, waiting, job, way)
		if err == nil || waiting.Err() != nil {
			return err
		}
		patcher{r}.giveUpPatch(part, err)
	}
	if err := r.extractWhole(ctx, waiting, job); err != nil {
		r.meter.abandon(part)
		return err
	}
	if way != nil && way.Download.Size > 0 {
		r.Store.DropDownload(way.Download)
	}
	return nil
}

func opener(source Source, file bundles.Archive) store.Opener {
	return func(ctx context.Context, offset int64) (io.ReadCloser, error) {
		return source.OpenArchive(ctx, file, offset)
	}
}

func (r *Release) extractWhole(ctx, waiting context.Context, job extraction) error {
	part := job.part
	report := r.meter.startDownload(part, part.Archive.Size, r.Events)
	open := opener(r.Source, part.Archive)
	if !IsLocal(r.Source) {
		return r.Store.Download(waiting, part.Archive, open, report, func(archive io.Reader) error {
			return job.layout.Extract(job.dir, part, &watched{ctx: ctx, source: archive, report: func(int64) {}})
		})
	}
	archive, err := open(ctx, 0)
	if err != nil {
		err = fmt.Errorf("%s lacks part %s (%w); get a fresh copy of the release", r.Source, part.ID, err)
		return store.FromSource(err)
	}
	defer archive.Close()
	err = job.layout.Extract(job.dir, part, &watched{ctx: ctx, source: archive, report: report})
	switch {
	case ctx.Err() != nil:
		return ctx.Err()
	case errors.Is(err, unpack.ErrDamaged):
		return fmt.Errorf("%s: %w; get a fresh copy of the release", r.Source, err)
	}
	return err
}

// watched reports what has been read, and stops when the caller does.
type watched struct {
	ctx    context.Context
	source io.Reader
	report func(done int64)
	done   int64
}

func (w *watched) Read(p []byte) (int, error) {
	if err := w.ctx.Err(); err != nil {
		return 0, err
	}
	n, err := w.source.Read(p)
	w.done += int64(n)
	if n > 0 {
		w.report(w.done)
	}
	return n, err
}

// Supersede keeps the store bounded for a local release, of which these parts have been placed.
func (r *Release) Supersede(ctx context.Context, parts []bundles.Part) error {
	name := r.Source.String()
	switch source := r.Source.(type) {
	case bundleArchive:
		return r.Store.Supersede(ctx, name, r.Digest, nil, r.installed.dir)
	case folder:
		if source.dir == "" {
			// Each program has an fs.FS of its own.
			name, _ = ExecutableDir()
		}
	}
	if r.InPlace() {
		return nil
	}
	return r.Store.Supersede(ctx, name, r.Digest, parts, "")
}
