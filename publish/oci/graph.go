// Package oci writes a release to a registry or to an OCI layout. Each bundle is an image whose layers are its parts,
// so the same bytes serve the loader and a Dockerfile's COPY --from.
package oci

import (
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"path/filepath"
	"regexp"
	"slices"

	v1 "github.com/google/go-containerregistry/pkg/v1"
	"github.com/google/go-containerregistry/pkg/v1/types"

	"github.com/ggmlpack/ggmlpack/bundles"
	"github.com/ggmlpack/ggmlpack/internal/base/fault"
	"github.com/ggmlpack/ggmlpack/internal/release"
	"github.com/ggmlpack/ggmlpack/internal/release/archive"
	"github.com/ggmlpack/ggmlpack/internal/release/sbom"
	"github.com/ggmlpack/ggmlpack/internal/release/unpack"
	"github.com/ggmlpack/ggmlpack/internal/remote/registry"
	"github.com/ggmlpack/ggmlpack/matrix"
	"github.com/ggmlpack/ggmlpack/publish"
)

// graph is a release as OCI objects, each list in the order of writing.
type graph struct {
	blobs     []blob
	images    []blob
	referrers []blob
	// tags are indexes, named by their tags. The last is that of the whole release.
	tags []blob

	diffIDs map[v1.Hash]v1.Hash
	// runnable is set where the images lie over a base, and so are not the release's parts.
	runnable bool
}

var notInTag = regexp.MustCompile(`[^\w.-]`)

func defaultTag(index *bundles.Index) string { return versionTag(index.Version) }

func versionTag(version string) string { return notInTag.ReplaceAllString(version, "_") }

func newGraph(ctx context.Context, rel *publish.Release, tag string) (*graph, error) {
	if err := rel.CheckSignature(); err != nil {
		return nil, err
	}
	if err := rel.Check(ctx); err != nil {
		return nil, err
	}
	g := &graph{diffIDs: map[v1.Hash]v1.Hash{}}
	return g, g.addBundles(rel, tag, rel.Index.Bundles, func(bundle bundles.Bundle) (blob, error) {
		return g.addImage(ctx, rel, bundle)
	})
}

// addBundles adds each bundle's image and SBOM, and the indexes that the tags name.
func (g *graph) addBundles(
	rel *publish.Release,
	tag string,
	chosen []bundles.Bundle,
	addImage func(bundles.Bundle) (blob, error),
) error {
	// An engine takes the first image for its platform, which should be the one that runs everywhere.
	ordered := slices.Clone(chosen)
	slices.SortStableFunc(ordered, func(a, b bundles.Bundle) int { return cmp.Compare(demands(a), demands(b)) })
	for _, b := range emptyImage() {
		g.add(b)
	}
	members := map[string][]v1.Descriptor{}
	sboms := map[string][]v1.Descriptor{}
	for _, bundle := range ordered {
		image, err := addImage(bundle)
		if err != nil {
			return err
		}
		document, err := g.addSBOM(rel.Index, bundle)
		if err != nil {
			return err
		}
		g.attach(image, document)
		for _, name := range []string{backendTag(tag, bundle), tag} {
			members[name] = append(members[name], image.Descriptor)
			sboms[name] = append(sboms[name], document)
		}
	}
	for _, name := range append(slices.Sorted(maps.Keys(members))[1:], tag) {
		if !registry.ValidTag(name) {
			return fault.Inputf(
				"%q cannot be a tag, which has at most 128 letters, digits and ._- and starts with neither . nor -", name,
			)
		}
		index := jsonBlob(
			name,
			types.OCIImageIndex,
			v1.IndexManifest{
				SchemaVersion: 2,
				MediaType:     types.OCIImageIndex,
				Manifests:     members[name],
				Annotations:   g.annotations(rel.Index),
			},
		)
		g.tags = append(g.tags, index)
		// People look up referrers by tag, and oras 1.2 cannot copy an index whose images have referrers while it has none.
		g.attach(index, sboms[name]...)
	}
	return nil
}

func demands(bundle bundles.Bundle) int {
	rank := 0
	if bundle.Backend != matrix.CPU {
		rank++
	}
	if bundle.Platform.Musl() {
		rank += 2
	}
	return rank
}

// backendTag tells apart what OCI's platform fields cannot.
func backendTag(tag string, bundle bundles.Bundle) string {
	tag += "-" + string(bundle.Backend)
	if bundle.Variant != "" {
		tag += "-" + notInTag.ReplaceAllString(bundle.Variant, "_")
	}
	if bundle.Platform.Musl() {
		tag += "-musl"
	}
	return tag
}

func (g *graph) annotations(index *bundles.Index) map[string]string {
	notes := map[string]string{
		registry.FormatKey:  registry.Format,
		registry.TitleKey:   index.Name,
		registry.VersionKey: index.Version,
		registry.GGMLKey:    index.GGML.Version,
	}
	if g.runnable {
		notes[registry.RunnableKey] = registry.Format
	}
	return notes
}

func (g *graph) add(b blob) v1.Descriptor {
	if !slices.ContainsFunc(g.blobs, func(other blob) bool { return other.Digest == b.Digest }) {
		g.blobs = append(g.blobs, b)
	}
	return b.Descriptor
}

func (g *graph) addImage(ctx context.Context, rel *publish.Release, bundle bundles.Bundle) (blob, error) {
	layers, err := layersOf(rel, bundle)
	if err != nil {
		return blob{}, err
	}
	requires, err := json.Marshal(append([]bundles.Requirement{}, bundle.Requires...))
	if err != nil {
		return blob{}, err
	}
	notes := g.annotations(rel.Index)
	notes[registry.BundleKey] = bundle.String()
	notes[registry.BackendKey] = string(bundle.Backend)
	notes[registry.RequiresKey] = string(requires)
	config := v1.ConfigFile{
		OS:           bundle.Platform.OS(),
		Architecture: bundle.Platform.Arch(),
		Created:      v1.Time{Time: archive.Epoch},
		RootFS:       v1.RootFS{Type: "layers"},
	}
	manifest := v1.Manifest{SchemaVersion: 2, MediaType: types.OCIManifestSchema1, Annotations: notes}
	for _, layer := range layers {
		if err := rel.CheckSize(layer.name, layer.Size); err != nil {
			return blob{}, err
		}
		if _, known := g.diffIDs[layer.Digest]; !known {
			if g.diffIDs[layer.Digest], err = layer.diffID(ctx); err != nil {
				return blob{}, err
			}
		}
		config.RootFS.DiffIDs = append(config.RootFS.DiffIDs, g.diffIDs[layer.Digest])
		config.History = append(config.History, v1.History{Created: config.Created, CreatedBy: layer.name})
		manifest.Layers = append(manifest.Layers, g.add(layer))
	}
	manifest.Config = g.add(jsonBlob(bundle.String()+" config", types.OCIConfigJSON, config))
	image := jsonBlob(bundle.String(), manifest.MediaType, manifest)
	image.Platform = config.Platform()
	image.Annotations = notes
	g.images = append(g.images, image)
	return image, g.addTargets(rel, bundle, image)
}

// layersOf returns the bundle's parts as they are, and last the indexes that make their sum an installed folder.
func layersOf(rel *publish.Release, bundle bundles.Bundle) ([]blob, error) {
	layout, err := unpack.NewLayout(rel.Index, []bundles.Bundle{bundle}, nil)
	if err != nil {
		return nil, err
	}
	var layers []blob
	for _, part := range layout.Parts {
		if len(part.Files) > 0 && layout.Path(part, part.Files[0]) != part.Files[0].Path {
			return nil, fmt.Errorf(
				"%s cannot be an image: two of its parts hold different files of one name, and one layer would hide the other; build them with one toolchain",
				bundle,
			)
		}
		layers = append(layers, layerOf(rel, part))
	}
	installed, err := layout.Index.Marshal()
	if err != nil {
		return nil, err
	}
	var packed bytes.Buffer
	out := archive.NewTarGz(&packed)
	files := map[string][]byte{
		bundles.InstalledFile:  installed,
		registry.IndexPath:     rel.IndexData,
		registry.SignaturePath: rel.Signature,
	}
	for _, path := range slices.Sorted(maps.Keys(files)) {
		if data := files[path]; data != nil {
			err = errors.Join(err,
				out.Add(archive.Entry{Path: path, Mode: 0o644, Size: int64(len(data))}, bytes.NewReader(data)))
		}
	}
	if err := errors.Join(err, out.Close()); err != nil {
		return nil, err
	}
	last := blobOf(bundle.String()+" index", types.OCILayer, packed.Bytes())
	last.Annotations = map[string]string{registry.TitleKey: release.Stem(rel.Index, bundle) + ".index.tgz"}
	return append(layers, last), nil
}

func layerOf(rel *publish.Release, part bundles.Part) blob {
	descriptor := v1.Descriptor{
		MediaType:   types.OCILayer,
		Size:        part.Archive.Size,
		Digest:      digest(part.Archive.SHA256),
		Annotations: map[string]string{registry.PartKey: part.ID, registry.TitleKey: part.Archive.Name},
	}
	return blob{name: part.ID, path: filepath.Join(rel.Dir, part.Archive.Name), Descriptor: descriptor}
}

func (g *graph) addSBOM(index *bundles.Index, bundle bundles.Bundle) (v1.Descriptor, error) {
	data, err := sbom.For(index, bundle)
	document := blobOf(bundle.String()+" SBOM", sbom.MediaType, data)
	document.Annotations = map[string]string{registry.TitleKey: release.Stem(index, bundle) + sbom.Extension}
	return g.add(document), err
}

// emptyConfig is the configuration of an artifact that is no image.
func emptyConfig() blob {
	return blobOf("empty config", "application/vnd.oci.empty.v1+json", []byte("{}"))
}

// attach adds a referrer that leads from subject to its SBOMs.
func (g *graph) attach(subject blob, sboms ...v1.Descriptor) {
	g.attachArtifact("the SBOM of "+subject.name, sbom.MediaType, subject, sboms)
}

func (g *graph) attachArtifact(name, artifactType string, subject blob, layers []v1.Descriptor) {
	referrer := jsonBlob(name, types.OCIManifestSchema1, v1.Manifest{
		SchemaVersion: 2, MediaType: types.OCIManifestSchema1, ArtifactType: artifactType,
		Config:  g.add(emptyConfig()),
		Layers:  layers,
		Subject: &v1.Descriptor{MediaType: subject.MediaType, Size: subject.Size, Digest: subject.Digest},
	})
	referrer.ArtifactType = artifactType
	g.referrers = append(g.referrers, referrer)
}

// reported tells the objects that a person cares about from the small ones that come with them.
func reported(b blob) bool {
	return b.path != "" || b.MediaType == types.OCIImageIndex || b.MediaType == registry.PatchType
}

func artifact(b blob, status publish.Status) publish.Artifact {
	name := b.name
	if b.MediaType == types.OCIImageIndex {
		name = ":" + name
	}
	return publish.Artifact{Name: name, Size: b.Size, SHA256: b.Digest.Hex, Status: status}
}
