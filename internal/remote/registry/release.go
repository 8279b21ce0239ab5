package registry

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"slices"

	"github.com/google/go-containerregistry/pkg/name"
	v1 "github.com/google/go-containerregistry/pkg/v1"
	"github.com/google/go-containerregistry/pkg/v1/remote"
	"github.com/klauspost/compress/gzip"

	"github.com/ggmlpack/ggmlpack/bundles"
	"github.com/ggmlpack/ggmlpack/internal/base/fault"
	"github.com/ggmlpack/ggmlpack/internal/base/limits"
	"github.com/ggmlpack/ggmlpack/internal/release/unpack"
	"github.com/ggmlpack/ggmlpack/internal/remote/transfer"
)

// The stored form, which docs/publishing.md describes.
const (
	Format = "1"

	FormatKey   = "io.github.ggmlpack.format"
	BundleKey   = "io.github.ggmlpack.bundle"
	BackendKey  = "io.github.ggmlpack.backend"
	RequiresKey = "io.github.ggmlpack.requires"
	GGMLKey     = "io.github.ggmlpack.ggml"
	PartKey     = "io.github.ggmlpack.part"
	// RunnableKey marks images that hold a base and a bundle, and not the release's parts.
	RunnableKey = "io.github.ggmlpack.runnable"
	TitleKey    = "org.opencontainers.image.title"
	VersionKey  = "org.opencontainers.image.version"

	// IndexPath and SignaturePath lie in the last layer of each bundle's image.
	IndexPath     = "release/" + bundles.IndexFile
	SignaturePath = IndexPath + ".minisig"
)

// IsRelease reports whether a manifest is one of a published release, whose layers are its parts.
func IsRelease(manifest []byte) bool {
	return bytes.Contains(manifest, []byte(FormatKey)) && !bytes.Contains(manifest, []byte(RunnableKey))
}

// Release is a release in a registry.
type Release struct {
	// Index and Signature are the files of the release folder, byte for byte. Signature is nil if it was not signed.
	Index, Signature []byte
	// Bundles names those of the index's bundles that the reference holds: a backend's tag has only that backend's.
	Bundles []string
}

// Read returns the release that ref names.
func (c *Client) Read(ctx context.Context, ref name.Reference) (*Release, error) {
	get := func(ref name.Reference) ([]byte, error) {
		found, err := remote.Get(ref, c.Options(ctx)...)
		if err != nil {
			return nil, err
		}
		return found.Manifest, nil
	}
	child := func(digest v1.Hash) ([]byte, error) { return get(ref.Context().Digest(digest.String())) }
	open := func(digest v1.Hash) (io.ReadCloser, error) {
		blob, _, err := transfer.Get(ctx, c.HTTP, c.URL("blobs/"+digest.String()), 0)
		return blob, err
	}
	var r *Release
	err := c.Do(ctx, "read "+ref.Name(), func() error {
		top, err := get(ref)
		if err == nil {
			r, err = readRelease(top, child, open)
		}
		return err
	})
	return r, err
}

// manifest holds what is needed of an image's manifest or of an index of images.
type manifest struct {
	Manifests   []v1.Descriptor   `json:"manifests"`
	Layers      []v1.Descriptor   `json:"layers"`
	Annotations map[string]string `json:"annotations"`
}

// readRelease reads the release under the manifest top. child returns another manifest, and open a layer.
func readRelease(
	top []byte,
	child func(v1.Hash) ([]byte, error),
	open func(v1.Hash) (io.ReadCloser, error),
) (*Release, error) {
	image, err := parseManifest(top)
	if err != nil {
		return nil, err
	}
	r := &Release{Bundles: []string{image.Annotations[BundleKey]}}
	children := slices.DeleteFunc(image.Manifests, func(d v1.Descriptor) bool { return d.Annotations[BundleKey] == "" })
	if len(children) > 0 {
		r.Bundles = nil
		for _, descriptor := range children {
			r.Bundles = append(r.Bundles, descriptor.Annotations[BundleKey])
		}
		first, err := child(children[0].Digest)
		if err != nil {
			return nil, err
		}
		if image, err = parseManifest(first); err != nil {
			return nil, err
		}
	}
	if len(image.Layers) == 0 {
		return nil, errors.New("it holds no bundle")
	}
	last := image.Layers[len(image.Layers)-1].Digest
	blob, err := open(last)
	if err != nil {
		return nil, err
	}
	defer blob.Close()
	data, err := limits.Index.ReadAll(blob)
	if err != nil {
		return nil, err
	}
	if sum, _, _ := v1.SHA256(bytes.NewReader(data)); sum != last {
		return nil, fmt.Errorf("layer %s does not match its digest", last)
	}
	return r, r.readIndex(data)
}

func parseManifest(data []byte) (manifest, error) {
	var m manifest
	if err := json.Unmarshal(data, &m); err != nil {
		return m, fault.Inputf("its manifest is damaged: %w", err)
	}
	switch format := m.Annotations[FormatKey]; format {
	case Format:
		return m, nil
	case "":
		return m, fault.Inputf("it is not a ggmlpack release; `ggmlpack publish` makes one")
	default:
		return m, fault.Inputf("it has format %s, which is newer than this ggmlpack reads (%s); upgrade ggmlpack",
			format, Format)
	}
}

func (r *Release) readIndex(layer []byte) error {
	unzipped, err := gzip.NewReader(bytes.NewReader(layer))
	if err != nil {
		return err
	}
	wanted := map[string]*[]byte{IndexPath: &r.Index, SignaturePath: &r.Signature}
	walker := unpack.Walker{Formats: unpack.Light, Visit: func(entry unpack.Entry, content io.Reader) (err error) {
		if wanted[entry.Name] != nil {
			*wanted[entry.Name], err = io.ReadAll(content)
		}
		return err
	}}
	if err := walker.Stream(io.LimitReader(unzipped, limits.Index.Bytes)); err != nil {
		return fault.Inputf("its last layer is damaged: %w", err)
	}
	if r.Index == nil {
		return fault.Inputf("its last layer has no %s; name the published release, not an image built on it", IndexPath)
	}
	return nil
}

// Fetch opens a part's archive, to be read from offset on. The caller checks the bytes against the index.
func (c *Client) Fetch(ctx context.Context, archive bundles.Archive, offset int64) (io.ReadCloser, error) {
	var body io.ReadCloser
	err := c.Do(ctx, "fetch "+archive.Name, func() (err error) {
		// The remote package cannot ask for a range.
		body, _, err = transfer.Get(ctx, c.HTTP, c.URL("blobs/sha256:"+archive.SHA256), offset)
		return err
	})
	return body, err
}

// URL returns the address of a path under the repository.
func (c *Client) URL(path string) string {
	return fmt.Sprintf("%s://%s/v2/%s/%s",
		c.Repository.Scheme(), c.Repository.RegistryStr(), c.Repository.RepositoryStr(), path)
}
