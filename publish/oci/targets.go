package oci

import (
	v1 "github.com/google/go-containerregistry/pkg/v1"

	"github.com/ggmlpack/ggmlpack/bundles"
	"github.com/ggmlpack/ggmlpack/publish"
)

// targetsType is that of the artifact which holds a bundle's parts for single GPU targets.
const targetsType = "application/vnd.ggmlpack.targets.v1"

// addTargets attaches to a bundle's image the parts that stand in for its own on one GPU target. They cannot be
// layers of the image, but a registry keeps only the blobs that some manifest names.
func (g *graph) addTargets(rel *publish.Release, bundle bundles.Bundle, image blob) error {
	var layers []v1.Descriptor
	for _, whole := range rel.Index.PartsOf(bundle) {
		for _, part := range rel.Index.TargetsOf(whole) {
			if err := rel.CheckSize(part.ID, part.Archive.Size); err != nil {
				return err
			}
			layers = append(layers, g.add(layerOf(rel, part)))
		}
	}
	if len(layers) > 0 && !bundle.IsLinked() {
		g.attachArtifact("the GPU targets of "+image.name, targetsType, image, layers)
	}
	return nil
}
