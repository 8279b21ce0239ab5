// Package wheel writes a release as Python wheels, and uploads them to a package index. It needs no Python.
package wheel

import (
	"archive/zip"
	"bytes"
	"cmp"
	"context"
	"io/fs"
	"slices"

	"github.com/ggmlpack/ggmlpack/internal/base/fault"
	"github.com/ggmlpack/ggmlpack/internal/base/limits"
	"github.com/ggmlpack/ggmlpack/publish"
	"github.com/ggmlpack/ggmlpack/publish/internal/pkgfile"
)

// Metadata names and describes the wheels. Every field has a default.
type Metadata struct {
	// Name is the NAME in `pip install NAME[cuda13]`. It defaults to the release's name.
	Name        string
	Authors     string
	Description string
	// Repository is the URL of the product's source.
	Repository    string
	VendorRuntime VendorRuntime
	// Requires are requirements of the main wheel, such as the one version of a binding that its libraries fit.
	Requires []string
}

// VendorRuntime says how a backend gets a runtime that its vendor publishes as wheels. Without the chooser, it is
// always copied.
type VendorRuntime string

// The ways to get a vendor's runtime. The first is the default.
const (
	Exact      VendorRuntime = "exact"      // depend on the version that the release holds
	Compatible VendorRuntime = "compatible" // depend on that version or a later one that has the same library names
	Copy       VendorRuntime = "copy"       // put the files into the backend's wheel
)

// Pack writes the wheels into dir, which then serves for `pip install --find-links`.
func Pack(ctx context.Context, rel *publish.Release, dir string, metadata Metadata) ([]publish.Artifact, error) {
	p, err := newPlan(ctx, rel, metadata)
	if err != nil {
		return nil, err
	}
	local := pkgfile.LocalFeed{Dir: dir, Collides: collides, MadeByUs: madeByUs}
	return local.Fill(ctx, func(scratch string) ([]pkgfile.Package, error) { return p.writeAll(ctx, scratch) })
}

func madeByUs(path string) bool {
	archive, err := zip.OpenReader(path)
	if err != nil {
		return false
	}
	defer func() { _ = archive.Close() }()
	found, _ := fs.Glob(archive, "*.dist-info/WHEEL")
	return slices.ContainsFunc(found, func(name string) bool {
		text, _ := limits.Index.ReadFS(archive, name)
		return bytes.Contains(text, []byte(generator))
	})
}

func newPlan(ctx context.Context, rel *publish.Release, metadata Metadata) (_ *plan, err error) {
	p := &plan{Metadata: metadata, rel: rel}
	p.VendorRuntime = cmp.Or(p.VendorRuntime, Exact)
	if !slices.Contains([]VendorRuntime{Exact, Compatible, Copy}, p.VendorRuntime) {
		return nil, fault.Inputf("%q is no way to get a vendor's runtime; use %s, %s or %s",
			p.VendorRuntime, Exact, Compatible, Copy)
	}
	if p.Name, err = normalName(cmp.Or(p.Name, rel.Index.Name)); err != nil {
		return nil, err
	}
	if p.version, err = normalVersion(rel.Index.Version); err != nil {
		return nil, err
	}
	if err := p.fill(); err != nil {
		return nil, err
	}
	return p, rel.Check(ctx)
}
