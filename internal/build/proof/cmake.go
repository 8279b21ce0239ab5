package proof

import (
	"bytes"
	"encoding/json"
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

// TraceFlags make CMake write each command that it runs into a file. Its own list of the files that it read lacks
// those of file(READ), of if(EXISTS) and of the programs that it starts.
func TraceFlags(file string) []string {
	return []string{"--trace-expand", "--trace-format=json-v1", "--trace-redirect=" + file}
}

// call is one line of a trace.
type call struct {
	File string   `json:"file"`
	Cmd  string   `json:"cmd"`
	Args []string `json:"args"`
}

var (
	cmakeRoot     = regexp.MustCompile(`(?m)^CMAKE_ROOT:INTERNAL=(.*?)\r?$`)
	cmakeVariable = regexp.MustCompile(`ENV\{(\w+)\}`)
)

// AddTrace adds what a configure step read. With seesVariables, that includes the variables that its files name.
func (r *Reads) AddTrace(file string, seesVariables bool) error {
	trace, err := os.ReadFile(file)
	if err != nil {
		return err
	}
	settings, err := os.ReadFile(filepath.Join(r.view.places.Build, "CMakeCache.txt"))
	if err != nil {
		return err
	}
	// CMake's version covers its own modules, which make most of a trace.
	ownModule := []byte(`"file":""`)
	if root := cmakeRoot.FindSubmatch(settings); root != nil {
		ownModule = slices.Concat([]byte(`"file":"`), root[1], []byte("/"))
	}
	scripts := map[string]bool{}
	for line := range bytes.Lines(trace) {
		var c call
		if !bytes.Contains(line, ownModule) && json.Unmarshal(line, &c) == nil && c.File != "" {
			scripts[c.File] = true
			r.addCall(c)
		}
	}
	for script := range scripts {
		if r.addIfFile(script) && seesVariables {
			text, _ := os.ReadFile(script)
			for _, match := range cmakeVariable.FindAllSubmatch(text, -1) {
				r.files[variablePrefix+string(match[1])] = true
			}
		}
	}
	return nil
}

func (r *Reads) addCall(c call) {
	args := strings.Split(strings.Join(c.Args, ";"), ";")
	// This is right except inside a function or an included file, where paths are seldom relative.
	resolve := func(arg string) string {
		if filepath.IsAbs(arg) {
			return arg
		}
		return filepath.Join(filepath.Dir(c.File), arg)
	}
	command := strings.ToLower(c.Cmd)
	for i, arg := range args {
		switch command {
		case "if", "elseif":
			if i > 0 && args[i-1] == "EXISTS" && filepath.IsAbs(arg) {
				r.addPath(arg)
			}
		case "include":
			if filepath.IsAbs(arg) {
				r.addPath(arg)
			}
		case "configure_file", "execute_process", "try_compile", "try_run":
			r.addIfFile(resolve(arg))
		case "add_custom_command":
			// The rule may be for another part's target. Ninja's commands tell which of the source's files count.
			if filepath.IsAbs(arg) && !strings.HasPrefix(r.view.nameOf(arg), sourceRoot) {
				r.addIfFile(arg)
			}
		case "file":
			r.addFileArgument(args[0], resolve(arg))
		case "check_include_file", "check_include_file_cxx", "check_include_files", "find_path", "find_file":
			r.addName(arg)
		}
	}
}

// recursionDepth is how far below its folder a GLOB_RECURSE is followed.
const recursionDepth = 8

func (r *Reads) addFileArgument(operation, file string) {
	isPattern := strings.ContainsAny(file, "*?[")
	switch {
	case operation == "GLOB" && isPattern:
		r.addPattern(file)
	case operation == "GLOB_RECURSE" && isPattern:
		for depth := range recursionDepth {
			r.addPattern(filepath.Join(filepath.Dir(file), strings.Repeat("*/", depth), filepath.Base(file)))
		}
	case !slices.Contains([]string{"WRITE", "APPEND", "TOUCH", "RELATIVE_PATH", "TO_CMAKE_PATH"}, operation):
		r.addIfFile(file)
	}
}
