package nuget

import (
	"bytes"
	_ "embed"
	"slices"
	"strconv"
	"strings"

	"github.com/ggmlpack/ggmlpack/bundles"
	"github.com/ggmlpack/ggmlpack/publish/internal/pkgfile"
)

var (
	//go:embed chooser.targets
	chooserTargets []byte
	//go:embed Chooser.cs
	chooserClass []byte
)

// choosers are the folders whose libggml chooses its backends. It goes by their index, so each file has one place
// whichever packages are referenced.
type choosers []pkgfile.Folder

func choosersOf(index *bundles.Index) (choosers, error) {
	folders, err := pkgfile.Folders(index, func(bundles.Part) bool { return true })
	return slices.DeleteFunc(folders, func(f pkgfile.Folder) bool { return !f.HasChooser() }), err
}

// folderOf returns the sub-folder in which the chooser looks for a part of the bundle, if the bundle has a chooser.
func (c choosers) folderOf(bundle bundles.Bundle, part bundles.Part) (dir string, fixed bool) {
	for _, folder := range c {
		if slices.Contains(bundle.Parts, folder.Core.ID) {
			return folder.Path(part, bundles.File{}), true
		}
	}
	return "", false
}

// addIndexes gives each core its index, and the CPU package the name of the library that the C# class calls.
func (c choosers) addIndexes(cores map[string]*group) error {
	for _, folder := range c {
		data, err := folder.Index.Marshal()
		if err != nil {
			return err
		}
		g := cores[folder.Core.Core]
		g.files = append(g.files, &payload{
			File:     pkgfile.Generated(bundles.InstalledFile, bundles.RoleData, data),
			platform: folder.Core.Platform,
			core:     folder.Core.Core,
		})
		library := folder.Library()
		if folder.Core.Platform.OS() != "windows" {
			library = strings.TrimPrefix(library, "lib")
		}
		cores[""].library = library[:strings.LastIndex(library, "ggml")+len("ggml")]
	}
	return nil
}

func chooserDocuments(library string) []document {
	return []document{
		{"buildTransitive/shared/chooser.targets", chooserTargets},
		{
			"buildTransitive/shared/Chooser.cs",
			bytes.Replace(chooserClass, []byte(`Library = "ggml"`), []byte("Library = "+strconv.Quote(library)), 1),
		},
		{"buildTransitive/shared/without-runtime.json", []byte(`{"format": 1, "without_runtime": true}` + "\n")},
	}
}
