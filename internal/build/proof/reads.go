package proof

import (
	"maps"
	"path"
	"path/filepath"
	"strings"

	"github.com/ggmlpack/ggmlpack/internal/base/fsutil"
)

// Reads gathers what some work read, and what it looked for. It is for one goroutine.
type Reads struct {
	view                  *View
	files, names, folders map[string]bool
	// libraries were looked for in libraryFolders.
	libraries, libraryFolders map[string]bool
	// sources are the source's files among the headers, in the compiler's order.
	sources []string
	// embedded are those of files that the assembler may have read.
	embedded []string
	// asks is set if a file that is not locked tests for a header.
	asks bool
}

// NewReads returns an empty set.
func (v *View) NewReads() *Reads {
	return &Reads{
		view:           v,
		files:          map[string]bool{},
		names:          map[string]bool{},
		folders:        map[string]bool{},
		libraries:      map[string]bool{},
		libraryFolders: map[string]bool{},
	}
}

// Add joins other's to these.
func (r *Reads) Add(other *Reads) {
	maps.Copy(r.files, other.files)
	maps.Copy(r.names, other.names)
	maps.Copy(r.folders, other.folders)
}

// AddProof adds all that a proof was made from.
func (r *Reads) AddProof(p Proof) {
	for name := range p.States {
		r.files[name] = true
	}
	for _, name := range p.Names {
		r.names[name] = true
	}
	for _, folder := range p.Folders {
		r.folders[folder] = true
	}
}

// AddHeaders adds the files that a compiler listed for an object, and the folders that it searches untold.
func (r *Reads) AddHeaders(files, builtInFolders []string) {
	for _, folder := range builtInFolders {
		r.addFolder(folder)
	}
	for _, file := range files {
		h := r.view.header(file)
		for _, name := range h.names {
			r.addName(name)
		}
		if inside, ok := InSource(h.name); ok {
			r.sources = append(r.sources, inside)
		}
		if h.name != "" {
			r.files[h.name] = true
			// A name in quotes is first looked for beside the file that has it.
			r.folders[path.Dir(h.name)] = true
			r.asks = r.asks || h.asks
		}
		for _, name := range h.embeds {
			r.addEmbedded(name)
		}
	}
}

func (r *Reads) addEmbedded(name string) {
	candidates := []string{name}
	for _, folder := range sorted(r.folders) {
		candidates = append(candidates, filepath.Join(r.view.pathOf(folder), name))
	}
	r.addName(name)
	for _, file := range candidates {
		if r.addIfFile(file) {
			r.embedded = append(r.embedded, r.view.nameOf(r.view.absolute(file)))
		}
	}
}

// Sources returns the paths in the source of the files given to [Reads.AddHeaders], in their order.
func (r *Reads) Sources() []string { return r.sources }

// outside returns the files and variables that are not the source's.
func (r *Reads) outside() *Reads {
	outside := r.view.NewReads()
	for name := range r.files {
		if _, inSource := InSource(name); !inSource {
			outside.files[name] = true
		}
	}
	return outside
}

// Searches hashes what the searches for headers could find and did not read, and the embedded files.
// It is empty where the compiler's list of files tells all.
func (r *Reads) Searches() string {
	p := Proof{States: map[string]string{}, Names: sorted(r.names), Folders: sorted(r.folders)}
	for name := range r.files {
		p.States[name] = ""
	}
	unread := r.view.findUnread(p)
	for _, name := range r.embedded {
		unread = append(unread, r.view.state(name))
	}
	if len(unread) == 0 && !r.asks {
		return ""
	}
	return fsutil.HashBytes([]byte(strings.Join(unread, "\n")))
}

// addPath adds a path, whatever is there or not.
func (r *Reads) addPath(file string) {
	if name := r.view.nameOf(r.view.absolute(file)); name != "" {
		r.files[name] = true
	}
}

// addIfFile adds a word that may or may not be a path, and reports whether it did.
func (r *Reads) addIfFile(word string) bool {
	name := r.view.nameOf(r.view.absolute(word))
	if name == "" || !r.view.isFile(name) {
		return false
	}
	r.files[name] = true
	return true
}

// addPattern adds the files outside the source that match. Keys cover the folders of the source that ggml lists.
func (r *Reads) addPattern(pattern string) {
	if name := r.view.nameOf(r.view.absolute(pattern)); name != "" && !strings.HasPrefix(name, sourceRoot) {
		r.files[patternPrefix+name] = true
	}
}

func (r *Reads) addFolder(folder string) {
	if name := r.view.nameOf(r.view.absolute(folder)); name != "" {
		r.folders[name] = true
	}
}

func (r *Reads) addName(name string) {
	// Many a text in a macro starts with a slash. Only one that ends like a header is taken for a path.
	if filepath.IsAbs(name) && strings.HasPrefix(path.Ext(name), ".h") {
		r.addPath(name)
		return
	}
	r.names[strings.TrimPrefix(name, "/")] = true
}
