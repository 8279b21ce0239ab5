package oci

import (
	"context"
	"errors"
	"maps"
	"os"
	"slices"

	v1 "github.com/google/go-containerregistry/pkg/v1"
	"github.com/google/go-containerregistry/pkg/v1/types"

	"github.com/ggmlpack/ggmlpack/bundles"
	"github.com/ggmlpack/ggmlpack/internal/base/fault"
	"github.com/ggmlpack/ggmlpack/internal/base/fsutil"
	"github.com/ggmlpack/ggmlpack/internal/release"
	"github.com/ggmlpack/ggmlpack/internal/release/runnable"
	"github.com/ggmlpack/ggmlpack/internal/remote/registry"
	"github.com/ggmlpack/ggmlpack/internal/term/ui"
	"github.com/ggmlpack/ggmlpack/publish"
)

// Runnable describes images that a container engine can start.
type Runnable struct {
	// Bases are what the bundles are laid over, each as HOST/REPO:TAG or BACKEND=HOST/REPO:TAG.
	Bases []string
	// Entrypoint is one of the release's programs, with any arguments as a shell writes them.
	// Without it, the base's entry point stays.
	Entrypoint string
}

// PrepareRunnable is [Prepare] for images that hold a base and a Linux bundle each. The tags are the same. A loader
// cannot open these images, as their layers are not the release's parts.
func PrepareRunnable(
	ctx context.Context,
	rel *publish.Release,
	reference string,
	r Runnable,
) (publish.Delivery, error) {
	spec, err := runnable.ParseSpec(r.Bases, r.Entrypoint)
	if err != nil {
		return nil, err
	}
	scratch, err := os.MkdirTemp("", fsutil.TempPrefix+"image-")
	if err != nil {
		return nil, err
	}
	delivery, err := prepare(ctx, rel, reference, func(tag string) (*graph, error) {
		return newRunnableGraph(ctx, rel, tag, spec, scratch)
	})
	if err != nil {
		_ = os.RemoveAll(scratch)
		return nil, err
	}
	return runnableDelivery{delivery, scratch}, nil
}

// IsRunnable reports whether a delivery comes from [PrepareRunnable], and so has no index for a loader to pin.
func IsRunnable(delivery publish.Delivery) bool {
	_, ok := delivery.(runnableDelivery)
	return ok
}

// runnableDelivery owns the folder that holds the layers.
type runnableDelivery struct {
	publish.Delivery
	scratch string
}

func (d runnableDelivery) Close() {
	d.Delivery.Close()
	_ = os.RemoveAll(d.scratch)
}

func newRunnableGraph(
	ctx context.Context,
	rel *publish.Release,
	tag string,
	spec runnable.Spec,
	scratch string,
) (*graph, error) {
	if err := rel.Check(ctx); err != nil {
		return nil, err
	}
	images, err := runnable.Make(ctx, runnable.Request{
		Spec:     spec,
		Release:  &release.Release{Dir: rel.Dir, Index: rel.Index},
		Policy:   rel.Policy,
		Dir:      scratch,
		Progress: ui.New(rel.Log),
	})
	if errors.Is(err, runnable.ErrWouldNotLoad) {
		return nil, fault.Mark(err, publish.ErrAudit)
	}
	if err != nil {
		return nil, err
	}
	var chosen []bundles.Bundle
	for _, image := range images {
		chosen = append(chosen, image.Bundle)
	}
	g := &graph{runnable: true}
	return g, g.addBundles(rel, tag, chosen, func(bundle bundles.Bundle) (blob, error) {
		i := slices.IndexFunc(chosen, func(b bundles.Bundle) bool { return b.String() == bundle.String() })
		return g.addRunnable(rel, images[i])
	})
}

func (g *graph) addRunnable(rel *publish.Release, image runnable.Image) (blob, error) {
	notes := g.annotations(rel.Index)
	notes[registry.BundleKey] = image.Bundle.String()
	notes[registry.BackendKey] = string(image.Bundle.Backend)
	maps.Copy(notes, image.Annotations)
	manifest := v1.Manifest{SchemaVersion: 2, MediaType: types.OCIManifestSchema1, Annotations: notes}
	for _, layer := range image.Layers {
		if err := rel.CheckSize(layer.Name, layer.Size); err != nil {
			return blob{}, err
		}
		manifest.Layers = append(
			manifest.Layers,
			g.add(blob{Descriptor: layer.Descriptor, name: layer.Name, path: layer.Path}),
		)
	}
	manifest.Config = g.add(jsonBlob(image.Bundle.String()+" config", types.OCIConfigJSON, image.Config))
	added := jsonBlob(image.Bundle.String(), manifest.MediaType, manifest)
	added.Platform = image.Config.Platform()
	added.Annotations = notes
	g.images = append(g.images, added)
	return added, nil
}
