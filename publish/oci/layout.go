package oci

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"path/filepath"
	"slices"

	v1 "github.com/google/go-containerregistry/pkg/v1"

	"github.com/ggmlpack/ggmlpack/internal/base/fsutil"
	"github.com/ggmlpack/ggmlpack/internal/base/limits"
	"github.com/ggmlpack/ggmlpack/internal/remote/registry"
	"github.com/ggmlpack/ggmlpack/publish"
)

// Pack writes the release into the OCI layout in dir, which it creates if need be. An empty tag means the release's
// version. The layout's other tags stay, and its own move only where a registry's would.
func Pack(ctx context.Context, rel *publish.Release, dir, tag string) ([]publish.Artifact, error) {
	if _, err := registry.OpenLayout(dir); err != nil {
		return nil, err
	}
	tag = cmp.Or(tag, defaultTag(rel.Index))
	g, err := newGraph(ctx, rel, tag)
	if err != nil {
		return nil, err
	}
	unlock, err := fsutil.LockFolder(ctx, dir, filepath.Join("blobs", "sha256"))
	if err != nil {
		return nil, fmt.Errorf("cannot write a layout in %s: %w", dir, err)
	}
	defer unlock()
	opened, err := registry.OpenLayout(dir)
	if err != nil {
		return nil, err
	}
	l := layout{opened}
	rules := newTagRules(l, rel, g)
	side, err := rules.plan(ctx)
	if err != nil {
		return nil, err
	}
	if err := rules.warnOfLeftovers(ctx); err != nil {
		return nil, err
	}
	notes := slices.Concat(side.before, side.after)
	// The parts, which are files, land before the documents that name them.
	parts := slices.DeleteFunc(slices.Clone(g.blobs), func(b blob) bool { return b.path == "" })
	documents := slices.DeleteFunc(slices.Clone(g.blobs), func(b blob) bool { return b.path != "" })
	var artifacts []publish.Artifact
	for _, b := range slices.Concat(parts, documents, g.images, g.referrers, notes, g.tags) {
		status, err := l.store(b)
		if err := cmp.Or(err, ctx.Err()); err != nil {
			return nil, err
		}
		if b.path != "" {
			artifacts = append(artifacts, artifact(b, status))
		}
	}
	// Clients find referrers, and images by their digests, only among the untagged entries.
	for _, manifest := range slices.Concat(g.images, g.referrers) {
		if !slices.ContainsFunc(l.Top.Manifests, func(d v1.Descriptor) bool { return d.Digest == manifest.Digest }) {
			l.Top.Manifests = append(l.Top.Manifests, manifest.Descriptor)
		}
	}
	for _, note := range notes {
		l.setTag(note)
	}
	for _, index := range g.tags {
		artifacts = append(artifacts, artifact(index, l.setTag(index)))
	}
	marker := filepath.Join(dir, registry.LayoutFile)
	if err := fsutil.WriteFile(marker, []byte(`{"imageLayoutVersion":"1.0.0"}`)); err != nil {
		return nil, err
	}
	return artifacts, fsutil.WriteFile(filepath.Join(dir, "index.json"), jsonBlob("", l.Top.MediaType, l.Top).data)
}

// layout is an OCI layout that is being written.
type layout struct{ *registry.Layout }

func (l layout) describe(tag string) string { return l.Dir + ":" + tag }

func (l layout) tags(context.Context) ([]string, error) { return l.Tags(), nil }

func (l layout) manifest(_ context.Context, tag string) ([]byte, error) {
	entry, found := l.Find(tag)
	if !found {
		return nil, nil
	}
	data, err := limits.Index.ReadFile(l.BlobPath(entry.Digest))
	if errors.Is(err, fs.ErrNotExist) {
		// A layout may list a manifest that it does not hold. The tag is taken all the same.
		return []byte{}, nil
	}
	return data, err
}

// setTag gives the manifest the tag that is its name.
func (l layout) setTag(manifest blob) publish.Status {
	if old, found := l.Find(manifest.name); found && old.Digest == manifest.Digest {
		return publish.Present
	}
	l.Top.Manifests = slices.DeleteFunc(l.Top.Manifests, func(d v1.Descriptor) bool {
		return d.Annotations[registry.TagKey] == manifest.name
	})
	manifest.Annotations = map[string]string{registry.TagKey: manifest.name}
	l.Top.Manifests = append(l.Top.Manifests, manifest.Descriptor)
	return publish.Written
}

func (l layout) store(b blob) (publish.Status, error) {
	path := l.BlobPath(b.Digest)
	if sum, _, err := fsutil.HashFile(path); err == nil && sum == b.Digest.Hex {
		return publish.Present, nil
	}
	if b.path != "" {
		return publish.Written, fsutil.Copy(path, b.path)
	}
	return publish.Written, fsutil.WriteFile(path, b.data)
}
