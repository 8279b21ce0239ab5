package oci

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/google/go-containerregistry/pkg/name"
	"github.com/google/go-containerregistry/pkg/v1/remote"
	"github.com/google/go-containerregistry/pkg/v1/remote/transport"
	"golang.org/x/sync/errgroup"

	"github.com/ggmlpack/ggmlpack/internal/base/fault"
	"github.com/ggmlpack/ggmlpack/internal/remote/registry"
	"github.com/ggmlpack/ggmlpack/internal/term/ui"
	"github.com/ggmlpack/ggmlpack/publish"
)

const parallelUploads = 4

// Push sends the release to oci://HOST/REPO[:TAG], with credentials from the Docker keychain. The tag defaults to the
// release's version. Layers go first and the tag last, and what the registry already has is not sent.
func Push(ctx context.Context, rel *publish.Release, reference string) ([]publish.Artifact, error) {
	delivery, err := Prepare(ctx, rel, reference)
	if err != nil {
		return nil, err
	}
	return publish.Deliver(ctx, delivery)
}

// Prepare makes all the checks of [Push], and sends nothing.
func Prepare(ctx context.Context, rel *publish.Release, reference string) (publish.Delivery, error) {
	return prepare(ctx, rel, reference, func(tag string) (*graph, error) { return newGraph(ctx, rel, tag) })
}

func prepare(
	ctx context.Context,
	rel *publish.Release,
	reference string,
	graphFor func(tag string) (*graph, error),
) (publish.Delivery, error) {
	ref, err := registry.Parse(reference, defaultTag(rel.Index))
	if err != nil {
		return nil, err
	}
	if _, ok := ref.(name.Tag); !ok {
		return nil, fault.Inputf("%s names a digest; publish to a tag", reference)
	}
	g, err := graphFor(ref.Identifier())
	if err != nil {
		return nil, err
	}
	p := &pusher{rel: rel, graph: g, ref: ref, progress: ui.New(rel.Log)}
	p.rules = newTagRules(p, rel, g)
	if p.Client, err = registry.Connect(ctx, ref.Context(), transport.PushScope, p.progress.Printf); err != nil {
		return nil, err
	}
	if !rel.DryRun {
		if err := p.CheckPush(ctx); err != nil {
			return nil, err
		}
	}
	if _, err := p.rules.plan(ctx); err != nil {
		return nil, err
	}
	if err := p.rules.warnOfLeftovers(ctx); err != nil {
		return nil, err
	}
	return p, nil
}

// pusher is a delivery to a registry.
type pusher struct {
	*registry.Client
	rel      *publish.Release
	ref      name.Reference
	graph    *graph
	progress *ui.Progress
	rules    tagRules
}

func (p *pusher) Send(ctx context.Context) ([]publish.Artifact, error) {
	artifacts, err := p.push(ctx, p.graph)
	if errors.Is(err, publish.ErrTaken) {
		return nil, err
	}
	if err != nil {
		return nil, fmt.Errorf("%w; %s was not published, and the same command will finish the job", err, p.ref.Name())
	}
	return artifacts, nil
}

// Close has nothing to remove, as the layers are the release's own files.
func (p *pusher) Close() {}

// ensureBlobs uploads the blobs that the registry lacks, and returns those that are reported.
func (p *pusher) ensureBlobs(ctx context.Context, blobs []blob) ([]publish.Artifact, error) {
	statuses := make([]publish.Status, len(blobs))
	uploads, uploadCtx := errgroup.WithContext(ctx)
	uploads.SetLimit(parallelUploads)
	for i, b := range blobs {
		uploads.Go(func() (err error) {
			statuses[i], err = p.ensureBlob(uploadCtx, b)
			return err
		})
	}
	if err := uploads.Wait(); err != nil {
		return nil, err
	}
	var artifacts []publish.Artifact
	for i, b := range blobs {
		if reported(b) {
			artifacts = append(artifacts, artifact(b, statuses[i]))
		}
	}
	return artifacts, nil
}

func (p *pusher) push(ctx context.Context, g *graph) ([]publish.Artifact, error) {
	artifacts, err := p.ensureBlobs(ctx, g.blobs)
	if err != nil {
		return nil, err
	}
	if err := p.putAll(ctx, slices.Concat(g.images, g.tags)); err != nil {
		return nil, err
	}
	if err := p.putAll(ctx, g.referrers); err != nil && ctx.Err() == nil {
		p.progress.Printf(
			"warning: the release goes out without SBOMs that `oras discover` can find, and `ggmlpack pack` writes them as files: %v",
			err,
		)
	}
	patches, err := p.pushPatches(ctx)
	if err != nil && ctx.Err() == nil {
		p.progress.Printf("warning: the release goes out without patches, so updates fetch whole parts: %v", err)
	}
	artifacts = append(artifacts, patches...)
	// Someone else may have published while the layers went up.
	side, err := p.rules.plan(ctx)
	if err != nil {
		return nil, err
	}
	if err := p.setNotes(ctx, side.before); err != nil {
		return nil, err
	}
	tags, err := p.setTags(ctx, g.tags)
	if err != nil {
		return nil, err
	}
	return append(artifacts, tags...), p.setNotes(ctx, side.after)
}

// putAll sends manifests under their digests.
func (p *pusher) putAll(ctx context.Context, manifests []blob) error {
	for _, manifest := range manifests {
		put := func() error { return p.put(ctx, p.Repository.Digest(manifest.Digest.String()), manifest) }
		if err := p.Do(ctx, "push "+manifest.name, put); err != nil {
			return err
		}
	}
	return nil
}

func (p *pusher) put(ctx context.Context, ref name.Reference, manifest blob) error {
	if p.rel.DryRun {
		return nil
	}
	return remote.Put(ref, document{manifest}, p.Options(ctx)...)
}
