package resolve

import (
	"path"
	"slices"
	"strings"

	"github.com/ggmlpack/ggmlpack/internal/inspect/binfile"
	"github.com/ggmlpack/ggmlpack/internal/inspect/systems"
)

// candidates lists the paths at which the loader looks for a name, in its order.
func (p *Process) candidates(name string, importer *Library) []string {
	switch {
	case p.System == systems.Windows:
		return within(slices.Concat(p.inherited(importer), p.LibraryPath, p.Fallback), withDLL(name))
	case p.System == systems.Darwin:
		return p.dyldCandidates(name, importer)
	case strings.Contains(name, "/"):
		return p.expand(importer, name)
	}
	found := within(p.elfFolders(importer), name)
	if p.Cache != nil {
		found = append(found, p.Cache(name)...)
	}
	return append(found, within(p.Fallback, name)...)
}

func within(folders []string, name string) []string {
	paths := make([]string, len(folders))
	for i, folder := range folders {
		paths[i] = path.Join(folder, name)
	}
	return paths
}

// inherited returns the folders that an importer and those above it add to the search, nearest first.
// What is opened at run time inherits from the program alone.
func (p *Process) inherited(importer *Library) []string {
	if importer == nil {
		return p.handedDown(p.program())
	}
	return withNew(p.handedDown(importer), p.handedDown(p.program()))
}

func (p *Process) handedDown(l *Library) []string {
	if l == nil {
		return nil
	}
	if l.searchPath == nil {
		l.searchPath = withNew([]string{}, p.ownFolders(l))
		if !l.OpenedLater || p.System == systems.Darwin {
			l.searchPath = withNew(l.searchPath, p.handedDown(l.Parent))
		}
	}
	return l.searchPath
}

// ownFolders returns the folders that a library adds for all that it brings in.
func (p *Process) ownFolders(l *Library) []string {
	switch {
	// This assumes a caller that passes LOAD_LIBRARY_SEARCH_DLL_LOAD_DIR or its like, as .NET and Python do.
	case p.System == systems.Windows && (l.Parent == nil || l.OpenedLater):
		return []string{path.Dir(l.Path)}
	case p.System == systems.Musl:
		return p.expand(l, l.File.SearchPaths()...)
	case p.System == systems.Darwin || l.File.RunPath == nil:
		return p.expand(l, l.File.RPath...)
	}
	return nil
}

func withNew(folders, more []string) []string {
	folders = slices.Clip(folders)
	for _, folder := range more {
		if !slices.Contains(folders, folder) {
			folders = append(folders, folder)
		}
	}
	return folders
}

func (p *Process) program() *Library {
	if len(p.Loaded) > 0 && p.Loaded[0].File.Kind == binfile.Program {
		return p.Loaded[0]
	}
	return nil
}

func (p *Process) elfFolders(importer *Library) []string {
	if importer == nil {
		return p.LibraryPath
	}
	switch {
	case p.System == systems.Musl:
		return slices.Concat(p.LibraryPath, p.inherited(importer))
	case p.System == systems.Android:
		// An app's libraries lie in one folder, which its linker namespace searches.
		return slices.Concat(p.LibraryPath, p.expand(importer, importer.File.RunPath...),
			[]string{path.Dir(importer.first.Path)})
	case importer.File.RunPath != nil:
		return slices.Concat(p.LibraryPath, p.expand(importer, importer.File.RunPath...))
	}
	return slices.Concat(p.inherited(importer), p.LibraryPath)
}

func withDLL(name string) string {
	if strings.Contains(name, ".") {
		return name
	}
	return name + ".dll"
}

func (p *Process) dyldCandidates(name string, importer *Library) []string {
	found := within(p.LibraryPath, path.Base(name))
	if rest, ok := strings.CutPrefix(name, "@rpath/"); ok {
		found = append(found, within(p.inherited(importer), rest)...)
	} else {
		found = append(found, p.expand(importer, name)...)
	}
	// dyld's fallback folders are never tried for a library of the system's.
	if !systems.InBaseline(systems.Darwin, name) {
		found = append(found, within(p.Fallback, path.Base(name))...)
	}
	return found
}

// Anchor splits a search path that starts at the file's own folder, or the program's, into that start and the rest.
func Anchor(entry string) (anchor, rest string) {
	for _, anchor := range []string{"$ORIGIN", "${ORIGIN}", "@loader_path", "@executable_path"} {
		if rest, ok := strings.CutPrefix(entry, anchor); ok && (rest == "" || rest[0] == '/') {
			return anchor, rest
		}
	}
	return "", entry
}

// expand turns the search paths of owner into folders, and drops those that mean nothing among p.Files.
func (p *Process) expand(owner *Library, entries ...string) []string {
	var folders []string
	for _, entry := range entries {
		anchor, rest := Anchor(entry)
		switch {
		case anchor == "" && p.Rooted:
			folders = append(folders, path.Clean(entry))
		case path.IsAbs(entry) && p.Root != "":
			folders = append(folders, path.Join(p.Root, entry))
		case anchor == "" || owner == nil:
		case anchor == "@executable_path":
			folders = append(folders, path.Join(path.Dir(p.Loaded[0].Binary.Path), rest))
		case p.System == systems.Darwin || owner.File.Kind == binfile.Program:
			folders = append(folders, path.Join(path.Dir(owner.Binary.Path), rest))
		default:
			// For a library, $ORIGIN is the folder of the link, not of its target.
			folders = append(folders, path.Join(path.Dir(owner.Path), rest))
		}
	}
	return folders
}
