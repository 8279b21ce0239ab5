// Package runnable lays a release's Linux bundles over a base image, and audits each against that base's own libraries.
// It needs no container engine.
package runnable

import (
	"context"
	"fmt"
	"path"
	"slices"
	"strings"

	v1 "github.com/google/go-containerregistry/pkg/v1"

	"github.com/ggmlpack/ggmlpack/bundles"
	"github.com/ggmlpack/ggmlpack/internal/base/fault"
	"github.com/ggmlpack/ggmlpack/internal/release"
	"github.com/ggmlpack/ggmlpack/internal/release/unpack"
	"github.com/ggmlpack/ggmlpack/internal/term/ui"
)

// Image is one bundle over its base.
type Image struct {
	Bundle bundles.Bundle
	Config v1.ConfigFile
	// Layers has the base's first.
	Layers []Layer
	// Annotations name the base.
	Annotations map[string]string
}

// Layer is a layer whose bytes lie in the file at Path.
type Layer struct {
	v1.Descriptor
	Name, Path string
	DiffID     v1.Hash
}

// Request is what to make images of.
type Request struct {
	Spec
	Release *release.Release
	// Policy is the path of the audit's policy, if there is one.
	Policy string
	// Dir takes the layers' files. The caller removes it.
	Dir      string
	Progress *ui.Progress
}

// Make returns an image for each bundle that fits its base, and says why each other bundle gets none.
// It fails if no bundle fits, or if one that does would not load.
func Make(ctx context.Context, request Request) ([]Image, error) {
	if err := request.check(request.Release.Index); err != nil {
		return nil, err
	}
	m := &maker{Request: request, bases: map[string]*baseImage{}, parts: map[string]Layer{}}
	var images []Image
	var skipped []string
	for _, bundle := range request.Release.Index.Bundles {
		under, reason, err := m.baseFor(ctx, bundle)
		if err != nil {
			return nil, err
		}
		if under == nil {
			skipped = append(skipped, fmt.Sprintf("%s gets no image: %s", bundle, reason))
			continue
		}
		image, err := m.image(ctx, bundle, under)
		if err != nil {
			return nil, err
		}
		images = append(images, image)
	}
	if len(images) == 0 {
		return nil, fault.Inputf("no bundle fits the base; name another with --base\n%s", strings.Join(skipped, "\n"))
	}
	for _, line := range skipped {
		request.Progress.Printf("warning: %s", line)
	}
	return images, nil
}

type maker struct {
	Request
	// bases holds each base by its reference and architecture, or nil where it has no image for that one.
	bases map[string]*baseImage
	// parts holds the layers that have been written, as bundles share most of theirs.
	parts map[string]Layer
}

// baseFor returns the bundle's base, or why it has none.
func (m *maker) baseFor(ctx context.Context, bundle bundles.Bundle) (under *baseImage, reason string, err error) {
	ref := m.baseOf(bundle.Backend)
	switch {
	case bundle.Platform.OS() != "linux":
		return nil, "images are for Linux", nil
	case ref == nil:
		return nil, "no --base is for its backend", nil
	}
	key := ref.Name() + " " + bundle.Platform.Arch()
	under, known := m.bases[key]
	if !known {
		if under, err = fetchBase(ctx, ref, bundle.Platform.Arch(), m.Dir, m.Progress); err != nil {
			return nil, "", err
		}
		m.bases[key] = under
	}
	switch {
	case under == nil:
		return nil, fmt.Sprintf("%s has no image for linux/%s", ref, bundle.Platform.Arch()), nil
	case bundle.Platform.Musl() && !under.hasFile("ld-musl-*"):
		return nil, fmt.Sprintf("it needs musl, which %s lacks", ref), nil
	case !bundle.Platform.Musl() && !under.hasFile("libc.so.6"):
		return nil, fmt.Sprintf("it needs glibc, which %s lacks", ref), nil
	}
	return under, "", nil
}

// folder is where the bundle lies in an image. The root would not do: a part's lib/ would replace a base's link there.
func (m *maker) folder() string { return path.Join("opt", m.Release.Index.Name) }

func (m *maker) image(ctx context.Context, bundle bundles.Bundle, under *baseImage) (Image, error) {
	defer m.Progress.Start(fmt.Sprintf("lay %s over %s", bundle, under.name)).End()
	if file := under.fileWithin(m.folder()); file != "" {
		return Image{}, fault.Inputf("%s already has /%s, where the bundle goes; name a base without it", under.name, file)
	}
	layout, err := unpack.NewLayout(m.Release.Index, []bundles.Bundle{bundle}, nil)
	if err != nil {
		return Image{}, err
	}
	entrypoint, err := m.command(layout, m.folder())
	if err != nil {
		return Image{}, err
	}
	own, err := m.layers(ctx, layout)
	if err != nil {
		return Image{}, err
	}
	image := Image{
		Bundle:      bundle,
		Config:      configure(under.config, bundle, m.folder(), entrypoint, own),
		Layers:      slices.Concat(under.layers, own),
		Annotations: map[string]string{baseNameKey: under.name, baseDigestKey: under.digest.String()},
	}
	return image, m.audit(ctx, image, under, own)
}
