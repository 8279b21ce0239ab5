package nuget

import (
	"encoding/xml"
	"slices"
	"strings"

	"github.com/ggmlpack/ggmlpack/bundles"
)

// project is a package's own targets file. It only lists files; Gather.cs reads the lists.
type project struct {
	XMLName xml.Name        `xml:"Project"`
	Imports []projectImport `xml:"Import"`
	Product *productItem    `xml:"ItemGroup>GgmlpackProduct"`
	Backend *backendItem    `xml:"ItemGroup>GgmlpackBackend"`
	Files   []fileItem      `xml:"ItemGroup>GgmlpackFile"`
}

type projectImport struct {
	Project   string `xml:",attr"`
	Condition string `xml:",attr"`
}

// productItem stands for all packages of one prefix. An application may reference several products.
type productItem struct {
	Include string `xml:",attr"`
	// Home is the folder in which its binding looks.
	Home string `xml:",attr,omitempty"`
	// Private is set if its ggml has names of its own, and so can share a process with another.
	Private bool `xml:",attr,omitempty"`
	// Class is the path of the chooser's C# class.
	Class string `xml:",attr,omitempty"`
}

type backendItem struct {
	Include   string `xml:",attr"`
	Platforms string `xml:",attr"`
}

type fileItem struct {
	Include string `xml:",attr"`
	// Product is left out where the files go to the usual folder, whatever else is referenced.
	Product  string `xml:",attr,omitempty"`
	Platform string `xml:",attr"`
	Path     string `xml:",attr"`
	Sha256   string `xml:",attr"`
	Vendor   bool   `xml:",attr,omitempty"`
	Owner    string `xml:",attr,omitempty"`
	Piece    int    `xml:",attr,omitempty"`
	Folder   string `xml:",attr,omitempty"`
	Rivals   string `xml:",attr,omitempty"`
	Core     string `xml:",attr,omitempty"`
	Backend  bool   `xml:",attr,omitempty"`
	// Visible keeps the item out of an IDE's tree.
	Visible bool `xml:",attr"`
}

func (w *writer) targets(p *pkg) []byte {
	const here = "$(MSBuildThisFileDirectory)"
	isPrivate := hasPrivateNames(w.rel.Index)
	var listed project
	if p.carriesTask() {
		listed.Imports = []projectImport{{here + "shared/ggmlpack.targets", "'$(GgmlpackTargetsImported)' == ''"}}
		listed.Product = &productItem{Include: w.prefix, Home: msbuildEscape(w.Folder), Private: isPrivate}
		if p.group.library != "" {
			listed.Product.Class = here + "shared/Chooser.cs"
			listed.Imports = append(listed.Imports,
				projectImport{here + "shared/chooser.targets", "'$(GgmlpackChooserImported)' == ''"})
		}
	}
	if p.id == p.group.backend {
		listed.Backend = &backendItem{p.id, msbuildEscape(strings.Join(p.group.platforms(), " "))}
	}
	for _, piece := range p.pieces {
		file := piece.file
		for _, name := range append([]string{file.Path}, file.aliases...) {
			item := fileItem{
				Include:  here + "../" + msbuildEscape(piece.path()),
				Platform: msbuildEscape(string(file.platform)),
				Path:     msbuildEscape(name),
				Sha256:   file.SHA256,
				Vendor:   p.group.runtime,
				Core:     file.core,
				Backend:  file.backend,
			}
			if isPrivate || w.Folder != "" {
				item.Product = w.prefix
			}
			if piece.number > 0 {
				item.Owner = p.group.id
				item.Piece = piece.number
			}
			if len(file.collisions) > 0 {
				item.Folder = msbuildEscape(file.folder)
				item.Rivals = strings.Join(file.collisions, " ")
			}
			listed.Files = append(listed.Files, item)
		}
	}
	return marshal(listed)
}

// hasPrivateNames is true of a release that was built with a library prefix, which its ABI records as in "acme-".
func hasPrivateNames(index *bundles.Index) bool {
	return slices.ContainsFunc(index.Bundles, func(b bundles.Bundle) bool { return strings.HasSuffix(b.ABI.Naming, "-") })
}
