package toolchains

import (
	"net/url"
	"path/filepath"
	"slices"
	"strings"

	"github.com/ggmlpack/ggmlpack/bundles"
)

// LicenseFiles lists the licence texts of all the packages of an installed set.
func (s Set) LicenseFiles() []string {
	var files []string
	for _, p := range s.Packages() {
		record, _ := s.Record(p)
		for _, name := range record.Licenses {
			files = append(files, filepath.Join(record.Pristine, name))
		}
	}
	return files
}

// PURL returns the package URL of one of the set's packages.
func (s Set) PURL(p Package) string {
	if slices.Contains(s.Wheels, p) {
		return PURL("pypi", p.Name, p.Version)
	}
	if slices.Contains(s.Debian, p) {
		return PURL("deb/debian", p.Name, p.Version)
	}
	return PURL("conda", p.Name, p.Version)
}

// WithPURLs returns the components, with a package URL on each that is one of the compiler's locked packages.
func (c *Compiler) WithPURLs(components []bundles.Component) []bundles.Component {
	components = slices.Clone(components)
	for _, set := range slices.Concat(c.Sets, c.ExtraSets) {
		for _, p := range set.Packages() {
			same := func(c bundles.Component) bool { return c.Name == p.Name && c.Version == p.Version }
			if i := slices.IndexFunc(components, same); i >= 0 {
				components[i].PURL = set.PURL(p)
			}
		}
	}
	return components
}

// PURL returns a package URL of the given type: conda, pypi or deb/debian.
func PURL(kind, name, version string) string {
	if kind == "pypi" {
		name = strings.ReplaceAll(strings.ToLower(name), "_", "-")
	}
	return "pkg:" + kind + "/" + url.QueryEscape(name) + "@" + url.QueryEscape(version)
}
