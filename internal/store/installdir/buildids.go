package installdir

import (
	"path/filepath"
	"slices"

	"github.com/ggmlpack/ggmlpack/bundles"
	"github.com/ggmlpack/ggmlpack/internal/release/buildid"
)

// withBuildIDs returns a copy of the index with the IDs that the release does not state, read from the verified files in dir.
func withBuildIDs(index *bundles.Index, dir string) *bundles.Index {
	complete := *index
	complete.Parts = slices.Clone(index.Parts)
	for i, part := range complete.Parts {
		files := slices.Clone(part.Files)
		for j, file := range files {
			if file.BuildID == "" && file.Link == "" {
				files[j].BuildID = buildid.OfFile(filepath.Join(dir, filepath.FromSlash(file.Path)))
			}
		}
		complete.Parts[i].Files = files
	}
	return &complete
}
