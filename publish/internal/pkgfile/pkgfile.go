// Package pkgfile holds what the package formats share: each is an archive without links, which goes to a folder or to
// a feed.
package pkgfile

import (
	"fmt"
	"io"
	"maps"

	"github.com/ggmlpack/ggmlpack/internal/base/fault"
	"github.com/ggmlpack/ggmlpack/internal/base/fsutil"
	"github.com/ggmlpack/ggmlpack/internal/release/unpack"
	"github.com/ggmlpack/ggmlpack/publish"
)

// Package is a package on disk.
type Package struct {
	publish.Artifact
	// ID and Version are spelled as its feed spells them.
	ID, Version string
	Path        string
	// Needs lists the IDs of the release's other packages that it depends on, where the order of uploads uses that.
	Needs []string
}

// Write makes a release's packages in the folder dir.
type Write func(dir string) ([]Package, error)

// Taken returns the error for a version that is published with other content.
func Taken(what string) error {
	err := fmt.Errorf("%s is already published with other content, and is never replaced; "+
		"give the release a new version in ggmlpack.yaml", what)
	return fault.Mark(err, publish.ErrTaken)
}

// feedSignature is the entry that NuGet feeds add to a package.
const feedSignature = ".signature.p7s"

// SameContent reports whether the package at path has the same files. It may be compressed differently.
func (p Package) SameContent(path string) bool {
	if sum, _, _ := fsutil.HashFile(path); sum == p.SHA256 {
		return true
	}
	ours := entries(p.Path)
	theirs := entries(path)
	delete(theirs, feedSignature)
	return ours != nil && maps.Equal(ours, theirs)
}

// entries returns the SHA-256 of each file in a zip or tar file, or nil if it cannot be read.
func entries(path string) map[string]string {
	sums := map[string]string{}
	walker := unpack.Walker{Formats: unpack.Light, Visit: func(entry unpack.Entry, content io.Reader) error {
		hasher := fsutil.NewHasher()
		_, err := io.Copy(hasher, content)
		sums[entry.Name] = hasher.SHA256()
		return err
	}}
	if walker.Path(path) != nil {
		return nil
	}
	return sums
}
