package proof

import (
	"bytes"
	"os"
	"path"
	"regexp"
	"slices"
	"strings"
)

// findUnread returns, in order, the files that the proof's searches could find now and that it did not read.
// The order of the search path is ignored: a new file of the same name counts wherever on it that lies.
func (v *View) findUnread(p Proof) []string {
	for _, folder := range p.Folders {
		v.list(folder)
	}
	var found []string
	try := func(folder, name string) {
		file := path.Join(folder, name)
		if _, read := p.States[file]; !read && v.isFile(file) {
			found = append(found, file)
		}
	}
	for _, name := range p.Names {
		if strings.HasPrefix(name, "../") {
			for _, folder := range p.Folders {
				// Beside the source lies only the rest of its tree.
				if _, inSource := InSource(folder + "/"); !inSource || strings.HasPrefix(path.Join(folder, name), sourceRoot) {
					try(folder, name)
				}
			}
		}
		for name != "" {
			first, rest, _ := strings.Cut(name, "/")
			for _, folder := range v.holders[strings.ToLower(first)] {
				if _, searched := slices.BinarySearch(p.Folders, folder); searched {
					try(folder, name)
				}
			}
			name = rest
		}
	}
	slices.Sort(found)
	return slices.Compact(found)
}

// list notes a folder's children, which spares a look for every name in every folder.
func (v *View) list(folder string) {
	if v.listed[folder] {
		return
	}
	v.listed[folder] = true
	children := map[string]bool{}
	if inside, ok := InSource(folder + "/"); ok && v.places.SourceFiles != nil {
		for file := range v.places.SourceFiles {
			if below, ok := strings.CutPrefix(file, inside); ok {
				child, _, _ := strings.Cut(below, "/")
				children[strings.ToLower(child)] = true
			}
		}
	} else {
		entries, _ := os.ReadDir(v.pathOf(folder))
		for _, entry := range entries {
			children[strings.ToLower(entry.Name())] = true
		}
	}
	for child := range children {
		v.holders[child] = append(v.holders[child], folder)
	}
}

// header is what one file that a compiler read adds to a proof.
type header struct {
	// name is empty for a file that keys cover.
	name string
	// names are those under which it may have been found, and those that it may have looked for.
	names []string
	// embeds are the files that it has the assembler put in, which no compiler lists.
	embeds []string
	// asks is set if it tests for a header other than the C++ library's.
	asks bool
}

// lockedDepth is the most folders that an #include names to reach a locked header.
const lockedDepth = 3

func (v *View) header(file string) header {
	h, known := v.headers[file]
	if known {
		return h
	}
	full := v.absolute(file)
	h.name = v.nameOf(full)
	text, _ := os.ReadFile(full)
	h.names, h.asks = namesInDirectives(text, h.name != "")
	if h.name != "" && (bytes.Contains(text, []byte(".incbin")) || bytes.Contains(text, []byte("INCBIN"))) {
		for _, match := range embedded.FindAllSubmatch(text, -1) {
			h.embeds = append(h.embeds, string(match[1]))
		}
	}
	steps := strings.FieldsFunc(full, func(r rune) bool { return r == '/' || r == os.PathSeparator })
	if h.name == "" {
		h.names = append(h.names, path.Join(steps[max(0, len(steps)-1-lockedDepth):]...))
	} else {
		h.names = append(h.names, strings.TrimPrefix(h.name, "/"))
	}
	v.headers[file] = h
	return h
}

// embedded matches the assembler's directive, also in a C string, and the usual macro for it.
var embedded = regexp.MustCompile(`(?:\.incbin|INCBIN)[^"\n]*"([^"\\\n]+)`)

var headerName = regexp.MustCompile(`"[^"<>\s\\]+"|<[^"<>\s\\]+>`)

// namesInDirectives returns all that the preprocessor's lines could give to __has_include, also through a macro.
// What #include found is in the compiler's own list. But that list may leave out system headers, and it does not show
// a name that climbs out of a folder, so those count too in a file that is not locked.
func namesInDirectives(text []byte, unlocked bool) (names []string, asks bool) {
	continued := false
	for line := range bytes.Lines(text) {
		line = bytes.TrimSpace(line)
		directive, starts := bytes.CutPrefix(line, []byte("#"))
		if !starts && !continued {
			continue
		}
		continued = bytes.HasSuffix(line, []byte(`\`))
		includes := starts && bytes.HasPrefix(bytes.TrimSpace(directive), []byte("include"))
		if includes && !unlocked || !bytes.ContainsAny(line, `"<`) {
			continue
		}
		for _, match := range headerName.FindAll(line, -1) {
			name := path.Clean(string(match[1 : len(match)-1]))
			if includes && match[0] == '"' && !strings.HasPrefix(name, "../") {
				continue
			}
			names = append(names, name)
			if path.Ext(name) != "" && bytes.Contains(line, []byte("__has_include")) {
				asks = true
			}
		}
	}
	return names, asks
}
