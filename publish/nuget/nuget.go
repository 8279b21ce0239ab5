// Package nuget writes a release as NuGet packages, and pushes them to a feed. It needs no .NET.
package nuget

import (
	"archive/zip"
	"bytes"
	"context"
	"io/fs"
	"strings"

	"github.com/ggmlpack/ggmlpack/internal/base/limits"
	"github.com/ggmlpack/ggmlpack/publish"
	"github.com/ggmlpack/ggmlpack/publish/internal/pkgfile"
)

// Metadata names and describes the packages. Every field has a default.
type Metadata struct {
	// Prefix is the X in X.Backend.Cpu. It defaults to the release's name, capitalised.
	Prefix      string
	Authors     string
	Description string
	// Repository is the URL of the product's git repository, to which some feeds tie a package.
	Repository string
	// LLamaSharp makes the packages of the release's linked bundles, in the folders where LLamaSharp looks.
	LLamaSharp bool
	// Binding and BindingVersion name the package that the libraries fit, such as LLamaSharp 0.27.0.
	// The CPU's package then depends on just that version.
	Binding, BindingVersion string
	// Folder is where the binding looks below the application. {os} is "linux", "win" or "macos", and {arch} "x64" or "arm64".
	Folder string
	// MaxPackageSize is the size to which packages are split, unless the release has a MaxSize.
	MaxPackageSize int64
}

// Pack writes the packages into dir, which then serves as a local feed.
func Pack(ctx context.Context, rel *publish.Release, dir string, metadata Metadata) ([]publish.Artifact, error) {
	w, err := newWriter(ctx, rel, metadata)
	if err != nil {
		return nil, err
	}
	local := pkgfile.LocalFeed{Dir: dir, Collides: collides, MadeByUs: madeByUs}
	return local.Fill(ctx, func(scratch string) ([]pkgfile.Package, error) { return w.writeAll(ctx, scratch) })
}

// collides compares as NuGet does: without regard to case, and with the version normalised.
func collides(p pkgfile.Package, name string) bool {
	rest, sameID := strings.CutPrefix(strings.ToLower(name), strings.ToLower(p.ID)+".")
	version, isPackage := strings.CutSuffix(rest, ".nupkg")
	version, err := normalize(version)
	return sameID && isPackage && err == nil && strings.EqualFold(version, p.Version)
}

// madeByUs knows a package by the items that its targets file lists.
func madeByUs(path string) bool {
	archive, err := zip.OpenReader(path)
	if err != nil {
		return false
	}
	defer func() { _ = archive.Close() }()
	found, _ := fs.Glob(archive, "buildTransitive/*.targets")
	if len(found) != 1 {
		return false
	}
	targets, _ := limits.Index.ReadFS(archive, found[0])
	return bytes.Contains(targets, []byte("Ggmlpack")) || bytes.Contains(targets, []byte("<ItemGroup></ItemGroup>"))
}
