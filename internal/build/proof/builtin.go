package proof

import (
	"io/fs"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
)

// BuiltIn is where a compiler looks, and what it links, without being told.
type BuiltIn struct {
	IncludeFolders, LibraryFolders, Libraries []string
}

var implicitList = regexp.MustCompile(`(?m)^set\(CMAKE_\w+_IMPLICIT_(\w+) "(.+)"\)`)

// BuiltInOf reads what CMake has learnt of the compilers of a configured build folder.
// Locked ones search only their own folders, so they get just their libraries.
func BuiltInOf(build string, locked bool) BuiltIn {
	lists := map[string][]string{}
	files, _ := fs.Glob(os.DirFS(build), "CMakeFiles/*/CMake*Compiler.cmake")
	for _, file := range files {
		text, _ := os.ReadFile(filepath.Join(build, file))
		for _, match := range implicitList.FindAllStringSubmatch(string(text), -1) {
			lists[match[1]] = append(lists[match[1]], strings.Split(match[2], ";")...)
		}
	}
	builtIn := BuiltIn{Libraries: lists["LINK_LIBRARIES"]}
	if locked {
		return builtIn
	}
	// CMake lists only the folders that exist.
	builtIn.IncludeFolders = slices.Concat(lists["INCLUDE_DIRECTORIES"],
		foldersIn("CPATH", "C_INCLUDE_PATH", "CPLUS_INCLUDE_PATH", "INCLUDE"))
	builtIn.LibraryFolders = slices.Concat(lists["LINK_DIRECTORIES"], foldersIn("LIBRARY_PATH", "LIB"))
	return builtIn
}

func foldersIn(variables ...string) []string {
	var folders []string
	for _, variable := range variables {
		folders = append(folders, filepath.SplitList(os.Getenv(variable))...)
	}
	return folders
}
