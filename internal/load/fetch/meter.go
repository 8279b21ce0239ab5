package fetch

import (
	"context"
	"sync"

	"github.com/ggmlpack/ggmlpack/bundles"
)

// meter adds up the downloads of a release, so that progress has one total from its first report on.
// Its maps go by the archives' hashes.
type meter struct {
	mu sync.Mutex
	// expected are the parts that may have to be fetched. Nothing is asked about them until a download starts.
	expected  map[string]bundles.Part
	downloads map[string]*download
	// abandoned is the bytes that have arrived of downloads that then failed.
	abandoned int64
}

type download struct {
	done, total int64
	started     bool
}

// Expect says that the parts will be placed, so that the total of the progress holds them.
func (r *Release) Expect(parts ...bundles.Part) {
	for _, part := range parts {
		m := r.origin(part).meter
		m.mu.Lock()
		m.expected[part.Archive.SHA256] = part
		m.mu.Unlock()
	}
}

// Unexpect takes back [Release.Expect] for those of the parts whose download has not started.
func (r *Release) Unexpect(parts ...bundles.Part) {
	for _, part := range parts {
		m := r.origin(part).meter
		m.mu.Lock()
		delete(m.expected, part.Archive.SHA256)
		if d := m.downloads[part.Archive.SHA256]; d != nil && !d.started {
			delete(m.downloads, part.Archive.SHA256)
		}
		m.mu.Unlock()
	}
}

// measureExpected finds the size of each expected download.
func (m *meter) measureExpected(ctx context.Context, r *Release) {
	m.mu.Lock()
	defer m.mu.Unlock()
	var parts []bundles.Part
	for _, part := range m.expected {
		parts = append(parts, part)
	}
	clear(m.expected)
	r.FindWays(ctx, parts...)
	for _, part := range parts {
		if m.downloads[part.Archive.SHA256] == nil {
			m.downloads[part.Archive.SHA256] = &download{total: r.Cost(part)}
		}
	}
}

// startDownload returns the function that reports on a download of that size for the part.
func (m *meter) startDownload(part bundles.Part, size int64, events Events) (report func(done int64)) {
	own := &download{total: size, started: true}
	m.mu.Lock()
	defer m.mu.Unlock()
	m.downloads[part.Archive.SHA256] = own
	return func(done int64) {
		// The lock also keeps the reports in order.
		m.mu.Lock()
		defer m.mu.Unlock()
		own.done = done
		progress := Progress{Part: part.ID, Done: done, Total: size, AllDone: m.abandoned, AllTotal: m.abandoned}
		for _, d := range m.downloads {
			progress.AllDone += d.done
			progress.AllTotal += d.total
		}
		events.progress(progress)
	}
}

// abandon takes what has not arrived of the part's download out of the total.
func (m *meter) abandon(part bundles.Part) {
	m.mu.Lock()
	defer m.mu.Unlock()
	if d := m.downloads[part.Archive.SHA256]; d != nil {
		m.abandoned += d.done
		delete(m.downloads, part.Archive.SHA256)
	}
}
