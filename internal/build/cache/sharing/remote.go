// Package sharing shares the cache's entries through a registry. It stands apart so that what only remembers results on
// this machine, as publishing does, links no registry client.
package sharing

import (
	"context"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"sync/atomic"

	v1 "github.com/google/go-containerregistry/pkg/v1"
	"github.com/google/go-containerregistry/pkg/v1/empty"
	"github.com/google/go-containerregistry/pkg/v1/mutate"
	"github.com/google/go-containerregistry/pkg/v1/remote"
	"github.com/google/go-containerregistry/pkg/v1/remote/transport"
	"github.com/google/go-containerregistry/pkg/v1/static"
	"github.com/google/go-containerregistry/pkg/v1/types"

	"github.com/ggmlpack/ggmlpack/internal/base/limits"
	"github.com/ggmlpack/ggmlpack/internal/remote/registry"
	"github.com/ggmlpack/ggmlpack/internal/remote/retry"
)

// Remote is a cache in an OCI repository: each tag is an image of one layer. It is safe for use by many goroutines.
type Remote struct {
	client *registry.Client
	// down is set once the registry has stopped answering, so that a build does not wait for it once for each part.
	down atomic.Bool
}

// Connect logs in to oci://HOST/REPO, and with write, tries the right to push. log hears of retries.
func Connect(ctx context.Context, reference string, write bool, log func(format string, args ...any)) (*Remote, error) {
	ref, err := registry.Parse(reference, "latest")
	if err != nil {
		return nil, err
	}
	scope := transport.PullScope
	if write {
		scope = transport.PushScope
	}
	client, err := registry.Connect(ctx, ref.Context(), scope, log)
	if err == nil && write {
		err = client.CheckPush(ctx)
	}
	return &Remote{client: client}, err
}

// Read returns what [Remote.Write] stored under a tag, or nil.
func (r *Remote) Read(ctx context.Context, tag string) (data []byte, err error) {
	found, err := r.fetch(ctx, tag, func(layer io.Reader, _ int64) (err error) {
		data, err = limits.Index.ReadAll(layer)
		return err
	})
	if !found {
		return nil, err
	}
	return data, nil
}

// Write stores data under a tag. If the registry has that tag, it does so only with replace set.
func (r *Remote) Write(ctx context.Context, tag string, data []byte, replace bool) error {
	if !replace && r.HasTag(ctx, tag) {
		return nil
	}
	return r.store(ctx, tag, static.NewLayer(data, "application/vnd.ggmlpack.cache.v1"))
}

// fetch hands a tag's layer to read, if there is one. The last byte is read only if the digest is right.
func (r *Remote) fetch(
	ctx context.Context,
	tag string,
	read func(layer io.Reader, size int64) error,
) (found bool, err error) {
	if r.down.Load() {
		return false, nil
	}
	err = r.client.Do(ctx, "fetch "+tag, func() error {
		image, err := remote.Image(r.client.Repository.Tag(tag), r.client.Options(ctx)...)
		if err != nil {
			return err
		}
		layers, err := image.Layers()
		if err != nil || len(layers) != 1 {
			return errors.Join(err, errors.New("it is not a cache entry"))
		}
		size, err := layers[0].Size()
		if err != nil {
			return err
		}
		content, err := layers[0].Compressed()
		if err != nil {
			return err
		}
		defer content.Close()
		return read(content, size)
	})
	if registry.Status(err) == http.StatusNotFound {
		return false, nil
	}
	if errors.As(err, new(*url.Error)) || errors.As(err, new(retry.Stall)) ||
		registry.Status(err) >= http.StatusTooManyRequests {
		r.down.Store(true)
		return false, fmt.Errorf("%w; nothing more is asked of it", err)
	}
	return err == nil, err
}

// HasTag reports whether the registry is known to have a tag.
func (r *Remote) HasTag(ctx context.Context, tag string) bool {
	_, err := remote.Head(r.client.Repository.Tag(tag), r.client.Options(ctx)...)
	return err == nil
}

func (r *Remote) store(ctx context.Context, tag string, layer v1.Layer) error {
	image, err := mutate.AppendLayers(
		mutate.ConfigMediaType(mutate.MediaType(empty.Image, types.OCIManifestSchema1), types.OCIConfigJSON), layer,
	)
	if err != nil {
		return err
	}
	return r.client.Do(
		ctx,
		"store "+tag,
		func() error { return remote.Write(r.client.Repository.Tag(tag), image, r.client.Options(ctx)...) },
	)
}
