package rules

import (
	"fmt"
	"path"
	"slices"

	"github.com/ggmlpack/ggmlpack/bundles"
	"github.com/ggmlpack/ggmlpack/internal/inspect/binfile"
	"github.com/ggmlpack/ggmlpack/internal/inspect/inventory"
	"github.com/ggmlpack/ggmlpack/internal/inspect/packaging"
	"github.com/ggmlpack/ggmlpack/internal/inspect/resolve"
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

// loadContext is one tree of files as it would lie on a user's disk, with the findings so far.
type loadContext struct {
	tree     *inventory.Tree
	baseline baseline
	// onThisMachine says that the tree is this machine's own file system.
	onThisMachine bool
	// own are the files that the audit answers for, and binaries those of them that are loadable.
	own, binaries []*inventory.File
	// index is made when it is first needed.
	index         *libraryIndex
	installations []installation
	packages      packaging.Set
	// systems holds, by folder, the system of the files there that name no C library.
	systems map[string]systems.System
	// hasCompanions says that the caller has added packages, and so expects nothing to be missing.
	hasCompanions bool
	listings      map[string]indexEntry
	// libraryPath is set by an image's environment. fallback holds the folders that are searched last.
	libraryPath, fallback []string

	// loads has each library once for each different outcome of loading it, and first its first one.
	loads []loadedLibrary
	first map[*binfile.File]loadedLibrary
	// openings holds what each library opens at run time.
	openings map[*resolve.Library][]opening

	// leftToDependencies names the libraries that a package's dependencies are trusted to have.
	leftToDependencies []string

	report Report
}

// loadedLibrary is a library within one imagined process.
type loadedLibrary struct {
	*resolve.Library
	process *resolve.Process
	// root is the file for which the process was started.
	file, root *inventory.File
}

func (a *Auditor) newLoadContext(
	tree *inventory.Tree,
	installations []installation,
	libraryPath []string,
) *loadContext {
	c := &loadContext{
		tree:          tree,
		baseline:      a.baseline,
		installations: installations,
		libraryPath:   libraryPath,
		hasCompanions: len(a.companions) > 0,
		systems:       map[string]systems.System{},
		listings:      map[string]indexEntry{},
		first:         map[*binfile.File]loadedLibrary{},
		openings:      map[*resolve.Library][]opening{},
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
				c.listings[name] = indexEntry{in, part, file, append(c.listings[name].bundles, bundlesWith(in.index, part)...)}
			}
		}
	}
	if tree.Rooted && !tree.Partial() {
		c.fallback = packaging.SystemFolders(tree, ".")
	}
	for _, companion := range a.companions {
		c.addCompanion(companion)
	}
	return c
}

// addCompanion unpacks a package over the tree, as conda, pip and NuGet do, and puts its libraries' folders on the search path.
func (c *loadContext) addCompanion(companion *inventory.Tree) {
	for _, file := range companion.Files() {
		if file.Origin != inventory.Own || c.tree.At(file.Path) != nil {
			continue
		}
		file = file.At(file.Path)
		file.Origin = inventory.Companion
		c.tree.Add(file)
		if inventory.NamedLikeLibrary(file.Path) && !slices.Contains(c.fallback, file.Folder()) &&
			!isStubFolder(file.Folder()) {
			c.fallback = append(c.fallback, file.Folder())
		}
	}
}

func (c *loadContext) judge() *Report {
	c.loadAll()
	for _, check := range checks {
		check(c)
	}
	c.describe()
	return &c.report
}

// flag records an error about a file, and returns it so that the caller can adjust it at once.
func (c *loadContext) flag(rule, file, name, format string, args ...any) *Finding {
	c.report.Findings = append(c.report.Findings, Finding{
		Rule: rule, Severity: Error, File: file, Name: name, Message: fmt.Sprintf(format, args...),
		Bundles: distinct(bundleNames(c.listings[file].bundles)),
	})
	return &c.report.Findings[len(c.report.Findings)-1]
}

func (f *Finding) because(cause string) *Finding {
	f.Cause = cause
	return f
}

func (f *Finding) warnIf(mild bool) *Finding {
	if mild {
		f.Severity = Warning
	}
	return f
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
