package rules

import (
	"path"
	"slices"
	"strings"

	"github.com/ggmlpack/ggmlpack/internal/inspect/binfile"
	"github.com/ggmlpack/ggmlpack/internal/inspect/inventory"
	"github.com/ggmlpack/ggmlpack/internal/inspect/resolve"
	"github.com/ggmlpack/ggmlpack/internal/inspect/systems"
)

// libraryIndex holds the files, of any origin, that are binaries or are named like libraries.
type libraryIndex struct {
	// byStem has each under the loose stem of its file name and of its own name.
	byStem   map[string][]*inventory.File
	byFolder map[string][]*inventory.File
	programs []*inventory.File
	// exports tests, by folder, for the symbols of the files there and of all programs.
	exports map[string]func(string) bool
}

func (c *contents) libraries() *libraryIndex {
	if c.index != nil {
		return c.index
	}
	c.index = &libraryIndex{
		byStem:   map[string][]*inventory.File{},
		byFolder: map[string][]*inventory.File{},
		exports:  map[string]func(string) bool{},
	}
	for _, file := range c.tree.Files() {
		if file.Binary == nil && !inventory.NamedLikeLibrary(file.Path) {
			continue
		}
		stems := []string{looseStem(file.Name())}
		if file.Binary != nil {
			stems = append(stems, looseStem(file.Binary.File.Name))
			c.index.byFolder[file.Folder()] = append(c.index.byFolder[file.Folder()], file)
			if file.Binary.File.Kind == binfile.Program {
				c.index.programs = append(c.index.programs, file)
			}
		}
		for _, key := range slices.Compact(stems) {
			c.index.byStem[key] = append(c.index.byStem[key], file)
		}
	}
	return c.index
}

func (c *contents) holds(library string) bool {
	return slices.ContainsFunc(c.libraries().byStem[looseStem(library)], func(f *inventory.File) bool {
		return f.Origin == inventory.Own && strings.EqualFold(f.Name(), path.Base(library))
	})
}

// hasLoadable reports whether the package has a library that would satisfy an import, once it is in the process.
func (c *contents) hasLoadable(l loadedLibrary, imported string) bool {
	return slices.ContainsFunc(c.libraries().byStem[looseStem(imported)], func(f *inventory.File) bool {
		if !loadsWith(f, l.File) || c.packageOf(f) != c.packageOf(l.file) {
			return false
		}
		return l.process.System != systems.Musl && f.Binary.File.Name == imported ||
			l.process.System == systems.Windows && strings.EqualFold(f.Name(), imported)
	})
}

// neighbourExports reports whether a file beside the library has a symbol that the library takes from
// whoever is loaded.
// Plug-ins get symbols from their program in this way, and oneMKL's libraries from each other. ggml opens its modules
// privately, so they lend nothing.
func (c *contents) neighbourExports(l loadedLibrary, symbol string) bool {
	index := c.libraries()
	if index.exports[l.file.Folder()] == nil {
		var binaries []*resolve.Binary
		for _, other := range slices.Concat(index.byFolder[l.file.Folder()], index.programs) {
			if !c.isModule(other) {
				binaries = append(binaries, other.Binary)
			}
		}
		index.exports[l.file.Folder()] = resolve.ExportsOf(binaries)
	}
	return index.exports[l.file.Folder()](symbol)
}
