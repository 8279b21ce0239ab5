package oci

import (
	"context"
	"errors"
	"io"
	"slices"
	"strings"
	"unicode"

	"github.com/google/go-containerregistry/pkg/name"
	v1 "github.com/google/go-containerregistry/pkg/v1"
	"github.com/google/go-containerregistry/pkg/v1/types"

	"github.com/ggmlpack/ggmlpack/bundles"
	"github.com/ggmlpack/ggmlpack/internal/release/patch"
	"github.com/ggmlpack/ggmlpack/internal/remote/registry"
	"github.com/ggmlpack/ggmlpack/publish"
	"github.com/ggmlpack/ggmlpack/publish/internal/patches"
)

// pushPatches sends the release's patches and sets their side tag. Which patches there are depends on what the
// repository holds, so they cannot be in the images, whose digests depend on the release alone.
func (p *pusher) pushPatches(ctx context.Context) ([]publish.Artifact, error) {
	// Patches are for loaders, which do not open runnable images.
	if p.graph.runnable {
		return nil, nil
	}
	set, err := patches.Make(ctx, p.rel, patchDestination{p, p.ref.Identifier()})
	if err != nil {
		return nil, err
	}
	defer set.Close()
	if set.List == nil {
		return nil, nil
	}
	artifact, blobs := patchArtifact(p.rel.Index, set)
	old, err := readTag(ctx, p, artifact.name)
	if err != nil {
		return nil, err
	}
	if old.digest != "" && old.annotations[registry.NoteKey] == "" {
		return nil, errors.New(p.describe(artifact.name) + " is in the way, and ggmlpack did not make it")
	}
	sent, err := p.ensureBlobs(ctx, blobs)
	if err != nil || old.digest == artifact.Digest.String() {
		return sent, err
	}
	return sent, p.setNotes(ctx, []blob{artifact})
}

// patchArtifact returns the manifest, which is named by its tag, and the blobs that it lists.
func patchArtifact(index *bundles.Index, set *patches.Set) (artifact blob, blobs []blob) {
	blobs = append(blobs, blobOf(patch.ListName(index), registry.PatchListType, set.List))
	for _, file := range set.Files {
		descriptor := v1.Descriptor{MediaType: registry.PatchType, Size: file.Size, Digest: digest(file.SHA256)}
		blobs = append(blobs, blob{Descriptor: descriptor, name: file.Name, path: file.Path})
	}
	config := emptyConfig()
	manifest := v1.Manifest{
		SchemaVersion: 2,
		MediaType:     types.OCIManifestSchema1,
		ArtifactType:  registry.PatchListType,
		Config:        config.Descriptor,
		Annotations:   map[string]string{registry.NoteKey: registry.Format},
	}
	for _, layer := range blobs {
		layer.Annotations = map[string]string{registry.TitleKey: layer.name}
		manifest.Layers = append(manifest.Layers, layer.Descriptor)
	}
	return jsonBlob(registry.PatchesTag(patch.ListName(index)), manifest.MediaType, manifest), append(blobs, config)
}

// patchDestination gives the versions in a repository that patches start from.
type patchDestination struct {
	pusher *pusher
	// tag is where the release goes. If it is a channel, it holds the version that its clients have.
	tag string
}

func (d patchDestination) Versions(ctx context.Context) ([]patches.Version, error) {
	tags, err := d.pusher.tags(ctx)
	if err != nil {
		return nil, err
	}
	index := d.pusher.rel.Index
	var places []string
	if slices.Contains(tags, d.tag) {
		places = append(places, d.tag)
	}
	for _, version := range patches.Before(index.Version, recordedVersions(tags, index.Name)) {
		places = append(places, recordPrefix(index.Name)+version)
	}
	// Releases that were copied here, or published before versions were recorded, have only their own tags.
	places = append(places, patches.Before(index.Version, versionTags(tags))...)
	versions := patches.Collect(index, places, func(tag string) (patches.Version, error) { return d.read(ctx, tag) })
	versions = slices.DeleteFunc(versions, func(v patches.Version) bool { return v.Index.Version == index.Version })
	own := patches.Version{Index: index, List: d.readList(ctx, index)}
	return append([]patches.Version{own}, versions...), nil
}

// versionTags leaves out the tags that cannot be a version, and those of one backend.
func versionTags(tags []string) []string {
	all := map[string]bool{}
	for _, tag := range tags {
		all[tag] = true
	}
	return slices.DeleteFunc(slices.Clone(tags), func(tag string) bool {
		for i := 1; i+1 < len(tag); i++ {
			if tag[i] == '-' && unicode.IsLetter(rune(tag[i+1])) && all[tag[:i]] {
				return true
			}
		}
		return !strings.ContainsAny(tag[:min(len(tag), 2)], "0123456789") || strings.HasSuffix(tag, ".patches")
	})
}

// read returns the release that a tag holds, or that it records.
func (d patchDestination) read(ctx context.Context, tag string) (patches.Version, error) {
	repository := d.pusher.Repository
	var ref name.Reference = repository.Tag(tag)
	if strings.HasPrefix(tag, recordPrefix(d.pusher.rel.Index.Name)) {
		record, err := readTag(ctx, d.pusher, tag)
		if err != nil {
			return patches.Version{}, err
		}
		held, err := v1.NewHash(record.annotations[registry.ReleaseKey])
		if err != nil {
			return patches.Version{}, err
		}
		ref = repository.Digest(held.String())
	}
	stored, err := d.pusher.Read(ctx, ref)
	if err != nil {
		return patches.Version{}, err
	}
	index, err := bundles.Parse(stored.Index)
	if err != nil {
		return patches.Version{}, err
	}
	return patches.Version{Index: index, List: d.readList(ctx, index)}, nil
}

// readList returns nil for a list that cannot be read, whose patches are then made again.
func (d patchDestination) readList(ctx context.Context, index *bundles.Index) *patch.List {
	data, _ := d.pusher.ReadPatchList(ctx, patch.ListName(index))
	list, _ := patch.ParseList(data)
	return list
}

func (d patchDestination) Has(ctx context.Context, file bundles.Archive) bool {
	present, err := d.pusher.hasBlob(ctx, blob{Descriptor: v1.Descriptor{Digest: digest(file.SHA256)}, name: file.Name})
	return present && err == nil
}

func (d patchDestination) Open(ctx context.Context, archive bundles.Archive) (io.ReadCloser, error) {
	return d.pusher.Fetch(ctx, archive, 0)
}
