package fetch

import (
	"cmp"
	"slices"
	"strings"

	"github.com/ggmlpack/ggmlpack/bundles"
	"github.com/ggmlpack/ggmlpack/internal/base"
	"github.com/ggmlpack/ggmlpack/matrix"
)

// partial is a source that holds only some of its index's bundles, as a backend's tag in a registry does.
// The index itself must stay whole, or its signature would not hold.
type partial interface {
	// HeldFile names the file that lists those bundles, one a line.
	HeldFile() string
}

// narrow returns a copy of the index without the bundles that such a list lacks.
func narrow(index *bundles.Index, list string) *bundles.Index {
	names := strings.Split(list, "\n")
	listed := base.Filter(index.Bundles, func(b bundles.Bundle) bool { return slices.Contains(names, b.String()) })
	view := *index
	view.Bundles = base.Filter(index.Bundles, func(b bundles.Bundle) bool {
		return slices.ContainsFunc(listed, func(other bundles.Bundle) bool {
			// Every bundle has the CPU's parts for its own core in it.
			isItsCPU := b.Backend == matrix.CPU && b.Platform == other.Platform && b.ABI.Equal(other.ABI)
			return isItsCPU || other.String() == b.String()
		})
	})
	view.Parts = base.Filter(index.Parts, func(p bundles.Part) bool {
		id := cmp.Or(p.Of, p.ID)
		return slices.ContainsFunc(view.Bundles, func(b bundles.Bundle) bool { return slices.Contains(b.Parts, id) })
	})
	return &view
}

// flatten returns a copy of an installed folder's index in which files have the paths that they have in a release,
// and by part the sub-folder that was taken off.
func flatten(index *bundles.Index) (*bundles.Index, map[string]string) {
	view := *index
	view.Parts = slices.Clone(index.Parts)
	subfolders := map[string]string{}
	for i, part := range view.Parts {
		prefix := part.Folder + "/"
		isOutside := func(f bundles.File) bool { return !strings.HasPrefix(f.Path, prefix) }
		if part.Folder == "" || slices.ContainsFunc(part.Files, isOutside) {
			continue
		}
		subfolders[part.ID] = part.Folder
		files := slices.Clone(part.Files)
		for j := range files {
			files[j].Path = strings.TrimPrefix(files[j].Path, prefix)
		}
		view.Parts[i].Files = files
	}
	return &view, subfolders
}
