package wheel

import (
	"encoding/json"
	"fmt"
	"path"
	"slices"
	"strconv"
	"strings"

	"github.com/ggmlpack/ggmlpack/bundles"
	"github.com/ggmlpack/ggmlpack/internal/backends"
	"github.com/ggmlpack/ggmlpack/internal/base"
	"github.com/ggmlpack/ggmlpack/internal/chooser"
	"github.com/ggmlpack/ggmlpack/matrix"
)

// dependOnVendor makes w need the vendor's wheels for a runtime. It returns what is left to copy, and the folders that
// those wheels fill.
// Only a file that came from a wheel or its conda twin is sure to have a wheel of its version.
func (w *wheel) dependOnVendor(
	runtime bundles.Part,
	backend matrix.Backend,
	how VendorRuntime,
) (rest bundles.Part, folders []string) {
	rest = runtime
	rest.Files = slices.Clone(rest.Files)
	rest.Components = slices.Clone(rest.Components)
	for _, theirs := range backends.Profile(backend).Wheels {
		folder := theirs.Folders[w.platform.OS()]
		i := slices.IndexFunc(rest.Components, func(c bundles.Component) bool {
			return strings.HasPrefix(c.PURL, "pkg:pypi/"+theirs.Name+"@") ||
				strings.HasPrefix(c.PURL, "pkg:conda/") && c.Name == theirs.Conda
		})
		if i < 0 || folder == "" {
			continue
		}
		component := rest.Components[i]
		globs := base.ParseGlobs(theirs.Files)
		rest.Components = slices.Delete(rest.Components, i, i+1)
		rest.Files = slices.DeleteFunc(rest.Files, func(file bundles.File) bool {
			return globs.Match(file.Path) ||
				file.Role == bundles.RoleLicense && strings.HasPrefix(file.Path, "licenses/"+component.Name+"/")
		})
		first, _, _ := strings.Cut(component.Version, ".")
		if major, err := strconv.Atoi(first); err == nil && how == Compatible && theirs.StableInMajor {
			w.need(fmt.Sprintf("%s>=%s,<%d", theirs.Name, component.Version, major+1))
		} else {
			w.need(theirs.Name + "==" + component.Version)
		}
		folders = append(folders, folder)
	}
	return rest, folders
}

// pointAt tells the chooser in dir where under site-packages the vendors' wheels have their libraries.
func (w *wheel) pointAt(dir string, vendorFolders []string) {
	if len(vendorFolders) == 0 {
		return
	}
	name := path.Join(dir, chooser.OptionsFile)
	options := struct {
		Format      int      `json:"format"`
		RuntimeDirs []string `json:"runtime_dirs"`
	}{Format: 1}
	toSitePackages := strings.Repeat("../", strings.Count(path.Join("module", libraryFolder, name), "/"))
	for _, folder := range slices.Compact(slices.Sorted(slices.Values(vendorFolders))) {
		options.RuntimeDirs = append(options.RuntimeDirs, toSitePackages+folder)
	}
	// Text and numbers always marshal.
	data, _ := json.MarshalIndent(options, "", "  ")
	w.generate(name, append(data, '\n'))
}
