package pkgfile

import (
	"slices"

	"github.com/ggmlpack/ggmlpack/bundles"
	"github.com/ggmlpack/ggmlpack/internal/base/fault"
	"github.com/ggmlpack/ggmlpack/internal/chooser"
	"github.com/ggmlpack/ggmlpack/internal/release/unpack"
	"github.com/ggmlpack/ggmlpack/matrix"
)

// Folder is where one core lies with all that rests on it. Its layout is that of every backend together,
// so that one index serves whichever of the packages are installed.
type Folder struct {
	*unpack.Layout
	Core    bundles.Part
	Bundles []bundles.Bundle
}

// Folders returns a folder for each core of the release, without the linked bundles. Its index lists the parts that
// keep accepts.
func Folders(index *bundles.Index, keep func(bundles.Part) bool) ([]Folder, error) {
	for _, bundle := range index.Bundles {
		if _, err := matrix.ParsePlatform(string(bundle.Platform)); err != nil {
			return nil, fault.Inputf(
				"this ggmlpack does not know the release's platform %s; pack it with the version that built it",
				bundle.Platform,
			)
		}
	}
	folders, err := selfContainedFolders(index)
	if err != nil {
		return nil, err
	}
	for _, core := range index.Parts {
		var all, own []bundles.Bundle
		for _, bundle := range index.Bundles {
			if bundle.Platform != core.Platform || bundle.IsLinked() {
				continue
			}
			all = append(all, bundle)
			if slices.Contains(bundle.Parts, core.ID) {
				own = append(own, bundle)
			}
		}
		if core.Kind != bundles.KindCore || len(own) == 0 {
			continue
		}
		// The first core's index lists the second's backends too, so that a plan says why they are not loaded.
		if core.Core != "" {
			all = own
		}
		listed := func(p bundles.Part) bool { return !p.Kind.IsForBuilding() && keep(p) }
		layout, err := unpack.NewLayout(index, all, listed)
		if err != nil {
			return nil, err
		}
		folders = append(folders, Folder{layout, core, own})
	}
	return folders, nil
}

// HasChooser reports whether the folder's libggml chooses its backends.
func (f Folder) HasChooser() bool { return chooser.In(f.Core) }

// Library returns the file name of libggml, which a core lists after all that it needs.
func (f Folder) Library() (name string) {
	for _, file := range f.Core.Files {
		if file.Role == bundles.RoleLibrary {
			name = file.Path
		}
	}
	return name
}
