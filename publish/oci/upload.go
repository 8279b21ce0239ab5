package oci

import (
	"context"
	"fmt"
	"io"
	"net/http"

	v1 "github.com/google/go-containerregistry/pkg/v1"
	"github.com/google/go-containerregistry/pkg/v1/partial"
	"github.com/google/go-containerregistry/pkg/v1/remote"
	"github.com/google/go-containerregistry/pkg/v1/types"

	"github.com/ggmlpack/ggmlpack/internal/remote/registry"
	"github.com/ggmlpack/ggmlpack/internal/remote/transfer"
	"github.com/ggmlpack/ggmlpack/internal/term/ui"
	"github.com/ggmlpack/ggmlpack/publish"
)

func (p *pusher) hasBlob(ctx context.Context, b blob) (present bool, err error) {
	err = p.Do(ctx, "look for "+b.name, func() error {
		layer, err := remote.Layer(p.Repository.Digest(b.Digest.String()), p.Options(ctx)...)
		if err == nil {
			present, err = partial.Exists(layer)
		}
		return err
	})
	return present, err
}

func (p *pusher) ensureBlob(ctx context.Context, b blob) (publish.Status, error) {
	present, err := p.hasBlob(ctx, b)
	if present || err != nil {
		return publish.Present, err
	}
	if p.rel.DryRun {
		return publish.Planned, nil
	}
	progress := p.progress
	if !reported(b) {
		progress = nil
	}
	source := watchedBlob{b, progress.Start(fmt.Sprintf("upload %s (%s)", b.name, ui.Size(b.Size)))}
	defer source.task.End()
	layer, err := partial.CompressedToLayer(source)
	if err != nil {
		return "", err
	}
	err = p.Do(ctx, "upload "+b.name, func() error { return remote.WriteLayer(p.Repository, layer, p.Options(ctx)...) })
	if registry.Status(err) == http.StatusRequestEntityTooLarge {
		progress.Printf("%s is too large for one request; sending it in chunks", b.name)
		err = p.uploadInChunks(ctx, source)
	}
	return publish.Written, err
}

// watchedBlob presents a blob to the remote package, and shows how far it has been read.
type watchedBlob struct {
	blob blob
	task *ui.Task
}

func (w watchedBlob) Digest() (v1.Hash, error)            { return w.blob.Digest, nil }
func (w watchedBlob) Size() (int64, error)                { return w.blob.Size, nil }
func (w watchedBlob) MediaType() (types.MediaType, error) { return w.blob.MediaType, nil }
func (w watchedBlob) Compressed() (io.ReadCloser, error)  { return w.open(0, w.blob.Size) }

func (w watchedBlob) open(offset, length int64) (io.ReadCloser, error) {
	source, err := w.blob.open(offset, length)
	if err != nil {
		return nil, err
	}
	return transfer.Watch(source, func(done int64) { w.task.Set(offset+done, w.blob.Size) }), nil
}
