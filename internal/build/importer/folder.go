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

	"github.com/ggmlpack/ggmlpack/bundles"
	"github.com/ggmlpack/ggmlpack/internal/backends"
	"github.com/ggmlpack/ggmlpack/internal/backends/vendors"
	"github.com/ggmlpack/ggmlpack/internal/base/fault"
	"github.com/ggmlpack/ggmlpack/internal/base/fsutil"
	"github.com/ggmlpack/ggmlpack/internal/inspect/binfile"
	"github.com/ggmlpack/ggmlpack/internal/inspect/inventory"
	"github.com/ggmlpack/ggmlpack/internal/inspect/needs"
	"github.com/ggmlpack/ggmlpack/internal/inspect/resolve"
	"github.com/ggmlpack/ggmlpack/matrix"
)

// library is one library of the folder.
type library struct {
	// Stem is its name without "lib", version and ending, such as "ggml-cpu-haswell".
	Stem string
	Path string
	File *binfile.File
}

// folder holds the libraries that make one backend work.
type folder struct {
	// Core is ggml-base and then ggml, or empty.
	Core []library
	// CPU holds the CPU modules.
	CPU []library
	// Module is nil for the cpu backend.
	Module *library
	// Requires is what the recipe adds to the requirements that are read from the module.
	Requires []bundles.Requirement
	// Others are the file names of the remaining libraries.
	Others []string
}

// libraryEnding also covers a tag in the name, as in libggml.v0.9.0.so.
var libraryEnding = regexp.MustCompile(`(\.[vb]?\d+)*\.(dll|dylib|so(\.\d+)*)$`)

func stemOf(name string) string {
	return strings.TrimPrefix(libraryEnding.ReplaceAllString(strings.ToLower(path.Base(name)), ""), "lib")
}

// readFolder finds a backend's libraries in dir and below.
func readFolder(ctx context.Context, dir string, platform matrix.Platform, backend matrix.Backend) (*folder, error) {
	libraries, misfit, err := librariesIn(ctx, dir, platform)
	if err != nil {
		return nil, fault.Input(err)
	}
	build := &folder{}
	var strangers []library
	prefix := privatePrefix(libraries)
	for _, l := range libraries {
		_, fromVendor := vendors.PackageOf(filepath.Base(l.Path))
		switch {
		case l.Stem == prefix+baseStem:
			build.Core = slices.Insert(build.Core, 0, l)
		case l.Stem == prefix+"ggml":
			build.Core = append(build.Core, l)
		case strings.HasPrefix(l.Stem+"-", "ggml-cpu-"):
			build.CPU = append(build.CPU, l)
		case l.Stem == "ggml-"+backend.Family():
			build.Module = &l
		case !fromVendor:
			strangers = append(strangers, l)
		}
	}
	if build.Module == nil && backend != matrix.CPU && len(strangers) == 1 &&
		!strings.HasPrefix(strangers[0].Stem, "ggml-") {
		// A Makefile may call the module what it likes.
		build.Module = &strangers[0]
		strangers = nil
	}
	for _, l := range strangers {
		build.Others = append(build.Others, filepath.Base(l.Path))
	}
	if backend == matrix.CPU && len(build.CPU) == 0 || backend != matrix.CPU && build.Module == nil {
		return nil, fault.Inputf("%s holds no ggml-%s library for %s; %s", dir, backend.Family(), platform,
			cmp.Or(misfit, "name the folder that the build wrote its libraries to, and the backend that it was built with"))
	}
	return build, build.check(dir, backend)
}

// librariesIn returns one library for each stem. misfit tells of a library of ggml's for another platform.
func librariesIn(
	ctx context.Context,
	dir string,
	platform matrix.Platform,
) (libraries []library, misfit string, err error) {
	if _, err := os.Stat(dir); err != nil {
		return nil, "", err
	}
	system := needs.SystemOf(platform)
	err = fs.WalkDir(os.DirFS(dir), ".", func(name string, entry fs.DirEntry, err error) error {
		if err = cmp.Or(err, ctx.Err()); err != nil || entry.IsDir() || !inventory.NamedLikeLibrary(name) {
			return err
		}
		l := library{Stem: stemOf(name), Path: filepath.Join(dir, filepath.FromSlash(name))}
		ours := strings.HasPrefix(l.Stem+"-", "ggml-")
		whole, err := binfile.Open(l.Path)
		// An archive or a checkout may have turned a link into text, or lost its target.
		if errors.Is(err, binfile.ErrNotBinary) || errors.Is(err, fs.ErrNotExist) || err != nil && !ours {
			return nil
		} else if err != nil {
			return err
		}
		l.File = whole.For(platform.Arch())
		if l.File == nil || l.File.Format != resolve.FormatOf(system) || l.File.Kind == binfile.Inert {
			if ours {
				misfit = fmt.Sprintf("%s is for another platform (%s, %s), so check --cell", name, whole.Format, whole.Arch)
			}
			return nil
		}
		i := slices.IndexFunc(libraries, func(other library) bool { return other.Stem == l.Stem })
		switch {
		case i < 0:
			libraries = append(libraries, l)
		case ours && !sameLibrary(libraries[i], l):
			return fmt.Errorf("%s and %s are two builds of %s; name the folder that holds just the one to import",
				libraries[i].Path, l.Path, l.Stem)
		}
		return nil
	})
	return libraries, misfit, err
}

// sameLibrary holds for links to one file, and for the copies that an archive makes of them.
func sameLibrary(a, b library) bool {
	first, _, errA := fsutil.HashFile(a.Path)
	second, _, errB := fsutil.HashFile(b.Path)
	return errA == nil && errB == nil && first == second
}

func (b *folder) check(dir string, backend matrix.Backend) error {
	if len(b.Core) == 1 {
		return fault.Inputf(
			"%s holds %s but not the rest of the core, which is ggml and ggml-base; add the other, or take this one out to use the release's core",
			dir,
			filepath.Base(b.Core[0].Path),
		)
	}
	for _, l := range b.Core {
		for _, name := range l.File.ImportNames() {
			if stem := stemOf(name); strings.HasPrefix(stem, "ggml-") && stem != "ggml-base" {
				return fault.Inputf(
					"%s is linked to %s, so no loader can choose among backends; build ggml with -DGGML_BACKEND_DL=ON",
					l.Path, name,
				)
			}
		}
	}
	if imported := backends.Profile(backend).Imported; imported != nil && b.Module != nil {
		var err error
		if b.Requires, err = imported(b.Module.File.ImportNames()); err != nil {
			return fault.Inputf("%s %w and is no %s module; check --cell", b.Module.Path, err, backend)
		}
	}
	return nil
}

// Libraries returns the core, the CPU modules and the backend's module.
func (b *folder) Libraries() []library {
	all := slices.Concat(b.Core, b.CPU)
	if b.Module != nil {
		all = append(all, *b.Module)
	}
	return all
}

// ImportName is the name by which other files ask for the library.
func (l library) ImportName() string {
	if l.File.Format == binfile.PE || l.File.Name == "" {
		return filepath.Base(l.Path)
	}
	return path.Base(l.File.Name)
}
