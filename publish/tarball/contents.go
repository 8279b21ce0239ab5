package tarball

import (
	"bytes"
	"cmp"
	"context"
	"io"
	"slices"
	"sync/atomic"

	"github.com/ggmlpack/ggmlpack/bundles"
	"github.com/ggmlpack/ggmlpack/internal/release"
	"github.com/ggmlpack/ggmlpack/internal/release/archive"
	"github.com/ggmlpack/ggmlpack/internal/term/ui"
	"github.com/ggmlpack/ggmlpack/publish"
)

// contents holds each file compressed once, however many archives it goes into.
type contents struct {
	spool  *archive.Spool
	byHash map[string]archive.Deflated
	task   atomic.Pointer[ui.Task]
}

// prepare compresses what the plans need while the release is audited, which on its own would keep one core busy.
func (c *contents) prepare(ctx context.Context, rel *publish.Release, plans []plan) error {
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	compressed := make(chan error, 1)
	go func() { compressed <- c.compress(ctx, &release.Release{Dir: rel.Dir, Index: rel.Index}, plans) }()
	if err := rel.Check(ctx); err != nil {
		cancel()
		<-compressed
		return err
	}
	task := ui.New(rel.Log).Start("pack " + cmp.Or(plans[0].batch, rel.Dir))
	defer task.End()
	c.task.Store(task)
	return <-compressed
}

func (c *contents) compress(ctx context.Context, from *release.Release, plans []plan) error {
	var parts []bundles.Part
	var done, total int64
	for _, plan := range plans {
		for _, part := range plan.parts {
			if !slices.ContainsFunc(parts, func(p bundles.Part) bool { return p.ID == part.ID }) {
				parts = append(parts, part)
				total += part.Archive.Size
			}
		}
	}
	for _, part := range parts {
		err := from.Stream(ctx, part, func(file bundles.File, content io.Reader) (err error) {
			if _, have := c.byHash[file.SHA256]; !have && file.Link == "" {
				c.byHash[file.SHA256], err = c.spool.Add(content, file.Size)
			}
			return err
		})
		if err != nil {
			return err
		}
		done += part.Archive.Size
		if c.task.Load() != nil {
			c.task.Load().Set(done, total)
		}
	}
	return nil
}

func (c *contents) of(data []byte) (archive.Deflated, error) {
	return c.spool.Add(bytes.NewReader(data), int64(len(data)))
}
