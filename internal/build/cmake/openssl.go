package cmake

import (
	"cmp"
	"fmt"
	"os"
	"path"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"github.com/ggmlpack/ggmlpack/bundles"
	"github.com/ggmlpack/ggmlpack/internal/base/fsutil"
	"github.com/ggmlpack/ggmlpack/internal/toolchains"
)

// UseOpenSSL makes the project's find_package(OpenSSL) find the shared libraries of a locked set.
func (t *Tree) UseOpenSSL(set toolchains.Set) {
	t.SDK = &toolchains.SDK{Sets: []toolchains.Set{set}}
	top := filepath.ToSlash(set.Prefix())
	suffix := ".so"
	system := ""
	if t.Platform.OS() == "windows" {
		// Code that reads Windows' certificates names this library in a pragma, which gcc ignores.
		top = top + "/Library"
		suffix = ".lib"
		system = " crypt32"
	}
	config := fmt.Sprintf(openSSLPackage, cmakeText(top+"/include"), cmakeText(top+"/lib/libssl"+suffix),
		cmakeText(top+"/lib/libcrypto"+suffix)+system)
	t.Module.CMake += fmt.Sprintf(redirectOpenSSL, cmakeText(config), set.Components()[0].Version)
}

// emptyOpenSSL lets ggml's own trees get past a project that requires OpenSSL. They compile nothing that uses it.
func (t *Tree) emptyOpenSSL() string {
	if !t.config.Project.OpenSSL || t.IsProject || !t.Compiler.Locked() {
		return ""
	}
	return fmt.Sprintf(redirectOpenSSL, cmakeText(fmt.Sprintf(openSSLPackage, `"${CMAKE_BINARY_DIR}"`, "", "")), "3.99.0")
}

const redirectOpenSSL = `file(WRITE "${CMAKE_FIND_PACKAGE_REDIRECTS_DIR}/OpenSSLConfig.cmake" %s)
include(CMakePackageConfigHelpers)
write_basic_package_version_file("${CMAKE_FIND_PACKAGE_REDIRECTS_DIR}/OpenSSLConfigVersion.cmake" VERSION %s COMPATIBILITY AnyNewerVersion)
`

const openSSLPackage = `set(OPENSSL_FOUND TRUE)
set(OPENSSL_VERSION ${OpenSSL_VERSION})
set(OPENSSL_INCLUDE_DIR %s)
set(OPENSSL_LIBRARIES OpenSSL::SSL OpenSSL::Crypto)
if(NOT TARGET OpenSSL::SSL)
  add_library(OpenSSL::Crypto INTERFACE IMPORTED GLOBAL)
  add_library(OpenSSL::SSL INTERFACE IMPORTED GLOBAL)
  target_include_directories(OpenSSL::Crypto INTERFACE "${OPENSSL_INCLUDE_DIR}")
  target_link_libraries(OpenSSL::SSL INTERFACE %s OpenSSL::Crypto)
  target_link_libraries(OpenSSL::Crypto INTERFACE %s)
endif()
`

var openSSLFile = regexp.MustCompile(`^(lib(ssl|crypto)[.-].*|vcruntime140\.dll)$`)

// addOpenSSL copies into dir the libraries of the locked OpenSSL that the output imports, each before its importers.
func (t *Tree) addOpenSSL(dir string, out *Output) error {
	if len(t.SDK.Sets) == 0 {
		return nil
	}
	var added []File
	var visit func(importer File, forPrograms bool) error
	visit = func(importer File, forPrograms bool) error {
		imports, err := ImportsOf(filepath.Join(dir, importer.Path))
		for _, name := range imports {
			library := File{strings.ToLower(name), bundles.RoleLibrary}
			if err != nil || !openSSLFile.MatchString(library.Path) || slices.Contains(added, library) {
				continue
			}
			if err = t.copyFromSet(dir, library.Path, out); err == nil {
				err = visit(library, forPrograms)
			}
			added = append(added, library)
			if forPrograms {
				out.ForPrograms = append(out.ForPrograms, library.Path)
			}
		}
		return err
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
func (t *Tree) copyFromSet(dir, name string, out *Output) error {
	set := t.SDK.Sets[0]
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
		err = cmp.Or(err, fsutil.WriteFile(filepath.Join(dir, name), withSystemPrefix(library)))
		if component := (bundles.Component{Name: p.Name, Version: p.Version, License: record.License, PURL: set.PURL(p)}); !slices.Contains(
			out.Components,
			component,
		) {
			out.Components = append(out.Components, component)
			for _, text := range record.Licenses {
				license := File{
					path.Join("licenses/project", p.Name, strings.TrimPrefix(text, "info/licenses/")),
					bundles.RoleLicense,
				}
				out.Files = append(out.Files, license)
				err = cmp.Or(err,
					fsutil.Copy(filepath.Join(dir, entryName(license.Path)), filepath.Join(record.Pristine, text)))
			}
		}
		return err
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
