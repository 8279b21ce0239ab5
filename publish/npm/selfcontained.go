package npm

import (
	"path"
	"strings"

	"github.com/ggmlpack/ggmlpack/publish/internal/pkgfile"
)

// addSelfContained puts the first bundle into the platform's package, which would otherwise hold no library.
// Each further bundle has a package of its own, and counts as a core that has its backend's name.
func (p *plan) addSelfContained(main *npmPackage, folder pkgfile.Folder) {
	for i, bundle := range folder.Bundles {
		core := ""
		if i > 0 {
			core = strings.TrimSuffix(string(bundle.Backend)+"-"+bundle.Variant, "-")
		}
		pkg := p.named(p.nameOf(string(bundle.Platform), core), bundle.Platform)
		parts := p.rel.Index.PartsOf(bundle)
		for _, part := range parts {
			pkg.add(libraryFolder, folder, part)
		}
		pkg.Description += "." + pkgfile.HostNeeds(p.rel.Index, parts)

		own := pkgfile.OwnPart(p.rel.Index, bundle)
		main.GGMLPack.Cores = append(main.GGMLPack.Cores, coreEntry{
			system:  pkg.system,
			Core:    core,
			Package: pkg.Name,
			Library: path.Join(libraryFolder, folder.Path(own, pkgfile.GGMLLibrary(own))),
		})
	}
}
