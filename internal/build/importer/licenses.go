package importer

import (
	"fmt"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"github.com/ggmlpack/ggmlpack/bundles"
	"github.com/ggmlpack/ggmlpack/internal/inspect/licenses"
	"github.com/ggmlpack/ggmlpack/internal/release"
)

// licenseFiles returns the input's licence texts, placed under licenses/OWNER.
func licenseFiles(in input, from origin, library, owner string) []release.Input {
	var inputs []release.Input
	add := func(name, source string) {
		name = path.Join("licenses", owner, filepath.ToSlash(name))
		if !slices.ContainsFunc(inputs, func(other release.Input) bool { return strings.EqualFold(other.Path, name) }) {
			inputs = append(inputs, release.Input{Path: name, Role: bundles.RoleLicense, Source: source})
		}
	}
	for _, dir := range licenseFolders(in, library) {
		entries, _ := os.ReadDir(dir)
		for _, entry := range entries {
			if entry.Type().IsRegular() && licenses.Named(entry.Name()) {
				add(entry.Name(), filepath.Join(dir, entry.Name()))
			}
		}
		if len(inputs) > 0 {
			break
		}
	}
	for _, dir := range from.licenses {
		_ = filepath.WalkDir(dir, func(source string, entry fs.DirEntry, err error) error {
			name, _ := filepath.Rel(dir, source)
			if err == nil && entry.Type().IsRegular() && licenses.Named(filepath.Join(filepath.Base(dir), name)) {
				add(strings.TrimPrefix(filepath.ToSlash(name), "licenses/"), source)
			}
			return nil
		})
	}
	return inputs
}

// licenseFolders returns where a build's licence texts may lie, best first: where our own bundles keep them, from the
// top of the input down to the library, and where Linux distributions and CMake install them.
func licenseFolders(in input, library string) []string {
	var down []string
	for dir := filepath.Dir(library); len(dir) >= len(in.root) && dir != filepath.Dir(dir); dir = filepath.Dir(dir) {
		down = slices.Insert(down, 0, dir)
	}
	return slices.Concat(
		[]string{filepath.Join(in.dir, "licenses", "ggml")},
		down,
		glob(in.root, "usr/share/*/*ggml*"),
		glob(in.root, "usr/share/doc/*"),
		glob(in.root, "share/*/*"),
		glob(in.root, "[lL][iI][cC][eE][nN][cCsS][eE][sS]"),
	)
}

// statedLicense stands in for the texts of a package that only names its licence.
func statedLicense(from origin, owner string) []release.Input {
	if from.License == "" {
		return nil
	}
	dir := path.Join("licenses", owner)
	notice := fmt.Sprintf("These files are from %s %s, which states its licence as %s and holds no text of it.\n",
		from.Name, from.Version, from.License)
	inputs := []release.Input{{Path: dir + "/NOTICE", Role: bundles.RoleLicense, Data: []byte(notice)}}
	for _, terms := range licenses.TermsOf(from.License) {
		if text := terms.Find(licenses.OnMachine(nil)); text != nil {
			inputs = append(inputs, release.Input{Path: dir + "/" + terms.ID + ".txt", Role: bundles.RoleLicense, Data: text})
		}
	}
	return inputs
}

// licenses returns the texts that go with ggml's core, and warns if the input has none.
func (im *importing) licenses() []release.Input {
	const owner = "ggml"
	if found := licenseFiles(im.input, im.origin, im.folder.Libraries()[0].Path, owner); len(found) > 0 {
		return found
	}
	if im.origin.License != "" {
		im.Say("warning: %s states the licence %s but has no text, so the release says that; "+
			"add ggml's own LICENSE before you publish it", im.input.name, im.origin.License)
		return statedLicense(im.origin, owner)
	}
	im.Say(
		"warning: %s holds no licence text; put ggml's LICENSE there, as its terms ask for it to go with the libraries",
		im.input.name,
	)
	return nil
}
