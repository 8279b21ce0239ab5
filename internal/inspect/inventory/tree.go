// Package inventory reads a folder, an archive or a release's parts once, and keeps what an audit needs to
// know of each file.
package inventory

import (
	"cmp"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"path"
	"slices"
	"strings"

	"github.com/ggmlpack/ggmlpack/internal/inspect/binfile"
	"github.com/ggmlpack/ggmlpack/internal/inspect/resolve"
)

// Origin says how a file came into a tree.
type Origin int

// The origins of a file. Only its Own files are a bundle's responsibility.
const (
	Own       Origin = iota
	Companion        // from a package that is shipped apart
	Around           // beside a single library, or part of an image's system
)

// The reasons for which a link leads nowhere. Each wraps fs.ErrNotExist.
var (
	ErrLinkLoop    = fmt.Errorf("its links form a loop: %w", fs.ErrNotExist)
	ErrLinkOutside = fmt.Errorf("it points outside the bundle: %w", fs.ErrNotExist)
)

const (
	// maxLinks is Linux's limit on the links in one path.
	maxLinks = 40
	// maxSteps bounds the names in a path and in all the links on its way.
	maxSteps = 1024
)

// Tree is a set of files by their slash-separated paths. It implements [resolve.Files].
type Tree struct {
	// Rooted says that the tree is a whole file system, in which absolute paths start at its top.
	Rooted bool
	// Name is that of the folder or archive that was read.
	Name   string
	files  map[string]*File
	folded map[string]*File
	// folders lists the names in each folder that has files.
	folders map[string][]string
	// around, if set, is asked to add a folder's files when the folder is first looked into.
	around func(folder string)
}

// NewTree returns an empty tree.
func NewTree() *Tree {
	return &Tree{files: map[string]*File{}, folded: map[string]*File{}, folders: map[string][]string{}}
}

// Add puts a file in the tree, in place of any at its path.
func (t *Tree) Add(file *File) {
	if t.files[file.Path] == nil {
		folder := path.Dir(file.Path)
		t.folders[folder] = append(t.folders[folder], path.Base(file.Path))
	}
	t.files[file.Path] = file
	t.folded[strings.ToLower(file.Path)] = file
}

// Files returns all files, sorted by path.
func (t *Tree) Files() []*File {
	return slices.SortedFunc(maps.Values(t.files), func(a, b *File) int { return cmp.Compare(a.Path, b.Path) })
}

// At returns the file or link at exactly that path, or nil.
func (t *Tree) At(name string) *File { return t.files[name] }

// In returns the files and links that lie directly in a folder, sorted by name.
func (t *Tree) In(folder string) []*File {
	if t.around != nil {
		t.around(folder)
	} else if followed, err := t.Follow(folder, false); err == nil {
		folder = followed
	}
	var files []*File
	for _, name := range slices.Sorted(slices.Values(t.folders[folder])) {
		files = append(files, t.files[path.Join(folder, name)])
	}
	return files
}

// Follow returns the path that remains when every link on the way has been followed. Nothing need be there.
func (t *Tree) Follow(name string, ignoreCase bool) (string, error) {
	if path.IsAbs(name) && !t.Rooted {
		return "", ErrLinkOutside
	}
	if t.around != nil {
		return t.followOnDisk(path.Clean(name), ignoreCase)
	}
	done := "."
	todo := strings.Split(name, "/")
	links := 0
	for steps := 0; len(todo) > 0; steps++ {
		if steps > maxSteps {
			return "", ErrLinkLoop
		}
		next := path.Join(done, todo[0])
		todo = todo[1:]
		if next == ".." {
			if !t.Rooted {
				return "", ErrLinkOutside
			}
			continue
		}
		file := t.files[next]
		if file == nil && ignoreCase {
			file = t.folded[strings.ToLower(next)]
		}
		switch {
		case file == nil:
			done = next
			continue
		case file.Link == "":
			done = file.Path
			continue
		case path.IsAbs(file.Link) && !t.Rooted:
			return "", ErrLinkOutside
		case path.IsAbs(file.Link):
			done = "."
		}
		links++
		if links > maxLinks {
			return "", ErrLinkLoop
		}
		todo = append(strings.Split(file.Link, "/"), todo...)
	}
	return done, nil
}

// followOnDisk has little to do, as the only links that are listed from disk are broken ones.
func (t *Tree) followOnDisk(name string, ignoreCase bool) (string, error) {
	file := t.files[name]
	if file == nil && ignoreCase {
		file = t.folded[strings.ToLower(name)]
	}
	switch {
	case file == nil:
		return name, nil
	case file.Link != "":
		return "", fs.ErrNotExist
	}
	return file.Path, nil
}

// Find returns the file at a path, following links. The error wraps fs.ErrNotExist.
func (t *Tree) Find(name string, ignoreCase bool) (*File, error) {
	if t.around != nil {
		t.around(path.Dir(name))
	}
	target, err := t.Follow(name, ignoreCase)
	if err != nil {
		return nil, err
	}
	file := t.files[target]
	if file == nil {
		return nil, fs.ErrNotExist
	}
	if read := file.deferred; read != nil {
		file.deferred = nil
		read()
	}
	return file, nil
}

// Open implements [resolve.Files].
func (t *Tree) Open(name string, ignoreCase bool) (*resolve.Binary, error) {
	file, err := t.Find(name, ignoreCase)
	switch {
	case err != nil:
		return nil, err
	case file.Binary != nil:
		return file.Binary, nil
	case file.Err != nil && !errors.Is(file.Err, fs.ErrNotExist):
		return nil, file.Err
	}
	return nil, binfile.ErrNotBinary
}

// HasFolder reports whether any file lies under a folder.
func (t *Tree) HasFolder(folder string) bool {
	for name := range t.folders {
		if folder == "." || name == folder || strings.HasPrefix(name, folder+"/") {
			return true
		}
	}
	return false
}

// Folders returns the folders that hold files and match a glob, sorted.
func (t *Tree) Folders(pattern string) []string {
	if t.around != nil {
		t.around(pattern)
	}
	var found []string
	for folder := range t.folders {
		if ok, _ := path.Match(pattern, folder); ok || folder == pattern {
			found = append(found, folder)
		}
	}
	slices.Sort(found)
	return found
}

// Partial reports whether the tree is one library and its surroundings, and not all that is shipped.
func (t *Tree) Partial() bool { return t.around != nil }
