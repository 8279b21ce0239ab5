package audit

import (
	"bytes"
	"cmp"
	"context"
	"fmt"
	"io"
	"net/http"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"github.com/google/go-containerregistry/pkg/name"
	v1 "github.com/google/go-containerregistry/pkg/v1"
	"github.com/google/go-containerregistry/pkg/v1/layout"
	"github.com/google/go-containerregistry/pkg/v1/mutate"
	"github.com/google/go-containerregistry/pkg/v1/remote"
	"github.com/google/go-containerregistry/pkg/v1/remote/transport"

	"github.com/ggmlpack/ggmlpack/bundles"
	"github.com/ggmlpack/ggmlpack/internal/base/fault"
	"github.com/ggmlpack/ggmlpack/internal/inspect/inventory"
	"github.com/ggmlpack/ggmlpack/internal/inspect/rules"
	"github.com/ggmlpack/ggmlpack/internal/inspect/systems"
	"github.com/ggmlpack/ggmlpack/internal/remote/registry"
)

// Registries take manifests of up to 4 MiB, and an index lists one for each platform.
const (
	maxManifestSize = 16 << 20
	maxManifests    = 256
)

// reference audits one of our releases in a registry, or anybody's image or artifact.
func (a *auditor) reference(ctx context.Context, reference string) (*rules.Report, error) {
	ref, err := registry.Parse(reference, name.DefaultTag)
	if err != nil {
		return nil, err
	}
	client, err := registry.Connect(ctx, ref.Context(), transport.PullScope, a.log)
	if err != nil {
		return nil, fault.Input(err)
	}
	var found *remote.Descriptor
	err = client.Do(ctx, "read "+ref.Name(), func() (err error) {
		found, err = remote.Get(ref, client.Options(ctx)...)
		return err
	})
	switch {
	case registry.Status(err) == http.StatusNotFound:
		return nil, fault.Inputf("%w; check the repository and the tag", err)
	case err != nil:
		return nil, fault.Input(err)
	case registry.IsRelease(found.Manifest):
		return a.published(ctx, client, ref)
	case found.MediaType.IsIndex():
		index, err := found.ImageIndex()
		if err != nil {
			return nil, fault.Inputf("%s: %w", reference, err)
		}
		return a.images(ctx, reference, index, 1)
	}
	image, err := found.Image()
	if err != nil {
		return nil, fault.Inputf("%s: %w", reference, err)
	}
	return a.image(ctx, reference, image)
}

func (a *auditor) published(ctx context.Context, client *registry.Client, ref name.Reference) (*rules.Report, error) {
	release, err := client.Read(ctx, ref)
	if err != nil {
		return nil, fault.Input(err)
	}
	index, err := bundles.Parse(release.Index)
	if err != nil {
		return nil, fmt.Errorf("%s: %w", ref, err)
	}
	index.Bundles = slices.DeleteFunc(index.Bundles, func(b bundles.Bundle) bool {
		return !slices.Contains(release.Bundles, b.String())
	})
	return a.remoteRelease(
		ctx,
		index,
		func(part bundles.Part) (io.ReadCloser, error) { return client.Fetch(ctx, part.Archive, 0) },
	)
}

// holdsOurImages reports whether any manifest that a layout's index lists is one of a release of ours.
func holdsOurImages(dir string, index []byte) bool {
	manifest, err := v1.ParseIndexManifest(bytes.NewReader(index))
	return err == nil && slices.ContainsFunc(manifest.Manifests, func(d v1.Descriptor) bool {
		return registry.IsRelease(rules.ReadIndexFile(filepath.Join(dir, "blobs", d.Digest.Algorithm, d.Digest.Hex)))
	})
}

// foreignLayout audits the images of an OCI layout that holds no release of ours.
func (a *auditor) foreignLayout(ctx context.Context, dir string) (*rules.Report, error) {
	if rules.ReadIndexFile(filepath.Join(dir, bundles.IndexFile)) == nil {
		return nil, fault.Inputf("%s is a damaged OCI layout: its index.json is absent or larger than 64 MiB", dir)
	}
	index, err := layout.ImageIndexFromPath(dir)
	if err != nil {
		return nil, fault.Inputf("%s is a damaged OCI layout: %w", dir, err)
	}
	return a.images(ctx, dir, index, 1)
}

func (a *auditor) images(ctx context.Context, source string, index v1.ImageIndex, depth int) (*rules.Report, error) {
	manifest, err := index.IndexManifest()
	if err != nil {
		return nil, fault.Inputf("%s has a damaged index: %w", source, err)
	}
	if limit := inventory.DefaultLimits().Depth; depth > limit {
		return nil, fault.Inputf("%s nests indexes deeper than the limit of %d", source, limit)
	}
	report := &rules.Report{}
	for _, child := range manifest.Manifests {
		// Attestations are listed as images of an unknown platform.
		if child.Platform != nil && child.Platform.OS == "unknown" ||
			!child.MediaType.IsIndex() && !child.MediaType.IsImage() {
			continue
		}
		a.manifests++
		if a.manifests > maxManifests {
			return nil, fault.Inputf(
				"%s lists more than the limit of %d images; audit one by its digest", source, maxManifests)
		}
		if err := checkSize(source, child); err != nil {
			return nil, err
		}
		one, err := a.child(ctx, source, index, child, depth)
		if err != nil {
			return nil, err
		}
		if child.Platform != nil {
			for i := range one.Findings {
				one.Findings[i].Bundles = []string{child.Platform.String()}
			}
		}
		rules.Merge(report, one)
	}
	if len(report.Groups)+len(report.Findings) == 0 {
		return nil, rules.NothingToAudit("%s holds no image", source)
	}
	return report, nil
}

// checkSize refuses a manifest or a configuration that is too large to hold in memory. source may be a layout's folder.
func checkSize(source string, described v1.Descriptor) error {
	size := described.Size
	blob := filepath.Join(source, "blobs", described.Digest.Algorithm, described.Digest.Hex)
	if info, err := os.Stat(blob); err == nil {
		size = max(size, info.Size())
	}
	if size < 0 || size > maxManifestSize {
		return fault.Inputf("%s has a manifest or a configuration above the limit of %d MiB", source, maxManifestSize>>20)
	}
	return nil
}

func (a *auditor) child(
	ctx context.Context,
	source string,
	index v1.ImageIndex,
	child v1.Descriptor,
	depth int,
) (*rules.Report, error) {
	if child.MediaType.IsIndex() {
		inner, err := index.ImageIndex(child.Digest)
		if err != nil {
			return nil, fault.Inputf("%s: %w", source, err)
		}
		return a.images(ctx, source, inner, depth+1)
	}
	image, err := index.Image(child.Digest)
	if err != nil {
		return nil, fault.Inputf("%s: %w", source, err)
	}
	return a.image(ctx, source, image)
}

func (a *auditor) image(ctx context.Context, source string, image v1.Image) (*rules.Report, error) {
	manifest, err := image.Manifest()
	if err != nil {
		return nil, fault.Inputf("%s: %w", source, err)
	}
	reader := inventory.NewReader(inventory.DefaultLimits())
	if !manifest.Config.MediaType.IsConfig() {
		if err := readArtifact(ctx, reader, image, manifest); err != nil {
			return nil, inventory.Explain(ctx, source, err)
		}
		return a.Tree(source, reader.Tree, nil)
	}
	if err := checkSize(source, manifest.Config); err != nil {
		return nil, err
	}
	config, err := image.ConfigFile()
	if err != nil {
		return nil, fault.Inputf("%s: %w", source, err)
	}
	flattened := mutate.Extract(image)
	defer flattened.Close()
	reader.Tree.Rooted = true
	if err := reader.Tar(ctx, ".", flattened, 1); err != nil {
		return nil, inventory.Explain(ctx, source, err)
	}
	reader.Tree.Rooted = separateSystem(reader.Tree)
	if !reader.Tree.Rooted {
		return a.Tree(source, reader.Tree, nil)
	}
	var libraryPath []string
	for _, variable := range config.Config.Env {
		if list, ok := strings.CutPrefix(variable, "LD_LIBRARY_PATH="); ok {
			libraryPath = strings.Split(list, ":")
		}
	}
	return a.Tree(source, reader.Tree, libraryPath)
}

// readArtifact reads layers that are files, as ORAS pushes them.
func readArtifact(ctx context.Context, reader *inventory.Reader, image v1.Image, manifest *v1.Manifest) error {
	for _, described := range manifest.Layers {
		layer, err := image.LayerByDigest(described.Digest)
		if err != nil {
			return err
		}
		content, err := layer.Compressed()
		if err != nil {
			return err
		}
		err = reader.Entry(ctx, cmp.Or(described.Annotations[registry.TitleKey], described.Digest.Hex),
			described.Size, content)
		content.Close()
		if err != nil {
			return err
		}
	}
	return nil
}

var systemFolder = regexp.MustCompile(
	`^(usr/)?(s?bin|lib(32|64|exec|x32)?|share)/|^(etc|var|dev)/|^usr/local/cuda|^opt/(rocm|intel|amdgpu|nvidia)`,
)

// separateSystem reports whether an image has a C library of its own. If so, it marks what came with the base image:
// those files are judged only as far as the others load them.
func separateSystem(tree *inventory.Tree) bool {
	files := tree.Files()
	if !slices.ContainsFunc(files, func(f *inventory.File) bool {
		return strings.HasPrefix(f.Name(), "ld-") && systems.IsLibc(systems.Glibc, f.Name())
	}) {
		return false
	}
	for _, file := range files {
		if systemFolder.MatchString(file.Path) && file.Code == nil {
			file.Origin = inventory.Around
		}
	}
	return true
}
