package npm

import (
	"context"
	"path"
	"slices"
	"strings"

	"github.com/ggmlpack/ggmlpack/bundles"
	"github.com/ggmlpack/ggmlpack/internal/base/fault"
	"github.com/ggmlpack/ggmlpack/internal/term/ui"
	"github.com/ggmlpack/ggmlpack/matrix"
	"github.com/ggmlpack/ggmlpack/publish"
	"github.com/ggmlpack/ggmlpack/publish/internal/pkgfile"
)

// libraryFolder holds the native files of the platforms' and the backends' packages.
const libraryFolder = "lib"

// plan says what goes into each package of a release.
type plan struct {
	Metadata
	rel     *publish.Release
	version string
	// packages are in the order of publishing: each after those that it needs.
	packages []*npmPackage
}

type npmPackage struct {
	manifest
	parts []bundles.Part
	files []pkgfile.File
}

// backend is a bundle's own package.
type backend struct {
	bundle bundles.Bundle
	name   string
}

func packed(part bundles.Part) bool {
	return part.Kind != bundles.KindProject || part.Variant != bundles.Programs
}

func ofBackend(part bundles.Part) bool {
	return part.Kind == bundles.KindBackend || part.Kind == bundles.KindRuntime
}

func (p *plan) fill(ctx context.Context) error {
	folders, err := pkgfile.Folders(p.rel.Index, packed)
	if err != nil {
		return err
	}
	if len(folders) == 0 {
		return fault.Inputf("%s holds only linked bundles, and npm packages take the others; build without `linked`",
			p.rel.Dir)
	}
	lacksChooser := func(f pkgfile.Folder) bool { return f.Core.Core == "" && !f.SelfContained() && !f.HasChooser() }
	if slices.ContainsFunc(folders, lacksChooser) {
		ui.New(p.rel.Log).Printf(
			"warning: the release was built without `chooser: true`, so a program must load the backends itself")
	}
	for _, folder := range folders {
		if !folder.SelfContained() {
			p.addBackends(folder)
		}
	}
	main := p.newPackage(p.Name, "")
	for _, folder := range folders {
		if folder.SelfContained() {
			p.addSelfContained(main, folder)
		} else if err := p.addCore(ctx, main, folder); err != nil {
			return err
		}
	}
	main.describeMain(p.packages)
	if p.NodeLlamaCpp != "" {
		if err := p.addNodeLlamaCpp(ctx, folders); err != nil {
			return err
		}
	}
	p.packages = append(p.packages, main)
	return nil
}

// named returns the plan's package of that name, which it adds if it is new.
func (p *plan) named(name string, platform matrix.Platform) *npmPackage {
	for _, known := range p.packages {
		if known.Name == name {
			return known
		}
	}
	added := p.newPackage(name, platform)
	p.packages = append(p.packages, added)
	return added
}

func (p *plan) backendsOf(folder pkgfile.Folder) []backend {
	var backends []backend
	for _, bundle := range folder.Bundles {
		if bundle.Backend != matrix.CPU {
			name := p.nameOf(string(bundle.Platform), string(bundle.Backend), bundle.Variant)
			backends = append(backends, backend{bundle, name})
		}
	}
	return backends
}

func (p *plan) addBackends(folder pkgfile.Folder) {
	for _, b := range p.backendsOf(folder) {
		pkg := p.named(b.name, b.bundle.Platform)
		for _, part := range p.rel.Index.PartsOf(b.bundle) {
			if ofBackend(part) {
				pkg.add(path.Join(libraryFolder, folder.Core.Core), folder, part)
			}
		}
	}
}

// addCore puts a core into its platform's package, and tells the main package where it lies.
func (p *plan) addCore(ctx context.Context, main *npmPackage, folder pkgfile.Folder) error {
	platform := folder.Core.Platform
	pkg := p.named(p.nameOf(string(platform)), platform)
	dir := path.Join(libraryFolder, folder.Core.Core)
	entry := coreEntry{system: pkg.system, Core: folder.Core.Core, Package: pkg.Name}
	entry.Library = path.Join(dir, folder.Library())
	backends := p.backendsOf(folder)
	for _, b := range backends {
		entry.Backends = append(entry.Backends, b.name)
	}
	main.GGMLPack.Cores = append(main.GGMLPack.Cores, entry)
	return p.addFolder(ctx, pkg, dir, folder, backends)
}

// addFolder puts into dir all of the folder but its backends, and makes the package use the given ones.
func (p *plan) addFolder(
	ctx context.Context,
	pkg *npmPackage,
	dir string,
	folder pkgfile.Folder,
	backends []backend,
) error {
	for _, bundle := range folder.Bundles {
		for _, part := range p.rel.Index.PartsOf(bundle) {
			if packed(part) && !ofBackend(part) {
				pkg.add(dir, folder, part)
			}
		}
	}
	for _, b := range backends {
		pkg.OptionalDependencies[b.name] = p.version
	}
	if !folder.HasChooser() {
		return nil
	}
	return p.addChooserFiles(ctx, pkg, dir, folder, backends)
}

func (pkg *npmPackage) add(dir string, folder pkgfile.Folder, part bundles.Part) {
	if !slices.ContainsFunc(pkg.parts, func(other bundles.Part) bool { return other.ID == part.ID }) {
		pkg.parts = append(pkg.parts, part)
	}
	place := func(file bundles.File) string { return path.Join(dir, folder.Path(part, file)) }
	for file := range pkgfile.WithoutLinks(part, place, pkg.find) {
		pkg.files = append(pkg.files, file)
	}
}

func (pkg *npmPackage) find(name string) (pkgfile.File, bool) {
	for _, file := range pkg.files {
		if strings.EqualFold(file.Path, name) {
			return file, true
		}
	}
	return pkgfile.File{}, false
}

func (pkg *npmPackage) generate(name string, role bundles.Role, data []byte) {
	pkg.files = append(pkg.files, pkgfile.Generated(name, role, data))
}
