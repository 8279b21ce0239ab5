// Package sbom describes a bundle in CycloneDX. The document depends on the index alone, so it is reproducible.
package sbom

import (
	"bytes"
	"crypto/sha256"
	"encoding/json"
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strings"

	cdx "github.com/CycloneDX/cyclonedx-go"
	"github.com/github/go-spdx/v2/spdxexp"

	"github.com/ggmlpack/ggmlpack/bundles"
)

const (
	// MediaType is the document's type in a registry.
	MediaType = "application/vnd.cyclonedx+json"
	// Extension ends its file name.
	Extension = ".cdx.json"
)

// For returns the bundle's document.
func For(index *bundles.Index, bundle bundles.Bundle) ([]byte, error) {
	const root = "bundle"
	ggml := source(index.GGML)
	components := []cdx.Component{ggml}
	dependencies := []cdx.Dependency{{Ref: root, Dependencies: &[]string{}}}
	project := projectOf(index)
	var tools []cdx.Component
	for _, part := range index.PartsOf(bundle) {
		component := describe(part)
		needs := []string{}
		if !part.Kind.IsVendors() {
			needs = append(needs, ggml.BOMRef)
		}
		if part.Kind == bundles.KindProject && project.Name != "" {
			components = addOnce(components, project)
			needs = append(needs, project.BOMRef)
		}
		components = append(components, component)
		for _, shipped := range part.Components {
			if part.Kind == bundles.KindProject && shipped.Name == project.Name {
				continue
			}
			outside := named(cdx.ComponentTypeLibrary, shipped)
			components = addOnce(components, outside)
			if !slices.Contains(needs, outside.BOMRef) {
				needs = append(needs, outside.BOMRef)
			}
		}
		for _, tool := range part.Toolchain {
			tools = addOnce(tools, named(cdx.ComponentTypeApplication, tool))
		}
		*dependencies[0].Dependencies = append(*dependencies[0].Dependencies, component.BOMRef)
		dependencies = append(dependencies, cdx.Dependency{Ref: component.BOMRef, Dependencies: &needs})
	}
	requires, err := json.Marshal(append([]bundles.Requirement{}, bundle.Requires...))
	if err != nil {
		return nil, err
	}
	facts := map[string]string{
		"platform": string(bundle.Platform),
		"backend":  string(bundle.Backend),
		"variant":  bundle.Variant,
		"abi":      bundle.ABI.Compiler,
		"requires": string(requires),
	}
	for name, value := range bundle.ABI.Defines {
		facts["define:"+name] = value
	}
	tools = append(tools, cdx.Component{Type: cdx.ComponentTypeApplication, Name: "ggmlpack"})
	bom := cdx.NewBOM()
	bom.Components = &components
	bom.Dependencies = &dependencies
	bom.Metadata = &cdx.Metadata{
		Tools: &cdx.ToolsChoice{Components: &tools},
		Component: &cdx.Component{
			BOMRef:     root,
			Type:       cdx.ComponentTypeLibrary,
			Name:       index.Name + " " + bundle.String(),
			Version:    index.Version,
			Properties: properties(facts),
		},
	}
	unnumbered, err := encode(bom)
	if err != nil {
		return nil, err
	}
	bom.SerialNumber = serial(unnumbered)
	return encode(bom)
}

func encode(bom *cdx.BOM) ([]byte, error) {
	var text bytes.Buffer
	err := cdx.NewBOMEncoder(&text, cdx.BOMFileFormatJSON).SetPretty(true).EncodeVersion(bom, cdx.SpecVersion1_6)
	return text.Bytes(), err
}

// serial derives a UUID from the content, where a random one would make every document new.
func serial(content []byte) string {
	id := sha256.Sum256(content)
	// These bits mark a UUID of version 8.
	id[6] = id[6]&0x0f | 0x80
	id[8] = id[8]&0x3f | 0x80
	return fmt.Sprintf("urn:uuid:%x-%x-%x-%x-%x", id[:4], id[4:6], id[6:8], id[8:10], id[10:16])
}

// projectOf describes the project. Its part lists it as a component too, with its licence and package URL.
func projectOf(index *bundles.Index) cdx.Component {
	described := bundles.Component{Name: index.Project.Name, Version: index.Project.Version}
	for _, part := range index.Parts {
		for _, c := range part.Components {
			if part.Kind == bundles.KindProject && c.Name == described.Name {
				described.License = c.License
				described.PURL = c.PURL
			}
		}
	}
	// A commit is exact, where many commits share a version.
	if commit := index.Project.Commit; commit != "" && strings.HasPrefix(described.PURL, "pkg:github/") {
		repository, _, _ := strings.Cut(described.PURL, "@")
		described.PURL = repository + "@" + commit
	}
	project := named(cdx.ComponentTypeLibrary, described)
	project.BOMRef = "project"
	if index.Project.Commit != "" {
		project.Pedigree = &cdx.Pedigree{Commits: &[]cdx.Commit{{UID: index.Project.Commit}}}
	}
	return project
}

// nvdProducts gives the vendor and product under which the NVD lists a package. Scanners match C and C++ code by those.
var nvdProducts = map[string]string{
	"pkg:github/ggml-org/llama.cpp":  "ggml:llama.cpp",
	"pkg:github/yhirose/cpp-httplib": "yhirose:cpp-httplib",
}

var plainVersion = regexp.MustCompile(`^[\w.-]+$`)

func cpeOf(c bundles.Component) string {
	name, _, _ := strings.Cut(c.PURL, "@")
	if nvdProducts[name] == "" || !plainVersion.MatchString(c.Version) {
		return ""
	}
	return "cpe:2.3:a:" + nvdProducts[name] + ":" + c.Version + ":*:*:*:*:*:*:*"
}

func source(ggml bundles.Source) cdx.Component {
	component := named(cdx.ComponentTypeLibrary, bundles.Component{Name: "ggml", Version: ggml.Version, License: "MIT"})
	component.Hashes = hashes(ggml.SHA256)
	component.PackageURL = strings.TrimSuffix("pkg:github/ggml-org/ggml@"+ggml.Commit, "@")
	return component
}

func describe(part bundles.Part) cdx.Component {
	facts := map[string]string{"kind": string(part.Kind), "archive": part.Archive.Name}
	for name, value := range part.Options {
		facts["option:"+name] = value
	}
	for _, tool := range part.Toolchain {
		facts["toolchain:"+tool.Name] = tool.Version
	}
	files := []cdx.Component{}
	for _, file := range part.Files {
		if file.Link == "" {
			files = append(files, cdx.Component{Type: cdx.ComponentTypeFile, Name: file.Path, Hashes: hashes(file.SHA256)})
		}
	}
	return cdx.Component{BOMRef: "part:" + part.ID, Type: cdx.ComponentTypeLibrary, Name: part.ID,
		Hashes: hashes(part.Archive.SHA256), Properties: properties(facts), Components: &files}
}

func named(kind cdx.ComponentType, c bundles.Component) cdx.Component {
	component := cdx.Component{
		BOMRef:     fmt.Sprintf("%s:%s@%s", kind, c.Name, c.Version),
		Type:       kind,
		Name:       c.Name,
		Version:    c.Version,
		PackageURL: c.PURL,
		CPE:        cpeOf(c),
	}
	if c.License != "" {
		component.Licenses = &cdx.Licenses{license(c.License)}
	}
	if c.Embedded {
		component.BOMRef += " embedded"
		component.Properties = properties(map[string]string{"linkage": "static"})
	}
	return component
}

// license gives terms in SPDX's notation where they are valid in it. Packages also state them in free text.
func license(terms string) cdx.LicenseChoice {
	if known, id := spdxexp.ActiveLicense(terms); known {
		return cdx.LicenseChoice{License: &cdx.License{ID: id}}
	}
	if valid, _ := spdxexp.ValidateLicenses([]string{terms}); valid {
		return cdx.LicenseChoice{Expression: terms}
	}
	return cdx.LicenseChoice{License: &cdx.License{Name: terms}}
}

func addOnce(list []cdx.Component, next cdx.Component) []cdx.Component {
	if slices.ContainsFunc(list, func(c cdx.Component) bool { return c.BOMRef == next.BOMRef }) {
		return list
	}
	return append(list, next)
}

func hashes(sha256 string) *[]cdx.Hash {
	if sha256 == "" {
		return nil
	}
	return &[]cdx.Hash{{Algorithm: cdx.HashAlgoSHA256, Value: sha256}}
}

func properties(facts map[string]string) *[]cdx.Property {
	var list []cdx.Property
	for _, name := range slices.Sorted(maps.Keys(facts)) {
		if facts[name] != "" {
			list = append(list, cdx.Property{Name: "ggmlpack:" + name, Value: facts[name]})
		}
	}
	return &list
}
