package fetch

import (
	"io/fs"
	"path"

	"slices"

	"github.com/ggmlpack/ggmlpack/bundles"
)

// IsOnMachine reports whether a part can be placed with no network. An application may have been shipped without it.
func (r *Release) IsOnMachine(part bundles.Part) bool {
	origin := r.origin(part)
	if installed := origin.installed; installed != nil {
		return !slices.ContainsFunc(part.Files, func(file bundles.File) bool {
			return file.Role == bundles.RoleLibrary && !installed.holds(part, file)
		})
	}
	if local, ok := origin.Source.(folder); ok && local.holds(part.Archive.Name) {
		return true
	}
	return origin.Store.Has(part)
}

func (f *installedFolder) holds(part bundles.Part, file bundles.File) bool {
	isElsewhere := f.elsewhere[part.ID] != "" || f.substitute(part, file) != ""
	return isElsewhere || f.folder.holds(path.Join(f.subfolders[part.ID], file.Path))
}

func (f folder) holds(name string) bool {
	_, err := fs.Stat(f.files, name)
	return err == nil
}
