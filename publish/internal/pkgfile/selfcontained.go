package pkgfile

import (
	"fmt"
	"path"
	"slices"
	"strings"

	"github.com/ggmlpack/ggmlpack/bundles"
	"github.com/ggmlpack/ggmlpack/internal/inspect/needs"
	"github.com/ggmlpack/ggmlpack/internal/release"
	"github.com/ggmlpack/ggmlpack/internal/release/unpack"
	"github.com/ggmlpack/ggmlpack/matrix"
)

// selfContainedFolders returns a folder for each platform whose bundles hold all of ggml themselves.
// Its Core is the first bundle's own part, and a bundle for the CPU comes first.
func selfContainedFolders(index *bundles.Index) ([]Folder, error) {
	var folders []Folder
	for _, platform := range matrix.Platforms() {
		var own []bundles.Bundle
		for _, bundle := range index.Bundles {
			switch {
			case bundle.Platform != platform || !release.SelfContained(index, bundle):
			case bundle.Backend == matrix.CPU:
				own = slices.Insert(own, 0, bundle)
			default:
				own = append(own, bundle)
			}
		}
		if len(own) == 0 {
			continue
		}
		layout, err := unpack.NewLayout(index, own, nil)
		if err != nil {
			return nil, err
		}
		folders = append(folders, Folder{Layout: layout, Core: OwnPart(index, own[0]), Bundles: own})
	}
	return folders, nil
}

// SelfContained reports whether the folder has no core, since each of its bundles holds all of ggml.
func (f Folder) SelfContained() bool { return f.Core.Kind != bundles.KindCore }

// OwnPart returns the part of a bundle that holds its backend.
func OwnPart(index *bundles.Index, bundle bundles.Bundle) bundles.Part {
	for _, part := range index.PartsOf(bundle) {
		if part.Kind == bundles.KindBackend {
			return part
		}
	}
	return bundles.Part{}
}

// GGMLLibrary returns the file of a self-contained part that has ggml's functions: libggml, or else the first library.
func GGMLLibrary(part bundles.Part) bundles.File {
	for _, file := range part.Files {
		if strings.HasPrefix(strings.TrimPrefix(path.Base(file.Path), "lib"), "ggml.") {
			return file
		}
	}
	return part.Files[0]
}

// HostNeeds returns sentences that say what the host must bring for the self-contained bundles that have any of the
// parts, or "". No loader stands between such a package and its user to tell that.
func HostNeeds(index *bundles.Index, parts []bundles.Part) string {
	var text strings.Builder
	for _, bundle := range index.Bundles {
		uses := slices.ContainsFunc(parts, func(p bundles.Part) bool { return slices.Contains(bundle.Parts, p.ID) })
		if uses && release.SelfContained(index, bundle) && len(bundle.Requires) > 0 {
			fmt.Fprintf(&text, " On %s it needs %s.", bundle.Platform, needs.Describe(bundle.Requires))
		}
	}
	return text.String()
}
