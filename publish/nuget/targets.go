package nuget

import (
	"encoding/xml"
	"strings"
)

// project is a package's own targets file. It only lists files; Gather.cs reads the lists.
type project struct {
	XMLName xml.Name        `xml:"Project"`
	Imports []projectImport `xml:"Import"`
	Backend *backendItem    `xml:"ItemGroup>GgmlpackBackend"`
	Files   []fileItem      `xml:"ItemGroup>GgmlpackFile"`
}

type projectImport struct {
	Project   string `xml:",attr"`
	Condition string `xml:",attr"`
}

type backendItem struct {
	Include   string `xml:",attr"`
	Platforms string `xml:",attr"`
}

type fileItem struct {
	Include  string `xml:",attr"`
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

func targets(p *pkg) []byte {
	const here = "$(MSBuildThisFileDirectory)"
	var listed project
	if p.carriesTask() {
		listed.Imports = []projectImport{{here + "shared/ggmlpack.targets", "'$(GgmlpackTargetsImported)' == ''"}}
		if p.group.library != "" {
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
