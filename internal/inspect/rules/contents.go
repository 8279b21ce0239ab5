package rules

import (
	"path"
	"slices"

	"github.com/ggmlpack/ggmlpack/bundles"
	"github.com/ggmlpack/ggmlpack/internal/inspect/binfile"
	"github.com/ggmlpack/ggmlpack/internal/inspect/inventory"
	"github.com/ggmlpack/ggmlpack/internal/inspect/packaging"
	"github.com/ggmlpack/ggmlpack/internal/inspect/systems"
)

// installation is a folder that an index describes.
type installation struct {
	folder string
	index  *bundles.Index
}

// indexEntry is what an index says of one file.
type indexEntry struct {
	installation
	part    bundles.Part
	file    bundles.File
	bundles []bundles.Bundle
}

// contents is one tree of files as it would lie on a user's disk, with what indexes and packages say of them.
type contents struct {
	tree *inventory.Tree
	// input is the path that `import` would take for these files, or "".
	input string
	// own are the files that the audit answers for, and binaries those of them that are loadable.
	own, binaries []*inventory.File
	installations []installation
	listings      map[string]indexEntry
	packages      packaging.Set
	// hasCompanions says that the caller has added packages, and so expects nothing to be missing.
	hasCompanions bool
	// fallback holds the folders that the system's loader searches last.
	fallback []string

	// index is made when it is first needed.
	index *libraryIndex
	// systems remembers, by folder, the system of the files there that name no C library.
	systems map[string]systems.System
}

func newContents(tree *inventory.Tree, installations []installation, companions []*inventory.Tree) *contents {
	c := &contents{
		tree:          tree,
		installations: installations,
		hasCompanions: len(companions) > 0,
		systems:       map[string]systems.System{},
		listings:      map[string]indexEntry{},
	}
	for _, file := range tree.Files() {
		if file.Origin == inventory.Own {
			c.own = append(c.own, file)
			if file.Binary != nil {
				c.binaries = append(c.binaries, file)
			}
		}
	}
	if !tree.Rooted {
		c.packages = packaging.Find(tree, c.own)
	}
	for _, in := range installations {
		for _, part := range in.index.Parts {
			for _, file := range part.Files {
				name := path.Join(in.folder, file.Path)
				users := slices.Concat(c.listings[name].bundles, bundlesWith(in.index, part))
				c.listings[name] = indexEntry{in, part, file, users}
			}
		}
	}
	if tree.Rooted && !tree.Partial() {
		c.fallback = packaging.SystemFolders(tree, ".")
	}
	for _, companion := range companions {
		c.addCompanion(companion)
	}
	return c
}

// addCompanion unpacks a package over the tree, as conda, pip and NuGet do. Its libraries' folders are searched last.
func (c *contents) addCompanion(companion *inventory.Tree) {
	for _, file := range companion.Files() {
		if file.Origin != inventory.Own || c.tree.At(file.Path) != nil {
			continue
		}
		file = file.At(file.Path)
		file.Origin = inventory.Companion
		c.tree.Add(file)
		folder := file.Folder()
		if inventory.NamedLikeLibrary(file.Path) && !isStubFolder(folder) && !slices.Contains(c.fallback, folder) {
			c.fallback = append(c.fallback, folder)
		}
	}
}

func (c *contents) packageOf(file *inventory.File) *packaging.Package {
	return c.packages.Of(file.Path)
}

// inRelease reports a file that an index lists. A fault that stops only some hosts is a warning there:
// the loader finds out by its trial, and goes on to the next backend.
func (c *contents) inRelease(file *inventory.File) bool {
	_, listed := c.listings[file.Path]
	return listed
}

func (c *contents) isModule(file *inventory.File) bool {
	return c.listings[file.Path].file.Role == bundles.RoleModule ||
		file.Binary.Exports("ggml_backend_init") || file.Binary.Exports("_ggml_backend_init")
}

// coreFor returns the library that is in the process before a ggml module is: libggml, in the module's folder or above.
// A program that has libggml linked in has loaded only ggml-base, which is taken from a folder above.
func (c *contents) coreFor(module *inventory.File, slice *binfile.File) *inventory.File {
	if !c.isModule(module) {
		return nil
	}
	return c.coreNear(module, slice)
}

// coreNear is [contents.coreFor] for a file that need not be a module.
func (c *contents) coreNear(module *inventory.File, slice *binfile.File) *inventory.File {
	names := []string{"ggml"}
	for folder := module.Folder(); ; folder = path.Dir(folder) {
		for _, name := range names {
			for _, file := range c.tree.In(folder) {
				if ggmlName(file.Name()) != name {
					continue
				}
				if core, err := c.tree.Find(file.Path, false); err == nil && loadsWith(core, slice) {
					return core
				}
			}
		}
		// On disk, the folders further up are not the bundle's.
		if folder == path.Dir(folder) || c.tree.Partial() && len(names) > 1 {
			return nil
		}
		names = []string{"ggml", "ggml-base"}
	}
}

// byFolder splits files into those of each folder.
func byFolder(files []*inventory.File) [][]*inventory.File {
	var folders [][]*inventory.File
	place := map[string]int{}
	for _, file := range files {
		i, ok := place[file.Folder()]
		if !ok {
			i = len(folders)
			folders = append(folders, nil)
			place[file.Folder()] = i
		}
		folders[i] = append(folders[i], file)
	}
	return folders
}

// loadsWith reports whether a file is a binary of the same format and architecture as another.
func loadsWith(file *inventory.File, other *binfile.File) bool {
	return file.Binary != nil && file.Binary.File.Format == other.Format && file.Binary.File.For(other.Arch) != nil
}
