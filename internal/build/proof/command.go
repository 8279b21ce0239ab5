package proof

import (
	"bytes"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"unicode"
)

// Each of these flags has its value in the same word or in the next.
var (
	includeFlags = []string{
		"-I", "/I", "-isystem", "-iquote", "-idirafter", "-imsvc", "-external:I", "/external:I", "--include-directory",
	}
	forcedFlags        = []string{"-include", "-imacros", "/FI", "-FI"}
	libraryFolderFlags = []string{"-L", "/LIBPATH:", "-LIBPATH:", "--library-path"}
	// A compiler may read any file in the folder that one of these names.
	wholeFolderFlags = []string{"-B", "-fprofile-use", "-fprofile-instr-use", "-fprofile-dir"}
)

// maxNesting bounds response files and linker scripts that name each other.
const maxNesting = 8

// AddCommand adds the files that a command names, also in response files, and the places that it has searched.
func (r *Reads) AddCommand(words []string) {
	words = r.expand(words, maxNesting)
	for i, word := range words {
		if folder, ok := flagValue(words, i, includeFlags...); ok {
			r.addFolder(folder)
		}
		if name, ok := flagValue(words, i, forcedFlags...); ok {
			r.addName(name)
		}
		if folder, ok := flagValue(words, i, libraryFolderFlags...); ok {
			r.libraryFolders[folder] = true
		}
		if folder, ok := flagValue(words, i, wholeFolderFlags...); ok {
			r.addPattern(filepath.Join(folder, "*"))
		}
		if library, ok := flagValue(words, i, "-l"); ok {
			r.libraries[library] = true
		}
		if library, ok := strings.CutSuffix(word, ".lib"); ok && filepath.Base(word) == word {
			r.libraries[library] = true
		}
		if definition, ok := flagValue(words, i, "-D"); ok {
			// A definition may hold a header's name. It opens no file itself.
			for _, match := range headerName.FindAllString(definition, -1) {
				r.addName(match[1 : len(match)-1])
			}
			continue
		}
		for _, file := range pathsIn(word) {
			r.addIfFile(file)
		}
	}
}

// expand puts the words of response files, and the lists that a driver passes on, in place.
func (r *Reads) expand(words []string, depth int) []string {
	var expanded []string
	for i, word := range words {
		file, isResponse := strings.CutPrefix(word, "@")
		if i > 0 && slices.Contains([]string{"--options-file", "-optf", "--config"}, words[i-1]) {
			isResponse = true
		}
		switch {
		case isResponse && depth > 0:
			text, err := os.ReadFile(r.view.absolute(file))
			if err == nil {
				r.addPath(file)
			}
			expanded = append(expanded, r.expand(Words(string(text)), depth-1)...)
		case strings.HasPrefix(word, "-W") && strings.Contains(word, ","):
			expanded = append(expanded, r.expand(strings.Split(word, ",")[1:], depth)...)
		case word != "-Xlinker" && word != "-Xcompiler" && word != "-Xclang":
			expanded = append(expanded, word)
		}
	}
	return expanded
}

func flagValue(words []string, i int, flags ...string) (string, bool) {
	for _, flag := range flags {
		value, ok := strings.CutPrefix(words[i], flag)
		switch {
		case ok && value != "":
			return strings.TrimPrefix(value, "="), true
		case ok && i+1 < len(words):
			return words[i+1], true
		}
	}
	return "", false
}

// pathsIn returns the stretches of a word that could be a file outside the build folder, as in -T/x or --script=/x.
func pathsIn(word string) []string {
	if !strings.ContainsAny(word, `/\`) {
		return nil
	}
	paths := []string{word}
	if _, value, ok := strings.Cut(word, "="); ok {
		paths = append(paths, value)
	}
	if _, value, ok := strings.Cut(word, ":"); ok {
		paths = append(paths, value)
	}
	if slash := strings.Index(word, "/"); slash > 0 && word[0] == '-' {
		paths = append(paths, word[slash:])
	}
	return paths
}

// FindLibraries adds each file that a linker could take for the libraries named so far, and for the compiler's own.
func (r *Reads) FindLibraries(builtIn BuiltIn) {
	for _, folder := range slices.Concat(sorted(r.libraryFolders), builtIn.LibraryFolders) {
		for _, library := range slices.Concat(sorted(r.libraries), builtIn.Libraries) {
			for _, name := range libraryFiles(library) {
				file := filepath.Join(folder, name)
				r.addPath(file)
				r.addScript(file, maxNesting)
			}
		}
	}
}

func libraryFiles(library string) []string {
	if exact, ok := strings.CutPrefix(library, ":"); ok {
		return []string{exact}
	}
	names := []string{library + ".lib"}
	for _, ending := range []string{".a", ".so", ".dll.a", ".dylib", ".tbd"} {
		names = append(names, "lib"+library+ending)
	}
	return names
}

// addScript adds the files that a library names, if it is a linker script or a thin archive.
func (r *Reads) addScript(file string, depth int) {
	if depth == 0 || !r.addIfFile(file) {
		return
	}
	file = r.view.absolute(file)
	if info, err := os.Stat(file); err != nil || info.Size() > 1<<20 {
		return
	}
	text, _ := os.ReadFile(file)
	if bytes.ContainsRune(text, 0) && !bytes.HasPrefix(text, []byte("!<thin>")) {
		return
	}
	separates := func(c rune) bool { return unicode.IsSpace(c) || strings.ContainsRune(`(),"`, c) }
	for _, word := range strings.FieldsFunc(string(text), separates) {
		if !filepath.IsAbs(word) {
			word = filepath.Join(filepath.Dir(file), word)
		}
		if word != file {
			r.addScript(filepath.Clean(word), depth-1)
		}
	}
}

// Words splits a command line or a response file as this system's tools do.
func Words(text string) []string {
	var words []string
	var word strings.Builder
	var quote byte
	posix := runtime.GOOS != "windows"
	for i := 0; i < len(text); i++ {
		c := text[i]
		switch {
		case c == '\\' && quote != '\'' && i+1 < len(text) && (posix || text[i+1] == '"'):
			i++
			word.WriteByte(text[i])
		case quote != 0 && c == quote:
			quote = 0
		case quote == 0 && (c == '"' || c == '\'' && posix):
			quote = c
		case quote != 0 || c > ' ':
			word.WriteByte(c)
		case word.Len() > 0:
			words = append(words, word.String())
			word.Reset()
		}
	}
	if word.Len() > 0 {
		words = append(words, word.String())
	}
	return words
}

// NamedOutside hashes the files outside the source and the cache that a command names. It is empty if there are none.
func NamedOutside(places Places, command []string) string {
	view := NewView(places)
	reads := view.NewReads()
	reads.AddCommand(command)
	p := view.Prove(reads.outside())
	if len(p.States) == 0 {
		return ""
	}
	return p.Digest()
}
