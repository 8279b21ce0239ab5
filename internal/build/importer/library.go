package importer

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"github.com/ggmlpack/ggmlpack/internal/backends"
	"github.com/ggmlpack/ggmlpack/internal/backends/vendors"
	"github.com/ggmlpack/ggmlpack/internal/base/fsutil"
	"github.com/ggmlpack/ggmlpack/internal/inspect/binfile"
	"github.com/ggmlpack/ggmlpack/internal/inspect/inventory"
	"github.com/ggmlpack/ggmlpack/internal/inspect/needs"
	"github.com/ggmlpack/ggmlpack/internal/inspect/resolve"
	"github.com/ggmlpack/ggmlpack/matrix"
)

// library is one library of the input.
type library struct {
	// Stem is its name without "lib", version and ending, such as "ggml-cpu-haswell".
	Stem string
	Path string
	File *binfile.File
	// Code is set if the library holds code of ggml's.
	Code *inventory.Code
	// Twins are the paths of other builds of the same library, in other folders.
	Twins []string
}

// libraryEnding also covers a tag in the name, as in libggml.v0.9.0.so.
var libraryEnding = regexp.MustCompile(`(\.[vb]?\d+)*\.(dll|dylib|so(\.\d+)*)$`)

func stemOf(name string) string {
	return strings.TrimPrefix(libraryEnding.ReplaceAllString(strings.ToLower(path.Base(name)), ""), "lib")
}

// ImportName is the name by which other files ask for the library.
func (l library) ImportName() string {
	if l.File.Format == binfile.PE || l.File.Name == "" {
		return filepath.Base(l.Path)
	}
	return path.Base(l.File.Name)
}

func (l library) imports(other library) bool {
	return slices.ContainsFunc(l.File.ImportNames(), func(name string) bool { return stemOf(name) == other.Stem })
}

func (l library) importsAny(others []library) bool { return slices.ContainsFunc(others, l.imports) }

func (l library) isAmong(others []library) bool {
	return slices.ContainsFunc(others, func(other library) bool { return other.Stem == l.Stem })
}

// isGGMLs reports a library that has one of ggml's own names.
func (l library) isGGMLs() bool { return strings.HasPrefix(l.Stem+"-", "ggml-") }

// holdsAllOfGGML reports a library that has ggml linked in, as llama.dll had before ggml was split into several.
func (l library) holdsAllOfGGML() bool {
	importsGGML := slices.ContainsFunc(l.File.ImportNames(), func(name string) bool {
		return strings.HasSuffix(stemOf(name), baseStem)
	})
	if importsGGML || strings.HasSuffix(l.Stem, baseStem) {
		return false
	}
	return l.File.Exported("ggml_init") || l.Code != nil && !l.isGGMLs() && !l.File.Exported("ggml_backend_init")
}

// gpuFamily returns the family of the GPU backend that a library holds, such as "cuda", or "".
func (l library) gpuFamily() string {
	if backend := vendors.BackendOf(l.File.ImportNames()); backends.Profile(backend).Traits.Driver != "" {
		return backend.Family()
	}
	if slices.ContainsFunc(l.File.ImportNames(), func(name string) bool { return path.Base(name) == "Metal" }) {
		return matrix.Metal.Family()
	}
	return ""
}

// librariesIn returns one library for each stem, less the vendors'. misfit tells of one of ggml's for another platform.
func librariesIn(
	ctx context.Context,
	dir string,
	platform matrix.Platform,
) (found []library, misfit string, err error) {
	format := resolve.FormatOf(needs.SystemOf(platform))
	err = fs.WalkDir(os.DirFS(dir), ".", func(name string, entry fs.DirEntry, err error) error {
		if err := cmp.Or(err, ctx.Err()); err != nil {
			return err
		}
		_, fromVendor := vendors.PackageOf(entry.Name())
		if entry.IsDir() || fromVendor || !inventory.NamedLikeLibrary(name) {
			return nil
		}
		l := library{Stem: stemOf(name), Path: filepath.Join(dir, filepath.FromSlash(name))}
		whole, err := binfile.Open(l.Path)
		switch {
		// An archive or a checkout may have turned a link into text, or lost its target.
		case errors.Is(err, binfile.ErrNotBinary), errors.Is(err, fs.ErrNotExist), err != nil && !l.isGGMLs():
			return nil
		case err != nil:
			return err
		}
		l.File = whole.For(platform.Arch())
		if l.File == nil || l.File.Format != format || l.File.Kind == binfile.Inert {
			if l.isGGMLs() {
				misfit = fmt.Sprintf("%s is for another platform (%s, %s), so check --cell", name, whole.Format, whole.Arch)
			}
			return nil
		}
		i := slices.IndexFunc(found, func(other library) bool { return other.Stem == l.Stem })
		if i < 0 {
			l.Code, err = inventory.CodeOf(l.Path, l.File)
			found = append(found, l)
		} else if !sameContent(found[i].Path, l.Path) {
			found[i].Twins = append(found[i].Twins, l.Path)
		}
		return err
	})
	return found, misfit, err
}

// sameContent holds for links to one file, and for the copies that an archive makes of them.
func sameContent(a, b string) bool {
	first, _, errA := fsutil.HashFile(a)
	second, _, errB := fsutil.HashFile(b)
	return errA == nil && errB == nil && first == second
}

// inLoadOrder returns the libraries with each after those that it imports.
func inLoadOrder(libraries []library) []library {
	var ordered, started []library
	var place func(l library)
	place = func(l library) {
		if l.isAmong(started) {
			return
		}
		started = append(started, l)
		for _, other := range libraries {
			if l.imports(other) {
				place(other)
			}
		}
		ordered = append(ordered, l)
	}
	for _, l := range libraries {
		place(l)
	}
	return ordered
}
