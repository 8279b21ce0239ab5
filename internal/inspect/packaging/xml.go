package packaging

import (
	"bytes"
	"encoding/xml"
	"io"
	"path"
	"slices"
	"strings"

	"github.com/ggmlpack/ggmlpack/internal/base"
	"github.com/ggmlpack/ggmlpack/internal/inspect/inventory"
)

// readNuGet reads the manifest at the top of a nupkg.
func readNuGet(_ *inventory.Tree, file *inventory.File) *Package {
	type dependency struct {
		ID string `xml:"id,attr"`
	}
	var manifest struct {
		ID      string       `xml:"metadata>id"`
		Plain   []dependency `xml:"metadata>dependencies>dependency"`
		Grouped []dependency `xml:"metadata>dependencies>group>dependency"`
	}
	if path.Ext(file.Path) != ".nuspec" || !parseXML(file, &manifest) {
		return nil
	}
	p := &Package{Root: file.Folder(), Name: manifest.ID}
	for _, d := range slices.Concat(manifest.Plain, manifest.Grouped) {
		p.Depends = append(p.Depends, d.ID)
	}
	return p
}

// addMavenDependencies reads the pom.xml files that Maven leaves in a jar.
func (p *Package) addMavenDependencies(tree *inventory.Tree) {
	for _, folder := range p.matching(tree, "META-INF/maven/*/*") {
		var pom struct {
			Dependencies []struct {
				Group    string `xml:"groupId"`
				Artifact string `xml:"artifactId"`
				Scope    string `xml:"scope"`
			} `xml:"dependencies>dependency"`
		}
		if file := tree.At(path.Join(folder, "pom.xml")); file == nil || !parseXML(file, &pom) {
			continue
		}
		group := path.Base(path.Dir(folder))
		p.Name = group + ":" + path.Base(folder)
		for _, d := range pom.Dependencies {
			if d.Scope != "test" {
				p.Depends = append(p.Depends, strings.Replace(d.Group, "${project.groupId}", group, 1)+":"+d.Artifact)
			}
		}
	}
}

func parseXML(file *inventory.File, into any) bool {
	decoder := xml.NewDecoder(bytes.NewReader(base.Text([]byte(file.Text))))
	// The names that are read are ASCII, whichever encoding the file declares.
	decoder.CharsetReader = func(_ string, text io.Reader) (io.Reader, error) { return text, nil }
	return decoder.Decode(into) == nil
}
