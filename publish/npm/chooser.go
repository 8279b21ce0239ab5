package npm

import (
	"bytes"
	"context"
	"io"
	"path"
	"slices"
	"strings"

	"github.com/ggmlpack/ggmlpack/bundles"
	"github.com/ggmlpack/ggmlpack/internal/base/fault"
	"github.com/ggmlpack/ggmlpack/internal/chooser"
	"github.com/ggmlpack/ggmlpack/internal/release"
	"github.com/ggmlpack/ggmlpack/matrix"
	"github.com/ggmlpack/ggmlpack/publish/internal/pkgfile"
)

// chooserOptions lead the chooser to the backends' packages.
type chooserOptions struct {
	Format      int              `json:"format"`
	Without     []matrix.Backend `json:"without,omitempty"`
	BackendDirs []string         `json:"backend_dirs,omitempty"`
}

// deepestPackage is the most folders between a project and a package in it: node_modules/@a/b/node_modules/@c/d.
const deepestPackage = 6

// addChooserFiles adds the index, and the options that offer these backends and no others.
func (p *plan) addChooserFiles(
	ctx context.Context,
	pkg *npmPackage,
	dir string,
	folder pkgfile.Folder,
	backends []backend,
) error {
	index, err := folder.Index.Marshal()
	if err != nil {
		return err
	}
	pkg.generate(path.Join(dir, bundles.InstalledFile), bundles.RoleData, index)
	all := p.backendsOf(folder)
	if len(all) == 0 {
		return nil
	}
	options := chooserOptions{Format: 1}
	for _, b := range all {
		if slices.ContainsFunc(backends, func(offered backend) bool { return offered.name == b.name }) {
			options.BackendDirs = append(options.BackendDirs, placesOf(b.name, dir, folder.Core.Core)...)
		} else if !slices.Contains(options.Without, b.bundle.Backend) {
			options.Without = append(options.Without, b.bundle.Backend)
		}
	}
	pkg.generate(path.Join(dir, chooser.OptionsFile), bundles.RoleData, marshal(options))
	return p.checkChooser(ctx, folder.Core)
}

// placesOf returns where the named package's libraries may lie, as seen from the folder dir of a package that depends
// on it. They are the places that Node searches, in its order.
func placesOf(name, dir, core string) []string {
	depth := strings.Count(dir, "/") + 1
	var places []string
	for up := range deepestPackage + 1 {
		places = append(places, path.Join(strings.Repeat("../", depth+up), "node_modules", name, libraryFolder, core))
	}
	return places
}

// checkChooser fails for a companion that does not know the option, as it would refuse the whole file.
func (p *plan) checkChooser(ctx context.Context, core bundles.Part) error {
	knows := false
	from := release.Release{Dir: p.rel.Dir, Index: p.rel.Index}
	err := from.Stream(ctx, core, func(file bundles.File, content io.Reader) error {
		if file.Path != chooser.Program(core.Platform) {
			return nil
		}
		program, err := io.ReadAll(content)
		knows = bytes.Contains(program, []byte("backend_dirs"))
		return err
	})
	if err == nil && !knows {
		return fault.Inputf("the chooser in %s was built by an older ggmlpack, and cannot find backends in other "+
			"npm packages; build the release again, which takes its backends from the cache", p.rel.Dir)
	}
	return err
}
