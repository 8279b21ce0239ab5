package harvest

import (
	"fmt"
	"os"
	"path"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"github.com/ggmlpack/ggmlpack/bundles"
	"github.com/ggmlpack/ggmlpack/internal/base/fsutil"
)

var openSSLFile = regexp.MustCompile(`^(lib(ssl|crypto)[.-].*|vcruntime140\.dll)$`)

// addOpenSSL copies into dir the libraries of the locked OpenSSL that the output imports, each before its importers.
func (t Tree) addOpenSSL(dir string, out *Output) error {
	if len(t.Spec.SDK.Sets) == 0 {
		return nil
	}
	var added []File
	var visit func(importer File, forPrograms bool) error
	visit = func(importer File, forPrograms bool) error {
		imports, err := ImportsOf(filepath.Join(dir, importer.Path))
		if err != nil {
			return err
		}
		for _, name := range imports {
			library := File{strings.ToLower(name), bundles.RoleLibrary}
			if !openSSLFile.MatchString(library.Path) || slices.Contains(added, library) {
				continue
			}
			if err := t.copyFromSet(dir, library.Path, out); err != nil {
				return err
			}
			if err := visit(library, forPrograms); err != nil {
				return err
			}
			added = append(added, library)
			if forPrograms {
				out.ForPrograms = append(out.ForPrograms, library.Path)
			}
		}
		return nil
	}
	for _, file := range out.Files {
		if file.Role == bundles.RoleLibrary || file.Role == bundles.RoleProgram {
			if err := visit(file, slices.Contains(out.ForPrograms, file.Path)); err != nil {
				return err
			}
		}
	}
	out.Files = append(added, out.Files...)
	return nil
}

// copyFromSet copies a library out of its package, and adds that package's licences to the output.
func (t Tree) copyFromSet(dir, name string, out *Output) error {
	set := t.Spec.SDK.Sets[0]
	for _, p := range set.Conda {
		record, err := set.Record(p)
		if err != nil {
			return err
		}
		i := slices.IndexFunc(record.Files, func(file string) bool { return path.Base(file) == name })
		if i < 0 {
			continue
		}
		library, err := os.ReadFile(filepath.Join(record.Pristine, record.Files[i]))
		if err != nil {
			return err
		}
		if err := fsutil.WriteFile(filepath.Join(dir, name), withSystemPrefix(library)); err != nil {
			return err
		}
		component := bundles.Component{Name: p.Name, Version: p.Version, License: record.License, PURL: set.PURL(p)}
		if slices.Contains(out.Components, component) {
			return nil
		}
		out.Components = append(out.Components, component)
		for _, text := range record.Licenses {
			license := path.Join("licenses/project", p.Name, strings.TrimPrefix(text, "info/licenses/"))
			out.Files = append(out.Files, File{license, bundles.RoleLicense})
			if err := fsutil.Copy(filepath.Join(dir, entryName(license)), filepath.Join(record.Pristine, text)); err != nil {
				return err
			}
		}
		return nil
	}
	return fmt.Errorf("the locked set %s lacks %s; renew it with `ggmlpack lock %[1]s`", set.Name, name)
}

// condaPrefix matches the rest of a C string from the long path under which conda-forge builds a package for Linux.
var condaPrefix = regexp.MustCompile(`/home/conda/[\w./-]*placehold[a-z_]*([ -~]*)`)

// withSystemPrefix fills in that path as a conda client does, but with /etc, so that the host's /etc/ssl is trusted.
func withSystemPrefix(library []byte) []byte {
	for _, at := range condaPrefix.FindAllSubmatchIndex(library, -1) {
		moved := "/etc" + string(library[at[2]:at[3]])
		clear(library[at[0]:at[1]])
		copy(library[at[0]:], moved)
	}
	return library
}
