package nuget

import (
	"cmp"
	_ "embed"
	"encoding/xml"
	"fmt"
	"path"
	"slices"
	"strings"

	"github.com/ggmlpack/ggmlpack/bundles"
	"github.com/ggmlpack/ggmlpack/internal/release"
	"github.com/ggmlpack/ggmlpack/publish/internal/pkgfile"
)

var (
	//go:embed ggmlpack.targets
	sharedTargets []byte
	//go:embed Gather.cs
	gatherTask []byte
)

const (
	sharedTargetsName = "buildTransitive/shared/ggmlpack.targets"
	gatherTaskName    = "buildTransitive/shared/Gather.cs"
)

// document is one of a package's own small files.
type document struct {
	name string
	data []byte
}

func (w *writer) documents(p *pkg) []document {
	manifest := relationship{
		Type:   "http://schemas.microsoft.com/packaging/2010/07/manifest",
		Target: "/" + p.id + ".nuspec",
		ID:     "nuspec",
	}
	documents := []document{
		{p.id + ".nuspec", w.nuspec(p)},
		{"_rels/.rels", marshal(relationships{Link: manifest})},
		{"LICENSE.txt", w.license(p.group)},
		{"buildTransitive/" + p.id + ".targets", w.targets(p)},
	}
	if p.carriesTask() {
		documents = append(documents, document{sharedTargetsName, sharedTargets}, document{gatherTaskName, gatherTask})
		if p.group.library != "" {
			documents = append(documents, chooserDocuments(p.group.library)...)
		}
	}
	var names []string
	for _, d := range documents {
		names = append(names, d.name)
	}
	for _, piece := range p.pieces {
		names = append(names, percentEscape(piece.path()))
	}
	return append(documents, document{"[Content_Types].xml", contentTypes(names)})
}

// carriesTask reports whether the package has the build task, which every application must get from some package.
func (p *pkg) carriesTask() bool { return p.id == p.group.backend && p.group.hasTask }

// marshal takes only this package's own structures, all of which marshal.
func marshal(value any) []byte {
	data, err := xml.MarshalIndent(value, "", "  ")
	if err != nil {
		panic(err)
	}
	return append([]byte(xml.Header), data...)
}

type (
	nuspec struct {
		XMLName      xml.Name     `xml:"http://schemas.microsoft.com/packaging/2013/05/nuspec.xsd package"`
		ID           string       `xml:"metadata>id"`
		Version      string       `xml:"metadata>version"`
		Authors      string       `xml:"metadata>authors"`
		Description  string       `xml:"metadata>description"`
		License      license      `xml:"metadata>license"`
		LicenseURL   string       `xml:"metadata>licenseUrl"`
		Tags         string       `xml:"metadata>tags"`
		Repository   *repository  `xml:"metadata>repository"`
		Dependencies []dependency `xml:"metadata>dependencies>dependency"`
	}
	license struct {
		Type  string `xml:"type,attr"`
		Value string `xml:",chardata"`
	}
	repository struct {
		Type string `xml:"type,attr"`
		URL  string `xml:"url,attr"`
	}
	dependency struct {
		ID      string `xml:"id,attr"`
		Version string `xml:"version,attr"`
	}
	relationships struct {
		XMLName xml.Name     `xml:"http://schemas.openxmlformats.org/package/2006/relationships Relationships"`
		Link    relationship `xml:"Relationship"`
	}
	relationship struct {
		Type   string `xml:",attr"`
		Target string `xml:",attr"`
		ID     string `xml:"Id,attr"`
	}
	contentType struct {
		XMLName     xml.Name
		Extension   string `xml:",attr,omitempty"`
		PartName    string `xml:",attr,omitempty"`
		ContentType string `xml:",attr"`
	}
)

// licenseFileURL is what NuGet requires beside a licence file, for the sake of old clients.
const licenseFileURL = "https://aka.ms/deprecateLicenseUrl"

func (w *writer) description(p *pkg) string {
	description := fmt.Sprintf("%s: %s, for %s.",
		release.GGMLName(w.rel.Index.GGML.Version), p.group.summary, strings.Join(p.group.platforms(), ", "))
	description += pkgfile.HostNeeds(w.rel.Index, p.group.parts)
	if p.id != p.group.backend && p.group.backend != "" {
		description += " Reference " + p.group.backend + ", which brings this package with it."
	}
	return strings.TrimSpace(w.Description + "\n\n" + description)
}

func (w *writer) nuspec(p *pkg) []byte {
	spec := nuspec{
		ID:          p.id,
		Version:     w.version,
		Authors:     cmp.Or(w.Authors, w.rel.Index.Name),
		Description: w.description(p),
		License:     license{"file", "LICENSE.txt"},
		LicenseURL:  licenseFileURL,
		Tags:        "ggml native",
	}
	if w.Repository != "" {
		spec.Repository = &repository{"git", w.Repository}
	}
	for _, id := range p.needs {
		spec.Dependencies = append(spec.Dependencies, dependency{id, "[" + w.version + "]"})
	}
	if p.carriesTask() && w.Binding != "" {
		spec.Dependencies = append(spec.Dependencies, dependency{w.Binding, "[" + w.BindingVersion + "]"})
	}
	return marshal(spec)
}

func (w *writer) license(g *group) []byte {
	var files []bundles.File
	for _, file := range g.files {
		files = append(files, file.File.File)
	}
	return pkgfile.Licenses(g.id, w.rel.Index, g.parts, files)
}

func contentTypes(names []string) []byte {
	types := struct {
		XMLName xml.Name `xml:"http://schemas.openxmlformats.org/package/2006/content-types Types"`
		Types   []contentType
	}{}
	for _, name := range names {
		next := contentType{
			XMLName:     xml.Name{Local: "Default"},
			Extension:   strings.ToLower(strings.TrimPrefix(path.Ext(name), ".")),
			ContentType: "application/octet",
		}
		switch next.Extension {
		case "":
			next.XMLName.Local = "Override"
			next.PartName = "/" + name
		case "rels":
			next.ContentType = "application/vnd.openxmlformats-package.relationships+xml"
		}
		if !slices.Contains(types.Types, next) {
			types.Types = append(types.Types, next)
		}
	}
	return marshal(types)
}
