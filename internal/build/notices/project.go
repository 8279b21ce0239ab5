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
	vendored := vendoredSet{}
	var text []byte
	seen := map[licenses.Notice]bool{}
	for _, name := range read {
		code, err := tree.ReadFile(name)
		if err != nil {
			return err
		}
		found := licenses.InSource(code)
		for _, notice := range found {
			if !seen[notice] {
				text = fmt.Appendf(text, "\n== %s\n\n%s\n", name, notice.Text)
			}
			seen[notice] = true
		}
		vendored.add(vendoredAs(name, s.Texts), name, code, found)
	}
	if text != nil {
		s.Texts[sourceNotices] = append(
			[]byte("These notices stand in the files that were compiled into the project's libraries and programs.\n"),
			text...,
		)
	}
	for _, key := range slices.Sorted(maps.Keys(vendored)) {
		if library := vendored[key]; library != nil {
			s.addComponent(bundles.Component{
				Name:    library.name,
				Version: library.version,
				License: cmp.Or(library.license, s.licenseIn(func(dir string) bool { return path.Base(dir) == key })),
				PURL:    library.purl(library.name, library.version),
			})
		}
	}
	return s.addProjectItself(tree)
}

// addProjectItself lists the project under the name in its CMake file, by which scanners know it.
func (s *Set) addProjectItself(tree *source.Tree) error {
	project, err := tree.Project()
	if err != nil || project.Name == "" {
		return err
	}
	s.addComponent(bundles.Component{
		Name:    project.Name,
		Version: project.Version,
		License: s.licenseIn(func(dir string) bool { return dir == "." }),
		PURL:    knownProjects[project.Name].purl(project.Name, project.Version),
	})
	return nil
}

// vendoredAs names the library that a file belongs to, after what lies directly in the vendor folder, or returns "".
// A folder within that is a library of its own if it has a licence among the texts, or is named like its file.
func vendoredAs(name string, texts map[string][]byte) string {
	steps := strings.Split(name, "/")
	for i, folder := range steps[:len(steps)-1] {
		if !slices.Contains(vendorFolders, strings.ToLower(folder)) {
			continue
		}
		isLicensed := func(depth int) bool {
			dir := path.Join(steps[:depth+1]...)
			return slices.ContainsFunc(
				slices.Collect(maps.Keys(texts)),
				func(text string) bool { return path.Dir(text) == dir },
			)
		}
		if i+3 < len(steps) && (isLicensed(i+2) || !isLicensed(i+1) && strings.HasPrefix(steps[i+3], steps[i+2]+".")) {
			return steps[i+2]
		}
		return strings.TrimSuffix(steps[i+1], path.Ext(name))
	}
	return ""
}

// licenseIn names the first licence that is known among the texts in some folders.
func (s *Set) licenseIn(isWanted func(dir string) bool) string {
	for _, name := range slices.Sorted(maps.Keys(s.Texts)) {
		if id := licenses.OfText(s.Texts[name]); id != "" && isWanted(path.Dir(name)) && name != sourceNotices {
			return id
		}
	}
	return ""
}

const sourceNotices = "SOURCE-NOTICES"
