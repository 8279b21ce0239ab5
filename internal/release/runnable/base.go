package runnable

import (
	"context"
	"fmt"
	"io"
	"net/http"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"github.com/google/go-containerregistry/pkg/name"
	v1 "github.com/google/go-containerregistry/pkg/v1"
	"github.com/google/go-containerregistry/pkg/v1/empty"
	"github.com/google/go-containerregistry/pkg/v1/mutate"
	"github.com/google/go-containerregistry/pkg/v1/remote"
	"github.com/google/go-containerregistry/pkg/v1/remote/transport"
	"github.com/google/go-containerregistry/pkg/v1/tarball"
	"github.com/google/go-containerregistry/pkg/v1/types"

	"github.com/ggmlpack/ggmlpack/internal/base/fault"
	"github.com/ggmlpack/ggmlpack/internal/base/fsutil"
	"github.com/ggmlpack/ggmlpack/internal/inspect/inventory"
	"github.com/ggmlpack/ggmlpack/internal/remote/registry"
	"github.com/ggmlpack/ggmlpack/internal/term/ui"
)

// The annotations by which the OCI image specification names a base.
const (
	baseNameKey   = "org.opencontainers.image.base.name"
	baseDigestKey = "org.opencontainers.image.base.digest"
)

// ociTypes has OCI's name for each of Docker's kinds of layer. The bytes are the same.
var ociTypes = map[types.MediaType]types.MediaType{
	types.DockerLayer:             types.OCILayer,
	types.DockerUncompressedLayer: types.OCIUncompressedLayer,
}

// baseImage is a base image for one architecture, with its layers on disk.
type baseImage struct {
	name   string
	digest v1.Hash
	config *v1.ConfigFile
	layers []Layer
	// files are what the layers add up to.
	files []*inventory.File
}

// fetchBase returns nil if ref has no Linux image for the architecture.
func fetchBase(ctx context.Context, ref name.Reference, arch, dir string, progress *ui.Progress) (*baseImage, error) {
	defer progress.Start(fmt.Sprintf("fetch %s for %s", ref, arch)).End()
	client, err := registry.Connect(ctx, ref.Context(), transport.PullScope, progress.Printf)
	if err != nil {
		return nil, err
	}
	var b *baseImage
	err = client.Do(ctx, "fetch the base "+ref.Name(), func() error {
		image, err := imageFor(ref, arch, client.Options(ctx))
		if image != nil {
			b, err = download(image, arch, dir)
		}
		return err
	})
	if registry.Status(err) == http.StatusNotFound {
		return nil, fault.Inputf("%w; check the repository and the tag", err)
	}
	if b == nil || err != nil {
		return nil, err
	}
	b.name = ref.Name()
	if err := b.readFiles(ctx); err != nil {
		return nil, inventory.Explain(ctx, b.name, err)
	}
	return b, nil
}

// imageFor returns the image that ref names, or an index's first for the architecture, or nil.
func imageFor(ref name.Reference, arch string, options []remote.Option) (v1.Image, error) {
	found, err := remote.Get(ref, options...)
	if err != nil {
		return nil, err
	}
	if !found.MediaType.IsIndex() {
		return found.Image()
	}
	index, err := found.ImageIndex()
	if err != nil {
		return nil, err
	}
	manifest, err := index.IndexManifest()
	if err != nil {
		return nil, err
	}
	for _, child := range manifest.Manifests {
		if child.MediaType.IsImage() && child.Platform != nil && child.Platform.Satisfies(linux(arch)) {
			return index.Image(child.Digest)
		}
	}
	return nil, nil
}

func linux(arch string) v1.Platform { return v1.Platform{OS: "linux", Architecture: arch} }

// download returns nil if the image is for another platform.
func download(image v1.Image, arch, dir string) (*baseImage, error) {
	config, err := image.ConfigFile()
	if err != nil || config.Platform() == nil || !config.Platform().Satisfies(linux(arch)) {
		return nil, err
	}
	manifest, err := image.Manifest()
	if err != nil {
		return nil, err
	}
	if len(manifest.Layers) != len(config.RootFS.DiffIDs) {
		return nil, fault.Inputf("it is damaged: its manifest and its configuration list different layers")
	}
	b := &baseImage{config: config}
	if b.digest, err = image.Digest(); err != nil {
		return nil, err
	}
	for i, described := range manifest.Layers {
		layer := Layer{
			Descriptor: described,
			Name:       "base layer " + described.Digest.Hex[:12],
			Path:       filepath.Join(dir, described.Digest.Hex),
			DiffID:     config.RootFS.DiffIDs[i],
		}
		if renamed, ok := ociTypes[layer.MediaType]; ok {
			layer.MediaType = renamed
		}
		if err := save(image, layer); err != nil {
			return nil, err
		}
		b.layers = append(b.layers, layer)
	}
	return b, nil
}

// save keeps a layer that an earlier try or another base has brought. The reader checks the digest.
func save(image v1.Image, layer Layer) error {
	if _, err := os.Stat(layer.Path); err == nil {
		return nil
	}
	source, err := image.LayerByDigest(layer.Digest)
	if err != nil {
		return err
	}
	content, err := source.Compressed()
	if err != nil {
		return err
	}
	defer content.Close()
	return fsutil.Write(layer.Path, func(w io.Writer) error {
		_, err := io.Copy(w, content)
		return err
	})
}

func (b *baseImage) readFiles(ctx context.Context) error {
	image := empty.Image
	for _, layer := range b.layers {
		stored, err := tarball.LayerFromFile(layer.Path)
		if err != nil {
			return err
		}
		if image, err = mutate.AppendLayers(image, stored); err != nil {
			return err
		}
	}
	flattened := mutate.Extract(image)
	defer flattened.Close()
	reader := inventory.NewReader(inventory.DefaultLimits())
	reader.Tree.Rooted = true
	if err := reader.Tar(ctx, ".", flattened, 1); err != nil {
		return err
	}
	b.files = reader.Tree.Files()
	return nil
}

// hasFile reports whether the name of any file matches the glob.
func (b *baseImage) hasFile(pattern string) bool {
	return slices.ContainsFunc(b.files, func(file *inventory.File) bool {
		matched, _ := path.Match(pattern, file.Name())
		return matched
	})
}

// fileWithin returns a file that lies in the folder or in its place, or "".
func (b *baseImage) fileWithin(folder string) string {
	for _, file := range b.files {
		if strings.HasPrefix(file.Path+"/", folder+"/") || strings.HasPrefix(folder, file.Path+"/") {
			return file.Path
		}
	}
	return ""
}
