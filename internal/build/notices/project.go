package notices

import (
	"cmp"
	"fmt"
	"maps"
	"path"
	"slices"
	"strings"

	"github.com/ggmlpack/ggmlpack/bundles"
	"github.com/ggmlpack/ggmlpack/internal/inspect/licenses"
	"github.com/ggmlpack/ggmlpack/internal/source"
)

// vendorFolders are where projects keep other people's code.
var vendorFolders = []string{
	"vendor",
	"thirdparty",
	"third_party",
	"third-party",
	"3rdparty",
	"external",
	"extern",
	"deps",
}

// AddProject adds the project's own licences, and those of the code that it vendors.
// read lists what its build compiled.
func (s *Set) AddProject(tree *source.Tree, read []string) error {
	folders := map[string]bool{".": true}
	for _, name := range read {
		for dir := path.Dir(name); !folders[dir]; dir = path.Dir(dir) {
			folders[dir] = true
		}
	}
	for _, name := range tree.Files() {
		if dir := path.Dir(name); folders[dir] && licenses.Named(path.Base(name)) || strings.EqualFold(dir, "licenses") {
			text, err := tree.ReadFile(name)
			if err != nil {
				return err
			}
			s.Texts[name] = text
		}
	}
	vendored := map[string]string{}
	var text []byte
	seen := map[licenses.Notice]bool{}
	for _, name := range read {
		code, err := tree.ReadFile(name)
		if err != nil {
			return err
		}
		library := vendoredAs(name)
		for _, notice := range licenses.InSource(code) {
			if !seen[notice] {
				text = fmt.Appendf(text, "\n== %s\n\n%s\n", name, notice.Text)
			}
			seen[notice] = true
			vendored[library] = cmp.Or(vendored[library], notice.License)
		}
		vendored[library] += ""
	}
	if text != nil {
		s.Texts["SOURCE-NOTICES"] = append(
			[]byte("These notices stand in the files that were compiled into the project's libraries and programs.\n"),
			text...,
		)
	}
	delete(vendored, "")
	for _, library := range slices.Sorted(maps.Keys(vendored)) {
		s.addComponent(bundles.Component{Name: library, License: cmp.Or(vendored[library], s.licenseOf(library))})
	}
	return nil
}

// vendoredAs names the library that a file belongs to, after what lies directly in the vendor folder.
func vendoredAs(name string) string {
	steps := strings.Split(name, "/")
	for i, folder := range steps[:len(steps)-1] {
		if slices.Contains(vendorFolders, strings.ToLower(folder)) {
			return strings.TrimSuffix(steps[i+1], path.Ext(name))
		}
	}
	return ""
}

// licenseOf reads the licence file at the top of a vendored library.
func (s *Set) licenseOf(library string) string {
	for _, name := range slices.Sorted(maps.Keys(s.Texts)) {
		if path.Base(path.Dir(name)) == library {
			for _, notice := range licenses.InSource(slices.Concat([]byte("/*"), s.Texts[name], []byte("*/"))) {
				return notice.License
			}
		}
	}
	return ""
}
