package rules

import (
	"fmt"
	"path"
	"slices"
	"strings"

	"github.com/ggmlpack/ggmlpack/internal/inspect/binfile"
	"github.com/ggmlpack/ggmlpack/internal/inspect/inventory"
	"github.com/ggmlpack/ggmlpack/internal/inspect/packaging"
	"github.com/ggmlpack/ggmlpack/internal/inspect/resolve"
	"github.com/ggmlpack/ggmlpack/internal/inspect/systems"
)

// simulation loads the files as each system's loader would, without running any, and keeps the outcomes.
type simulation struct {
	files       *contents
	host        *assumedHost
	libraryPath []string

	// all has each library once for each different outcome of loading it, and first its first one.
	all   []loadedLibrary
	first map[*binfile.File]loadedLibrary
	// openings holds what each library opens at run time.
	openings map[*resolve.Library][]opening
	// outcomes holds a key for each entry of all.
	outcomes map[string]bool
}

// loadedLibrary is a library within one simulated process.
type loadedLibrary struct {
	*resolve.Library
	process *resolve.Process
	// root is the file for which the process was started.
	file, root *inventory.File
}

func newSimulation(files *contents, host *assumedHost, libraryPath []string) *simulation {
	return &simulation{
		files:       files,
		host:        host,
		libraryPath: libraryPath,
		first:       map[*binfile.File]loadedLibrary{},
		openings:    map[*resolve.Library][]opening{},
		outcomes:    map[string]bool{},
	}
}

// loadAll loads every binary, each in a process of its own unless another one brings it in.
// A vendor's library often cannot find its own imports, and works only because its importer has loaded them.
func (sim *simulation) loadAll() {
	pending := slices.Clone(sim.files.binaries)
	for len(pending) > 0 {
		roots := entryPoints(pending)
		for _, root := range roots {
			for _, slice := range root.Binary.File.Slices() {
				if slice.Kind != binfile.Inert {
					sim.load(sim.newProcess(root, slice), root)
				}
			}
		}
		// Both lists are in one order.
		pending = slices.DeleteFunc(pending, func(f *inventory.File) bool {
			started := len(roots) > 0 && roots[0] == f
			if started {
				roots = roots[1:]
			}
			return started || sim.covered(f)
		})
	}
}

// entryPoints returns the files that none of the others asks for, or all of them if they ask for each other
// in a circle.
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
		roots = slices.DeleteFunc(slices.Clone(files), func(f *inventory.File) bool {
			return matchAny(opened, inventory.KnownName(f.Name(), f.Binary.File))
		})
	}
	if len(roots) == 0 {
		return slices.Clone(files)
	}
	return roots
}

// covered reports whether a file has been loaded, or is a copy, under a link's name, of one that has.
func (sim *simulation) covered(file *inventory.File) bool {
	loaded := func(f *inventory.File) bool {
		return !slices.ContainsFunc(f.Binary.File.Slices(), func(slice *binfile.File) bool {
			return sim.first[slice].Library == nil
		})
	}
	original := sim.files.tree.At(path.Join(file.Folder(), inventory.KnownName(file.Name(), file.Binary.File)))
	return loaded(file) || original != nil && original.Binary != nil && original.Size == file.Size && loaded(original)
}

func (sim *simulation) newProcess(root *inventory.File, slice *binfile.File) *resolve.Process {
	system := sim.files.systemOf(root)
	process := &resolve.Process{
		System: system, Arch: slice.Arch, Files: sim.files.tree, Rooted: sim.files.tree.Rooted,
		LibraryPath: sim.libraryPath, Fallback: sim.files.fallback,
		Host: func(name string) bool { return sim.host.source(system, root, name) != "" },
		Opaque: func(name string) bool {
			return sim.host.source(system, root, name) != fromHost && !systems.InBaseline(system, name)
		},
	}
	p := sim.files.packageOf(root)
	// Elsewhere a package's libraries are found by their search paths.
	if system == systems.Windows || system == systems.Android || p.AtRoot {
		process.Fallback = slices.Concat(p.LibraryFolders, sim.files.fallback)
	}
	if p.AtRoot {
		process.Root = p.Root
	}
	if path.Ext(root.Path) == ".node" {
		process.Preloaded = packaging.NodeBrings
	}
	return process
}

// load brings a file into a new process, after ggml's core if it is a module, and with all that it goes on to open.
func (sim *simulation) load(process *resolve.Process, root *inventory.File) {
	// Neither load can fail: both files are binaries of the process's architecture.
	if core := sim.files.coreFor(root, root.Binary.File.For(process.Arch)); core != nil {
		_, _ = process.Load(core.Path, nil)
	}
	_, _ = process.Load(root.Path, nil)
	sim.openAtRunTime(process)
	sim.record(process, root)
}

func (sim *simulation) record(process *resolve.Process, root *inventory.File) {
	for _, library := range process.Loaded {
		entry := loadedLibrary{library, process, sim.files.tree.At(library.Binary.Path), root}
		var outcome strings.Builder
		fmt.Fprintln(&outcome, library.Binary.Path, process.Arch)
		for _, need := range library.Needs {
			if need.Library != nil {
				fmt.Fprintln(&outcome, need.Library.Binary.Path)
			}
		}
		if !sim.outcomes[outcome.String()] {
			sim.outcomes[outcome.String()] = true
			sim.all = append(sim.all, entry)
		}
		if sim.first[library.File].Library == nil {
			sim.first[library.File] = entry
		}
	}
}

// found reports whether an import of the library comes with it.
func (l loadedLibrary) found(name string) bool {
	return slices.ContainsFunc(l.Needs, func(need resolve.Need) bool { return need.Name == name && need.Library != nil })
}
