package oci

import (
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"

	v1 "github.com/google/go-containerregistry/pkg/v1"
	"github.com/google/go-containerregistry/pkg/v1/types"

	"github.com/ggmlpack/ggmlpack/internal/base/fault"
	"github.com/ggmlpack/ggmlpack/internal/base/fsutil"
	"github.com/ggmlpack/ggmlpack/internal/release"
	"github.com/ggmlpack/ggmlpack/internal/remote/registry"
	"github.com/ggmlpack/ggmlpack/publish"
)

const refNameKey = "org.opencontainers.image.ref.name"

// Pack writes the release into the OCI layout in dir, which it creates if need be. An empty tag means the release's version.
// The layout's other tags stay.
func Pack(ctx context.Context, rel *publish.Release, dir, tag string) ([]publish.Artifact, error) {
	if _, err := readLayout(dir); err != nil {
		return nil, err
	}
	g, err := newGraph(ctx, rel, cmp.Or(tag, defaultTag(rel.Index)))
	if err != nil {
		return nil, err
	}
	unlock, err := fsutil.LockFolder(ctx, dir, filepath.Join("blobs", "sha256"))
	if err != nil {
		return nil, fmt.Errorf("cannot write a layout in %s: %w", dir, err)
	}
	defer unlock()
	top, err := readLayout(dir)
	if err != nil {
		return nil, err
	}
	for _, entry := range top.Manifests {
		tag := entry.Annotations[refNameKey]
		if slices.ContainsFunc(g.tags, func(index blob) bool { return index.name == tag && index.Digest != entry.Digest }) {
			if manifest, _ := os.ReadFile(
				blobPath(dir, entry.Digest),
			); !bytes.Contains(
				manifest,
				[]byte(registry.FormatKey),
			) {
				return nil, release.InTheWay(dir+":"+tag, publish.ErrTaken)
			}
		}
	}
	// The parts, which are files, land before the documents that name them.
	parts := slices.DeleteFunc(slices.Clone(g.blobs), func(b blob) bool { return b.path == "" })
	documents := slices.DeleteFunc(slices.Clone(g.blobs), func(b blob) bool { return b.path != "" })
	var artifacts []publish.Artifact
	for _, b := range slices.Concat(parts, documents, g.images, g.referrers, g.tags) {
		status, err := store(dir, b)
		if err := cmp.Or(err, ctx.Err()); err != nil {
			return nil, err
		}
		if reported(b) {
			artifacts = append(artifacts, artifact(b, status))
		}
	}
	// Clients find referrers, and images by their digests, only among the untagged entries.
	for _, manifest := range slices.Concat(g.images, g.referrers) {
		if !slices.ContainsFunc(top.Manifests, func(d v1.Descriptor) bool { return d.Digest == manifest.Digest }) {
			top.Manifests = append(top.Manifests, manifest.Descriptor)
		}
	}
	for _, index := range g.tags {
		index.Annotations = map[string]string{refNameKey: index.name}
		top.Manifests = slices.DeleteFunc(
			top.Manifests,
			func(d v1.Descriptor) bool { return d.Annotations[refNameKey] == index.name },
		)
		top.Manifests = append(top.Manifests, index.Descriptor)
	}
	if err := fsutil.WriteFile(filepath.Join(dir, "oci-layout"), []byte(`{"imageLayoutVersion":"1.0.0"}`)); err != nil {
		return nil, err
	}
	return artifacts, fsutil.WriteFile(filepath.Join(dir, "index.json"), jsonBlob("", top.MediaType, top).data)
}

func readLayout(dir string) (v1.IndexManifest, error) {
	var top v1.IndexManifest
	data, err := os.ReadFile(filepath.Join(dir, "index.json"))
	if errors.Is(err, fs.ErrNotExist) {
		return v1.IndexManifest{SchemaVersion: 2, MediaType: types.OCIImageIndex}, nil
	}
	// A release's own index has the same file name.
	if err == nil && (json.Unmarshal(data, &top) != nil || top.SchemaVersion != 2) {
		err = fmt.Errorf("%s holds an index.json that is not an OCI layout's; choose another --out", dir)
	}
	return top, fault.Input(err)
}

func blobPath(dir string, digest v1.Hash) string {
	return filepath.Join(dir, "blobs", digest.Algorithm, digest.Hex)
}

func store(dir string, b blob) (publish.Status, error) {
	path := blobPath(dir, b.Digest)
	if sum, _, err := fsutil.HashFile(path); err == nil && sum == b.Digest.Hex {
		return publish.Present, nil
	}
	if b.path != "" {
		return publish.Written, fsutil.Copy(path, b.path)
	}
	return publish.Written, fsutil.WriteFile(path, b.data)
}
