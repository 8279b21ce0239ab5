package importer

import (
	"bufio"
	"bytes"
	"cmp"
	"encoding/json"
	"encoding/xml"
	"io/fs"
	"net/textproto"
	"os"
	"path/filepath"
	"regexp"
	"strings"

	"github.com/ggmlpack/ggmlpack/bundles"
	"github.com/ggmlpack/ggmlpack/internal/base"
	"github.com/ggmlpack/ggmlpack/internal/base/limits"
	"github.com/ggmlpack/ggmlpack/internal/inspect/licenses"
	"github.com/ggmlpack/ggmlpack/internal/toolchains"
)

// origin is the package that the libraries were published in. The zero value means none.
type origin struct {
	bundles.Component
	// licenses are the files and folders in which the package keeps its licence texts.
	licenses []string
}

// originOf reads the metadata of the wheel, or the npm, conda or NuGet package, that holds a library.
func originOf(in input, library string) origin {
	if found, ok := wheelOrigin(library); ok {
		return found
	}
	for _, dir := range []string{in.root, filepath.Join(in.root, "package")} {
		if found, ok := jsonOrigin("npm", filepath.Join(dir, "package.json")); ok {
			return found
		}
	}
	if found, ok := jsonOrigin("conda", filepath.Join(in.root, "info", "index.json")); ok {
		found.licenses = []string{filepath.Join(in.root, "info", "licenses")}
		return found
	}
	for _, name := range glob(in.root, "*.nuspec") {
		var spec struct {
			ID      string `xml:"metadata>id"`
			Version string `xml:"metadata>version"`
			License string `xml:"metadata>license"`
		}
		if xml.Unmarshal(readMetadata(name), &spec) == nil && spec.ID != "" {
			return newOrigin("nuget", spec.ID, spec.Version, spec.License)
		}
	}
	return origin{}
}

func newOrigin(kind, name, version, license string) origin {
	return origin{Component: bundles.Component{
		Name:     name,
		Version:  version,
		License:  licenses.SPDX(license),
		PURL:     toolchains.PURL(kind, name, version),
		Embedded: true,
	}}
}

// wheelOrigin looks in the folders above a library, where an unpacked or installed wheel has its metadata.
func wheelOrigin(library string) (origin, bool) {
	for dir := filepath.Dir(library); dir != filepath.Dir(dir); dir = filepath.Dir(dir) {
		inside, _ := filepath.Rel(dir, library)
		for _, info := range glob(dir, "*.dist-info") {
			// In site-packages, only the list of files tells whose a file is.
			record := readMetadata(filepath.Join(info, "RECORD"))
			if record != nil && !bytes.Contains(record, []byte(filepath.ToSlash(inside)+",")) {
				continue
			}
			metadata := bytes.NewReader(append(readMetadata(filepath.Join(info, "METADATA")), "\n\n"...))
			// What was read before a malformed line still holds.
			fields, _ := textproto.NewReader(bufio.NewReader(metadata)).ReadMIMEHeader()
			if fields.Get("Name") == "" {
				continue
			}
			license := cmp.Or(fields.Get("License-Expression"), fields.Get("License"))
			found := newOrigin("pypi", fields.Get("Name"), fields.Get("Version"), license)
			found.licenses = []string{info}
			return found, true
		}
	}
	return origin{}, false
}

func jsonOrigin(kind, name string) (origin, bool) {
	var manifest struct{ Name, Version, License string }
	// A licence in the form of an object, as old npm packages have, leaves the other fields as they are.
	_ = json.Unmarshal(readMetadata(name), &manifest)
	return newOrigin(kind, manifest.Name, manifest.Version, manifest.License), manifest.Name != ""
}

func readMetadata(name string) []byte {
	data, err := limits.Index.ReadFile(name)
	if err != nil {
		return nil
	}
	return base.Text(data)
}

func glob(dir, pattern string) []string {
	names, _ := fs.Glob(os.DirFS(dir), pattern)
	for i, name := range names {
		names[i] = filepath.Join(dir, name)
	}
	return names
}

// pythonSuffix matches the pre-release of a Python version, which the other formats want after a hyphen.
var pythonSuffix = regexp.MustCompile(`^([\d.]*\d)\.?(a|b|rc|dev)(\d+)$`)

// releaseVersion returns the package's version as every publishing format takes it: 2.7.0b1 is 2.7.0-b.1.
func (o origin) releaseVersion() string {
	version, _, _ := strings.Cut(o.Version, "+")
	return strings.Replace(pythonSuffix.ReplaceAllString(version, "$1-$2.$3"), ".post", "-", 1)
}

// components lists the package for a part that holds its files.
func (o origin) components() []bundles.Component {
	if o.Name == "" {
		return nil
	}
	return []bundles.Component{o.Component}
}
