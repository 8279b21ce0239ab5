package npm

import (
	"cmp"
	"embed"
	"encoding/json"
	"fmt"

	"github.com/ggmlpack/ggmlpack/bundles"
	"github.com/ggmlpack/ggmlpack/matrix"
)

const (
	manifestFile = "package.json"
	licenseFile  = "LICENSE.txt"
	// manifestFormat is the version of the key "ggmlpack" in a manifest.
	manifestFormat = 1
)

//go:embed node/index.js node/types.d.ts node/binaries.js
var node embed.FS

// manifest is a package.json. It has no scripts, so installing runs nothing.
type manifest struct {
	Name        string      `json:"name"`
	Version     string      `json:"version"`
	Description string      `json:"description"`
	Author      string      `json:"author"`
	License     string      `json:"license"`
	Repository  *repository `json:"repository,omitempty"`
	Main        string      `json:"main,omitempty"`
	Types       string      `json:"types,omitempty"`
	system
	// PreferUnplugged keeps Yarn from leaving native files inside a zip file.
	PreferUnplugged      bool              `json:"preferUnplugged,omitempty"`
	OptionalDependencies map[string]string `json:"optionalDependencies,omitempty"`
	PeerDependencies     map[string]string `json:"peerDependencies,omitempty"`
	GGMLPack             struct {
		Format int `json:"format"`
		// Cores tell the main package's module where the libraries are.
		Cores []coreEntry `json:"cores,omitempty"`
	} `json:"ggmlpack"`
}

type repository struct {
	Type string `json:"type"`
	URL  string `json:"url"`
}

type coreEntry struct {
	system
	Core string `json:"core"`
	// Package holds libggml at the path Library. Backends names the packages that rest on it.
	Package  string   `json:"package"`
	Library  string   `json:"library"`
	Backends []string `json:"backends,omitempty"`
}

// newPackage starts a package for one platform, or with "" for all.
func (p *plan) newPackage(name string, platform matrix.Platform) *npmPackage {
	index := p.rel.Index
	pkg := &npmPackage{manifest: manifest{
		Name:    name,
		Version: p.version,
		Description: cmp.Or(
			p.Description,
			fmt.Sprintf("The native libraries of %s %s", index.Name, index.Version),
		),
		Author:               cmp.Or(p.Authors, index.Name),
		License:              "SEE LICENSE IN " + licenseFile,
		OptionalDependencies: map[string]string{},
	}}
	pkg.GGMLPack.Format = manifestFormat
	if p.Repository != "" {
		pkg.Repository = &repository{"git", p.Repository}
	}
	if platform != "" {
		pkg.Description = fmt.Sprintf("Files of %s for %s", p.Name, platform)
		pkg.system = systemOf(platform)
		pkg.PreferUnplugged = true
	}
	return pkg
}

// describeMain gives the main package its module, and the other packages to choose from.
func (pkg *npmPackage) describeMain(others []*npmPackage) {
	pkg.Main = "index.js"
	pkg.Types = "types.d.ts"
	pkg.generate(pkg.Main, bundles.RoleData, source("index.js"))
	pkg.generate(pkg.Types, bundles.RoleData, source("types.d.ts"))
	for _, other := range others {
		pkg.OptionalDependencies[other.Name] = other.Version
		pkg.parts = append(pkg.parts, other.parts...)
	}
}

// source returns one of the embedded files, which can always be read.
func source(name string) []byte {
	data, _ := node.ReadFile("node/" + name)
	return data
}

// marshal takes only text, numbers and lists of them, which always marshal.
func marshal(value any) []byte {
	data, _ := json.MarshalIndent(value, "", "  ")
	return append(data, '\n')
}
