package fetch

import (
	"context"
	"errors"
	"io"
	"io/fs"
	"sync"
	"time"

	"github.com/ggmlpack/ggmlpack/bundles"
	"github.com/ggmlpack/ggmlpack/internal/release/patch"
	"github.com/ggmlpack/ggmlpack/internal/release/unpack"
	"github.com/ggmlpack/ggmlpack/internal/store"
	"github.com/ggmlpack/ggmlpack/internal/store/memo"
)

// listWait is how long a download waits for the list of patches, which it can do without.
const listWait = 10 * time.Second

// ways holds the cheapest way to each part that a release has been asked about. Its copies share it.
type ways struct {
	mu       sync.Mutex
	list     *patch.List
	listRead bool
	// byPart has nil for a part whose cheapest way is its archive. Its keys are the archives' hashes.
	byPart map[string]*patch.Way
}

func (w *ways) get(part bundles.Part) *patch.Way {
	w.mu.Lock()
	defer w.mu.Unlock()
	return w.byPart[part.Archive.SHA256]
}

func (w *ways) drop(part bundles.Part) {
	w.mu.Lock()
	defer w.mu.Unlock()
	w.byPart[part.Archive.SHA256] = nil
}

// FindWays works out the cheapest way to each of the parts that is not stored, for [Release.Cost] to go by.
// It fetches at most the list of patches.
func (r *Release) FindWays(ctx context.Context, parts ...bundles.Part) {
	var stored store.StoredFiles
	for _, part := range parts {
		from := r.origin(part)
		if from.network.Offline || from.Has(part) {
			continue
		}
		if stored == nil {
			stored = from.Store.StoredFiles()
		}
		patcher{from}.findWay(ctx, part, stored)
	}
}

// patcher gets a release's parts by way of its patches.
type patcher struct{ *Release }

func (r patcher) findWay(ctx context.Context, part bundles.Part, stored store.StoredFiles) {
	w := r.ways
	w.mu.Lock()
	defer w.mu.Unlock()
	if _, known := w.byPart[part.Archive.SHA256]; known {
		return
	}
	if part.Archive.Size < patch.SmallestPart || r.Store.Answers().Get(failedPatchKey(part), new(bool)) {
		return
	}
	if !w.listRead {
		w.list = r.readList(ctx)
		w.listRead = ctx.Err() == nil
	}
	if w.listRead {
		w.byPart[part.Archive.SHA256] = w.list.Cheapest(part, stored.Find)
	}
}

// readList returns nil for a release that has no list, or none that can be used.
func (r patcher) readList(ctx context.Context) *patch.List {
	limited, cancel := context.WithTimeout(ctx, listWait)
	defer cancel()
	data, err := r.Source.ReadFile(limited, patch.ListName(r.Index))
	var list *patch.List
	if err == nil {
		list, err = patch.ParseList(data)
	}
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		r.Events.Logger.Info("the release's patches are passed over", "release", r.String(), "cause", err)
	}
	return list
}

// failedPatchKey names the answer that a part's patch has failed on this machine. Without it, starts that each have
// only seconds for a download would try the patch for ever, and never finish the archive.
func failedPatchKey(part bundles.Part) string { return memo.Key("failed patch", part.Archive.SHA256) }

// extractPatched writes a part's files under dir from those that the store has, and the way's patch.
func (r patcher) extractPatched(ctx, waiting context.Context, job extraction, way *patch.Way) error {
	apply := func(data io.Reader) error {
		return job.layout.Write(job.dir, job.part, func(visit unpack.Visit) error {
			return way.Walk(data, func(file bundles.File, content io.Reader) error {
				return visit(file, &watched{ctx: ctx, source: content, report: func(int64) {}})
			})
		})
	}
	if way.Download.Size == 0 {
		return apply(nil)
	}
	report := r.meter.startDownload(job.part, way.Download.Size, r.Events)
	if !IsLocal(r.Source) {
		return r.Store.DownloadOnce(waiting, way.Download, opener(r.Source, way.Download), report, apply)
	}
	data, err := r.Source.OpenArchive(ctx, way.Download, 0)
	if err != nil {
		return err
	}
	defer data.Close()
	counted := &watched{ctx: ctx, source: io.LimitReader(data, way.Download.Size), report: report}
	if err := apply(counted); err != nil {
		return err
	}
	// Reading to the end completes the progress.
	_, err = io.Copy(io.Discard, counted)
	return err
}

// giveUpPatch makes the archive the way to the part.
func (r patcher) giveUpPatch(part bundles.Part, cause error) {
	r.Events.Logger.Warn("a patch failed, so the whole part is fetched", "part", part.ID, "cause", cause)
	r.ways.drop(part)
	r.meter.abandon(part)
	if !store.MayPass(cause) {
		r.Store.Answers().Put(failedPatchKey(part), true)
	}
}
