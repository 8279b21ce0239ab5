// Package resolve finds libraries as each system's loader would, in any set of files and on any host.
package resolve

import (
	"errors"
	"fmt"
	"io/fs"
	"path"
	"slices"
	"strings"

	"github.com/ggmlpack/ggmlpack/internal/inspect/binfile"
	"github.com/ggmlpack/ggmlpack/internal/inspect/systems"
)

// Process is the libraries of one imagined process. Set its fields, then call Load.
type Process struct {
	System systems.System
	Arch   string
	Files  Files
	// Rooted says that Files is a whole file system, in which absolute and relative search paths mean something.
	// Otherwise only paths from $ORIGIN and its like are followed.
	Rooted bool
	// Root, if set, is the folder of Files that absolute search paths start at, as in a package for a Linux system.
	Root string
	// LibraryPath is searched where the system searches LD_LIBRARY_PATH, and Fallback last of all.
	LibraryPath, Fallback []string
	// Cache gives the paths that ld.so.cache and the system's folders offer for a name. It may be nil.
	Cache func(name string) []string
	// Host reports whether the host is trusted to have a library that the search does not find. It may be nil.
	Host func(name string) bool
	// HostFirst takes such a library from the host without a search.
	HostFirst bool
	// Opaque reports a library of the host's that may export any symbol. It may be nil.
	Opaque func(name string) bool
	// Preloaded names the host's libraries that the program has loaded before.
	Preloaded []string

	// Loaded lists the libraries in the order in which they were loaded.
	Loaded   []*Library
	byName   map[string]*Library
	byBinary map[*Binary]*Library
	scope    scope
	queue    []*Library
	steps    int
}

// Load loads the file at path and all that it imports.
// opener, which may be nil, is the library that opens it at run time.
// Imports that are not found do not stop it: they are left in Needs.
func (p *Process) Load(path string, opener *Library) (*Library, error) {
	before := len(p.Loaded)
	library, err := p.open(path, opener)
	if err != nil {
		return nil, err
	}
	if len(p.Loaded) > before {
		library.OpenedLater = opener != nil
	}
	p.drain()
	return library, nil
}

// Open looks for a library by name, as dlopen or LoadLibrary would when opener calls it, and loads it.
// opener may be nil.
func (p *Process) Open(name string, opener *Library) Need {
	before := len(p.Loaded)
	need := p.find(binfile.Import{Name: name}, opener)
	if len(p.Loaded) > before {
		need.Library.OpenedLater = opener != nil
	}
	p.drain()
	return need
}

// drain works breadth first, as glibc does: all of a file's imports are in place before any of theirs is looked for.
func (p *Process) drain() {
	for len(p.queue) > 0 {
		library := p.queue[0]
		p.queue = p.queue[1:]
		library.AtStart = library == p.program() || library.Parent != nil && library.Parent.AtStart && !library.OpenedLater
		for _, imported := range library.File.Imports {
			library.Needs = append(library.Needs, p.find(imported, library))
		}
		p.followForwarders(library)
	}
}

func (p *Process) find(imported binfile.Import, importer *Library) Need {
	need := Need{Import: imported, Library: p.byName[p.key(imported.Name)]}
	trusted := p.Host != nil && p.Host(imported.Name)
	// The C library is in the process before anything of the bundle's.
	if trusted && (p.HostFirst || systems.IsLibc(p.System, imported.Name)) {
		return Need{Import: imported, Host: true}
	}
	if need.Library != nil {
		return need
	}
	for _, candidate := range p.candidates(imported.Name, importer) {
		library, err := p.open(candidate, importer)
		if err == nil {
			p.remember(imported.Name, library)
			return Need{Import: imported, Library: library}
		}
		if folder := path.Dir(candidate); !slices.Contains(need.Searched, folder) {
			need.Searched = append(need.Searched, folder)
		}
		if errors.Is(err, fs.ErrNotExist) {
			continue
		}
		need.Refused = append(need.Refused, Refusal{candidate, err})
		// Loaders pass over a file that is for another machine, but give up at a damaged one.
		if !errors.Is(err, ErrWrongTarget) && !errors.Is(err, fs.ErrPermission) && p.System != systems.Darwin {
			return need
		}
	}
	need.Host = trusted
	return need
}

func (p *Process) open(at string, parent *Library) (*Library, error) {
	binary, err := p.Files.Open(at, p.System == systems.Windows || p.System == systems.Darwin)
	if err != nil {
		return nil, err
	}
	if loaded := p.byBinary[binary]; loaded != nil {
		return loaded, nil
	}
	file := binary.File.For(p.Arch)
	if file == nil || file.Format != FormatOf(p.System) || file.Kind == binfile.Inert {
		return nil, fmt.Errorf("%w (%s, %s)", ErrWrongTarget, binary.File.Format, binary.File.Arch)
	}
	library := &Library{Path: at, Binary: binary, File: file, Parent: parent}
	library.first = library
	if parent != nil {
		library.first = parent.first
	}
	if p.byBinary == nil {
		p.byBinary = map[*Binary]*Library{}
	}
	p.byBinary[binary] = library
	p.Loaded = append(p.Loaded, library)
	p.queue = append(p.queue, library)
	switch p.System {
	case systems.Windows:
		p.remember(path.Base(at), library)
	case systems.Musl:
		// musl knows a library only by the name under which a search found it.
	default:
		p.remember(file.Name, library)
	}
	return library, nil
}

func (p *Process) remember(name string, library *Library) {
	if p.byName == nil {
		p.byName = map[string]*Library{}
	}
	// A name from @loader_path means another file to each importer.
	if name != "" && p.byName[p.key(name)] == nil && !strings.HasPrefix(name, "@loader_path") &&
		!strings.Contains(name, "$") {
		p.byName[p.key(name)] = library
	}
}

func (p *Process) key(name string) string {
	if p.System == systems.Windows {
		return strings.ToLower(withDLL(name))
	}
	return name
}

// FormatOf returns the format that a system loads.
func FormatOf(system systems.System) binfile.Format {
	switch system {
	case systems.Windows:
		return binfile.PE
	case systems.Darwin:
		return binfile.MachO
	}
	return binfile.ELF
}
