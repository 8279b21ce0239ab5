package rules

import (
	"fmt"
	"path"
	"slices"
	"strings"

	"github.com/ggmlpack/ggmlpack/bundles"
	"github.com/ggmlpack/ggmlpack/internal/inspect/binfile"
	"github.com/ggmlpack/ggmlpack/internal/inspect/inventory"
	"github.com/ggmlpack/ggmlpack/internal/inspect/packaging"
	"github.com/ggmlpack/ggmlpack/internal/inspect/resolve"
	"github.com/ggmlpack/ggmlpack/internal/inspect/systems"
)

// loadAll loads every binary, each in a process of its own unless another one brings it in.
// A vendor's library often cannot find its own imports, and works only because its importer has loaded them.
func (c *loadContext) loadAll() {
	outcomes := map[string]bool{}
	for pending := slices.Clone(c.binaries); len(pending) > 0; pending = slices.DeleteFunc(pending, c.covered) {
		roots := entryPoints(pending)
		for _, root := range roots {
			for _, slice := range root.Binary.File.Slices() {
				if slice.Kind != binfile.Inert {
					c.record(c.start(root, slice), root, outcomes)
				}
			}
		}
		// Both lists are in one order.
		pending = slices.DeleteFunc(pending, func(f *inventory.File) bool {
			started := len(roots) > 0 && roots[0] == f
			if started {
				roots = roots[1:]
			}
			return started
		})
	}
}

// entryPoints returns the files that none of the others asks for, or all of them if they ask for each other in a circle.
func entryPoints(files []*inventory.File) []*inventory.File {
	asked := map[string]bool{}
	var opened []string
	for _, file := range files {
		for _, o := range openedBy(file) {
			opened = append(opened, o.Names...)
		}
		for _, imported := range file.Binary.File.Imports {
			asked[strings.ToLower(path.Base(imported.Name))] = true
		}
	}
	opened = distinct(opened)
	roots := slices.DeleteFunc(slices.Clone(files), func(f *inventory.File) bool {
		name := inventory.KnownName(f.Name(), f.Binary.File)
		return asked[strings.ToLower(f.Name())] || asked[strings.ToLower(name)] || matchAny(opened, name) ||
			f.Binary.File.Format == binfile.MachO && asked[strings.ToLower(path.Base(f.Binary.File.Name))]
	})
	if len(roots) == 0 {
		// A plug-in that imports its opener forms a circle, which the opener enters.
		roots = slices.DeleteFunc(
			slices.Clone(files),
			func(f *inventory.File) bool { return matchAny(opened, inventory.KnownName(f.Name(), f.Binary.File)) },
		)
	}
	if len(roots) == 0 {
		return slices.Clone(files)
	}
	return roots
}

// covered reports whether a file has been loaded, or is a copy, under a link's name, of one that has.
func (c *loadContext) covered(file *inventory.File) bool {
	loaded := func(f *inventory.File) bool {
		return !slices.ContainsFunc(
			f.Binary.File.Slices(),
			func(slice *binfile.File) bool { return c.first[slice].Library == nil },
		)
	}
	original := c.tree.At(path.Join(file.Folder(), inventory.KnownName(file.Name(), file.Binary.File)))
	return loaded(file) || original != nil && original.Binary != nil && original.Size == file.Size && loaded(original)
}

func (c *loadContext) start(root *inventory.File, slice *binfile.File) *resolve.Process {
	system := c.systemOf(root)
	process := &resolve.Process{
		System: system, Arch: slice.Arch, Files: c.tree, Rooted: c.tree.Rooted,
		LibraryPath: c.libraryPath, Fallback: c.fallback,
		Host: func(name string) bool { return c.hostSource(system, root, name) != "" },
		Opaque: func(name string) bool {
			return c.hostSource(system, root, name) != fromHost && !systems.InBaseline(system, name)
		},
	}
	p := c.packageOf(root)
	// Elsewhere a package's libraries are found by their search paths.
	if system == systems.Windows || system == systems.Android || p.AtRoot {
		process.Fallback = slices.Concat(p.LibraryFolders, c.fallback)
	}
	if p.AtRoot {
		process.Root = p.Root
	}
	if path.Ext(root.Path) == ".node" {
		process.Preloaded = packaging.NodeBrings
	}
	// Neither load can fail: both files are binaries of the process's architecture.
	if core := c.coreFor(root, slice); core != nil {
		_, _ = process.Load(core.Path, nil)
	}
	_, _ = process.Load(root.Path, nil)
	c.openAtRunTime(process)
	return process
}

func (c *loadContext) isModule(file *inventory.File) bool {
	return c.listings[file.Path].file.Role == bundles.RoleModule ||
		file.Binary.Exports("ggml_backend_init") || file.Binary.Exports("_ggml_backend_init")
}

// coreFor returns the library that is in the process before a ggml module is: libggml, in the module's folder or above.
// A program that has libggml linked in has loaded only ggml-base, which is taken from a folder above.
func (c *loadContext) coreFor(module *inventory.File, slice *binfile.File) *inventory.File {
	if !c.isModule(module) {
		return nil
	}
	for folder, names := module.Folder(), []string{"ggml"}; ; folder, names = path.Dir(folder), []string{"ggml", "ggml-base"} {
		for _, name := range names {
			for _, file := range c.tree.In(folder) {
				if ggmlName(file.Name()) != name {
					continue
				}
				if core, err := c.tree.Find(file.Path, false); err == nil && core.Binary != nil &&
					core.Binary.File.Format == slice.Format && core.Binary.File.For(slice.Arch) != nil {
					return core
				}
			}
		}
		// On disk, the folders further up are not the bundle's.
		if folder == path.Dir(folder) || c.tree.Partial() && len(names) > 1 {
			return nil
		}
	}
}

func (c *loadContext) record(process *resolve.Process, root *inventory.File, outcomes map[string]bool) {
	for _, library := range process.Loaded {
		entry := loadedLibrary{library, process, c.tree.At(library.Binary.Path), root}
		var outcome strings.Builder
		fmt.Fprintln(&outcome, library.Binary.Path, process.Arch)
		for _, need := range library.Needs {
			if need.Library != nil {
				fmt.Fprintln(&outcome, need.Library.Binary.Path)
			}
		}
		if !outcomes[outcome.String()] {
			outcomes[outcome.String()] = true
			c.loads = append(c.loads, entry)
		}
		if c.first[library.File].Library == nil {
			c.first[library.File] = entry
		}
	}
}

// found reports whether an import of the library comes with it.
func (l loadedLibrary) found(name string) bool {
	return slices.ContainsFunc(l.Needs, func(need resolve.Need) bool { return need.Name == name && need.Library != nil })
}

// ggmlName returns the stem of one of ggml's libraries without a product's prefix, as in libacme-ggml-base.so, or "".
func ggmlName(name string) string {
	if _, rest, ok := strings.Cut("-"+stem(name), "-ggml"); ok {
		return "ggml" + rest
	}
	return ""
}

// stem returns a library's name without prefix, ending or version: "ggml-base" for libggml-base.so.1 and GGML-BASE.DLL.
func stem(name string) string {
	name = strings.TrimPrefix(strings.ToLower(path.Base(name)), "lib")
	for _, ending := range []string{".so", ".dll", ".dylib"} {
		if i := strings.LastIndex(name, ending); i >= 0 {
			name = name[:i]
			break
		}
	}
	// macOS puts the version before the ending. In "cpu-armv8.2_1" the dot is part of the name.
	for {
		i := strings.LastIndexByte(name, '.')
		if i < 0 || strings.Trim(name[i+1:], "0123456789") != "" || strings.HasSuffix(name[:i], "armv8") ||
			strings.HasSuffix(name[:i], "armv9") {
			return name
		}
		name = name[:i]
	}
}
