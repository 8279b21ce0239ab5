package fetch

import (
	"fmt"
	"slices"

	"github.com/ggmlpack/ggmlpack/bundles"
	"github.com/ggmlpack/ggmlpack/internal/base"
	"github.com/ggmlpack/ggmlpack/internal/load/choose"
	"github.com/ggmlpack/ggmlpack/matrix"
)

// downloads is a second release, and the IDs of the parts that come from it.
type downloads struct {
	from  *Release
	parts []string
}

// IsDownloaded reports whether the part comes from the release that [Release.WithDownloads] was given.
func (r *Release) IsDownloaded(part bundles.Part) bool {
	return r.downloads != nil && slices.Contains(r.downloads.parts, part.ID)
}

// WithDownloads returns the release with the platform's backends that only the other has. That needs the same core.
func (r *Release) WithDownloads(other *Release, platform matrix.Platform) (*Release, error) {
	index := *r.Index
	index.Bundles = slices.Clone(index.Bundles)
	joined := *r
	joined.Index = &index
	joined.downloads = &downloads{from: other}
	sameCore := false
	for _, bundle := range choose.Loadable(other.Index).Bundles {
		cpu, found := cpuBundleWith(r.Index, CoreHashes(other.Index.PartsOf(bundle)))
		if bundle.Platform != platform || !found {
			continue
		}
		sameCore = true
		if bundle.Backend != matrix.CPU && !r.Lists(bundle) {
			joined.downloads.addBundle(joined.Index, bundle, cpu, other.Index)
		}
	}
	if !sameCore {
		return nil, fmt.Errorf("%s has another build of ggml than %s; name the release that this folder came from",
			other.Source, r.Source)
	}
	return &joined, nil
}

func cpuBundleWith(index *bundles.Index, coreHashes []string) (bundles.Bundle, bool) {
	for _, bundle := range index.Bundles {
		if bundle.Backend == matrix.CPU && slices.Equal(CoreHashes(index.PartsOf(bundle)), coreHashes) {
			return bundle, true
		}
	}
	return bundles.Bundle{}, false
}

// addBundle puts another release's backend on top of the index's CPU bundle.
func (d *downloads) addBundle(index *bundles.Index, bundle, cpu bundles.Bundle, from *bundles.Index) {
	own := base.Filter(from.PartsOf(bundle), func(part bundles.Part) bool { return part.Kind.OfBackend() })
	bundle.Parts = slices.Clone(cpu.Parts)
	for _, part := range own {
		bundle.Parts = append(bundle.Parts, part.ID)
		own = append(own, from.TargetsOf(part)...)
	}
	for _, part := range own {
		others := base.Filter(index.Parts, func(p bundles.Part) bool { return p.ID != part.ID })
		index.Parts = slices.Concat(others, []bundles.Part{part})
		d.parts = append(d.parts, part.ID)
	}
	index.Bundles = append(index.Bundles, bundle)
}

// CoreHashes tells the cores among the parts from other builds. It leaves out the companion, which changes with
// ggmlpack's version.
func CoreHashes(parts []bundles.Part) []string {
	var hashes []string
	for _, part := range choose.OfKind(parts, bundles.KindCore) {
		for _, file := range part.Files {
			if file.Role == bundles.RoleLibrary {
				hashes = append(hashes, file.SHA256)
			}
		}
	}
	return hashes
}
