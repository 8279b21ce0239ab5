// Package notices gathers the copyright notices and licence texts of the code that is compiled into a part.
// Every text comes from the source tree or from the tools' own packages.
package notices

import (
	"maps"
	"os"
	"path"
	"slices"

	"github.com/ggmlpack/ggmlpack/bundles"
	"github.com/ggmlpack/ggmlpack/internal/inspect/licenses"
	"github.com/ggmlpack/ggmlpack/internal/release"
)

// Set is what one part must carry.
type Set struct {
	// Folder is where the texts go in a bundle.
	Folder string `json:"folder"`
	// Texts maps a path under Folder to its content.
	Texts      map[string][]byte   `json:"texts"`
	Components []bundles.Component `json:"components"`
	// Lacking names the standard licences whose text was not found.
	Lacking []string `json:"lacking"`
}

// New returns an empty set whose texts go into a folder of the bundle.
func New(folder string) *Set { return &Set{Folder: folder, Texts: map[string][]byte{}} }

// Inputs returns the texts as files of a part.
func (s *Set) Inputs() []release.Input {
	var inputs []release.Input
	for _, name := range slices.Sorted(maps.Keys(s.Texts)) {
		inputs = append(inputs,
			release.Input{Path: path.Join(s.Folder, name), Role: bundles.RoleLicense, Data: s.Texts[name]})
	}
	return inputs
}

// AddTerms adds the full text of each standard licence that a component only names, from the first group of files that
// has it.
// shipped are the part's other components.
func (s *Set) AddTerms(shipped []bundles.Component, files ...[]string) {
	for _, component := range slices.Concat(shipped, s.Components) {
		for _, terms := range licenses.TermsOf(component.License) {
			if slices.ContainsFunc(slices.Collect(maps.Values(s.Texts)), terms.In) || slices.Contains(s.Lacking, terms.ID) {
				continue
			}
			if text := terms.Find(files...); text != nil {
				s.Texts[terms.ID+".txt"] = text
			} else {
				s.Lacking = append(s.Lacking, terms.ID)
			}
		}
	}
}

func (s *Set) addComponent(component bundles.Component) {
	component.Embedded = true
	if !slices.Contains(s.Components, component) {
		s.Components = append(s.Components, component)
	}
}

func (s *Set) addFile(name, file string) (err error) {
	s.Texts[name], err = os.ReadFile(file)
	return err
}
