package oci

import (
	"bytes"
	"context"
	"encoding/json"
	"fmt"
	"io"
	"os"

	v1 "github.com/google/go-containerregistry/pkg/v1"
	"github.com/google/go-containerregistry/pkg/v1/types"
	"github.com/klauspost/compress/gzip"

	"github.com/ggmlpack/ggmlpack/internal/base/fsutil"
	"github.com/ggmlpack/ggmlpack/internal/build/cache"
)

// blob is a layer, a configuration or a manifest. Its bytes are in data, or else in the file at path.
type blob struct {
	v1.Descriptor
	// name is what reports call it.
	name string
	data []byte
	path string
}

func digest(sha256 string) v1.Hash { return v1.Hash{Algorithm: "sha256", Hex: sha256} }

func blobOf(name string, mediaType types.MediaType, data []byte) blob {
	return blob{
		Descriptor: v1.Descriptor{MediaType: mediaType, Size: int64(len(data)), Digest: digest(fsutil.HashBytes(data))},
		name:       name,
		data:       data,
	}
}

// jsonBlob takes only this package's own structures, all of which marshal.
func jsonBlob(name string, mediaType types.MediaType, value any) blob {
	data, err := json.Marshal(value)
	if err != nil {
		panic(err)
	}
	return blobOf(name, mediaType, data)
}

// open returns length bytes from offset on.
func (b blob) open(offset, length int64) (io.ReadCloser, error) {
	if b.path == "" {
		return io.NopCloser(bytes.NewReader(b.data[offset : offset+length])), nil
	}
	file, err := os.Open(b.path)
	if err != nil {
		return nil, err
	}
	return struct {
		io.Reader
		io.Closer
	}{io.NewSectionReader(file, offset, length), file}, nil
}

// diffID returns the digest of a layer's uncompressed bytes, by which container engines check it.
// That follows from the layer's own digest, which the audit has checked, so it is worked out only once.
func (b blob) diffID(ctx context.Context) (v1.Hash, error) {
	if b.path == "" {
		return b.unpackedDigest(ctx)
	}
	inputs := cache.Inputs{"SHA-256 of the tar file in": b.Digest.String()}
	var id v1.Hash
	if cache.ReadNote(inputs, &id) {
		return id, nil
	}
	id, err := b.unpackedDigest(ctx)
	if err == nil {
		cache.WriteNote(inputs, id)
	}
	return id, err
}

func (b blob) unpackedDigest(ctx context.Context) (v1.Hash, error) {
	source, err := b.open(0, b.Size)
	if err != nil {
		return v1.Hash{}, err
	}
	defer source.Close()
	defer context.AfterFunc(ctx, func() { source.Close() })()
	packed := fsutil.NewHasher()
	unpacked := fsutil.NewHasher()
	unzipped, err := gzip.NewReader(io.TeeReader(source, packed))
	if err == nil {
		_, err = io.Copy(unpacked, unzipped)
	}
	if ctx.Err() != nil {
		return v1.Hash{}, ctx.Err()
	}
	if err != nil || packed.SHA256() != b.Digest.Hex {
		return v1.Hash{}, fmt.Errorf("%s does not match the index; build or fetch the release again", b.path)
	}
	return digest(unpacked.SHA256()), nil
}

// document presents a manifest to the remote package.
type document struct{ blob blob }

func (d document) RawManifest() ([]byte, error)        { return d.blob.data, nil }
func (d document) MediaType() (types.MediaType, error) { return d.blob.MediaType, nil }
