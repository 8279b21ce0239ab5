package proof

import (
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
)

// AddTrace adds what a configure step read. With seesVariables, that includes the variables that its files name.
func (r *Reads) AddTrace(trace Trace, seesVariables bool) {
	scripts := map[string]bool{}
	for _, c := range trace {
		scripts[c.File] = true
		r.addCall(c)
	}
	for script := range scripts {
		if r.addIfFile(script) && seesVariables {
			text, _ := os.ReadFile(script)
			for _, match := range cmakeVariable.FindAllSubmatch(text, -1) {
				r.files[variablePrefix+string(match[1])] = true
			}
		}
	}
}

var cmakeVariable = regexp.MustCompile(`ENV\{(\w+)\}`)

func (r *Reads) addCall(c Call) {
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
			r.addSought(arg, args)
		case "find_library":
			if filepath.IsAbs(arg) {
				r.libraryFolders[arg] = true
			} else if arg != strings.ToUpper(arg) {
				r.libraries[arg] = true
			}
		}
	}
}

// addSought adds an argument that may be a header's name, and its place in each folder among the arguments.
func (r *Reads) addSought(name string, args []string) {
	if filepath.IsAbs(name) || filepath.Ext(name) == "" {
		return
	}
	r.addName(name)
	for _, folder := range args {
		if filepath.IsAbs(folder) {
			r.addPath(filepath.Join(folder, name))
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
