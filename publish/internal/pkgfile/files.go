package pkgfile

import (
	"iter"
	"path"

	"github.com/ggmlpack/ggmlpack/bundles"
	"github.com/ggmlpack/ggmlpack/internal/base/fsutil"
	"github.com/ggmlpack/ggmlpack/internal/base/platforms"
)

// File is one file of a package. It has the bytes of the file Source in the part whose ID is Part, unless it has Data.
type File struct {
	bundles.File
	Part, Source string
	Data         []byte
	// CopyOf is the path of the package's file that has the same bytes, where this one stands in for a link to it.
	CopyOf string
}

// Generated returns a file that no part holds.
func Generated(name string, role bundles.Role, data []byte) File {
	described := bundles.File{Path: name, Role: role, Size: int64(len(data)), SHA256: fsutil.HashBytes(data)}
	return File{File: described, Data: data}
}

// WithoutLinks yields the files that a part adds to a package. It leaves out headers and other files for developers.
// Bindings open a library by a link's name, such as libggml.so, so a link becomes a tiny library that forwards to its
// target on Linux, and elsewhere a copy.
//
// place gives a file's path in the package. find returns the file that the package has so far under a path.
func WithoutLinks(
	part bundles.Part,
	place func(bundles.File) string,
	find func(path string) (File, bool),
) iter.Seq[File] {
	return func(yield func(File) bool) {
		for _, original := range part.Files {
			file := File{File: original, Part: part.ID, Source: original.Path}
			file.Path = place(original)
			_, taken := find(file.Path)
			wanted := file.Role != bundles.RoleDev
			if file.Link != "" {
				file, wanted = replaceLink(part, file, find)
			}
			if wanted && !taken && !yield(file) {
				return
			}
		}
	}
}

// replaceLink returns what stands in for a link, if the package has its target.
func replaceLink(part bundles.Part, link File, find func(path string) (File, bool)) (File, bool) {
	target, found := find(path.Join(path.Dir(link.Path), link.Link))
	if !found {
		return File{}, false
	}
	if part.Platform.OS() == "linux" {
		return Generated(link.Path, bundles.RoleLibrary, Forwarder(platforms.Of(part.Platform).Arch, link.Link)), true
	}
	target.CopyOf = target.Path
	target.Path = link.Path
	return target, true
}
