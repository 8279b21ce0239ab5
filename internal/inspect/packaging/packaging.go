// Package packaging reads what a package promises of its hosts: a wheel's tag, a conda, npm, deb or rpm package's
// dependencies, and what the program that loads it brings along.
package packaging

import (
	"path"
	"slices"
	"strings"

	"github.com/ggmlpack/ggmlpack/bundles"
	"github.com/ggmlpack/ggmlpack/internal/base"
	"github.com/ggmlpack/ggmlpack/internal/inspect/inventory"
	"github.com/ggmlpack/ggmlpack/internal/inspect/systems"
)

// Package is one package within a tree. The zero value promises nothing.
type Package struct {
	// Root is the folder of the tree that the package fills.
	Root string
	// Name is set where its dependencies may be of the same project.
	Name string
	// Promiser completes a sentence such as "... promises glibc 2.17".
	Promiser string
	// Systems and Archs are those that it is offered for. Empty means any.
	Systems []systems.System
	Archs   []string
	// Floors are the oldest hosts on which it would be installed.
	Floors map[bundles.RequirementType]string
	// Brings holds the libraries that every host has on which the package can run at all.
	Brings map[systems.System]base.Globs
	// Depends names the packages that its installer adds.
	Depends []string
	// LibraryFolders are searched for imports, as its installer or its own code arranges.
	LibraryFolders []string

	// Managed is set where a package manager provides the system's libraries too: conda, deb and rpm.
	Managed bool
	// AtRoot is set where Root stands for the top of the file system.
	AtRoot bool
	// LoadsByHand is set where Python, Java or JavaScript code may load a library before the one that imports it.
	LoadsByHand bool
	// Relocated is set where the tools that make such packages leave the build machine's search paths in, unused.
	Relocated bool
}

// readers return the package that a file describes, or nil.
var readers = []func(*inventory.Tree, *inventory.File) *Package{
	readWheel,
	readConda,
	readNPM,
	readDeb,
	readRPM,
	readJar,
	readNuGet,
	readAndroid,
}

// Set holds packages by their roots.
type Set map[string]*Package

// Find returns the packages that the files describe.
func Find(tree *inventory.Tree, files []*inventory.File) Set {
	found := Set{}
	for _, file := range files {
		for _, read := range readers {
			if file.Binary != nil {
				break
			}
			if p := read(tree, file); p != nil {
				found.add(p)
			}
		}
	}
	return found
}

// add keeps only what holds for both where two packages share a folder, as in site-packages: nothing tells
// whose a file is.
func (s Set) add(p *Package) {
	other := s[p.Root]
	switch {
	case other == nil || p.Managed && !other.Managed:
		s[p.Root] = p
	case !other.Managed:
		other.Systems = nil
		other.Archs = nil
		other.Floors = nil
		other.Depends = append(other.Depends, p.Depends...)
		other.LibraryFolders = slices.Compact(
			slices.Sorted(slices.Values(append(other.LibraryFolders, p.LibraryFolders...))),
		)
	}
}

// Of returns the package that a path belongs to: the innermost, unless a package manager installs one around it.
func (s Set) Of(name string) *Package {
	found := &none
	for folder := path.Dir(name); len(s) > 0; folder = path.Dir(folder) {
		if p := s[folder]; p != nil && (found == &none || p.Managed && !found.Managed) {
			found = p
		}
		if folder == path.Dir(folder) {
			break
		}
	}
	return found
}

var none Package

// rootOf returns the folder in which a file lies at the given path.
func rootOf(file *inventory.File, within string) (string, bool) {
	root, ok := strings.CutSuffix("/"+file.Path, "/"+within)
	return path.Clean("." + root), ok
}

// fields returns the values of a key in a text of "Key: value" lines.
func fields(text, key string) []string {
	var values []string
	for line := range strings.Lines(strings.ReplaceAll(text, "\n ", " ")) {
		if name, value, _ := strings.Cut(line, ":"); strings.EqualFold(name, key) {
			values = append(values, strings.TrimSpace(value))
		}
	}
	return values
}

func (p *Package) folders(names ...string) []string {
	for i, name := range names {
		names[i] = path.Join(p.Root, name)
	}
	return names
}

// matching returns the folders under the root that hold files and match a glob. The root's own name is no glob.
func (p *Package) matching(tree *inventory.Tree, globs ...string) []string {
	var found []string
	root := strings.NewReplacer(`[`, `\[`, `*`, `\*`, `?`, `\?`).Replace(p.Root)
	for _, glob := range globs {
		found = append(found, tree.Folders(path.Join(root, glob))...)
	}
	return found
}
