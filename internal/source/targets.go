package source

import (
	"maps"
	"path"
	"slices"
	"strings"
)

// Targets are the CMake targets that a project declares, apart from ggml's, its tests' and its vendored code's.
// They are read without running CMake, so options may leave some out of a build.
type Targets struct {
	// Libraries are those that can be shared libraries.
	Libraries, Programs []string
}

var notTheProjects = []string{
	"test",
	"tests",
	"vendor",
	"thirdparty",
	"third_party",
	"third-party",
	"3rdparty",
	"external",
}

// Targets follows the project's CMake files from the top.
func (t *Tree) Targets() (found Targets, err error) {
	err = t.readTargets(&found, ".", map[string]string{}, map[string]bool{t.GGMLDir: true})
	return found, err
}

func (t *Tree) readTargets(found *Targets, dir string, variables map[string]string, visited map[string]bool) error {
	if visited[dir] || !t.files.has(path.Join(dir, cmakeLists)) ||
		slices.Contains(notTheProjects, strings.ToLower(path.Base(dir))) {
		return nil
	}
	visited[dir] = true
	script, err := t.ReadFile(path.Join(dir, cmakeLists))
	add := func(list *[]string, name string) {
		if name != "" && !slices.Contains(*list, name) {
			*list = append(*list, name)
		}
	}
	for command, args := range cmakeCalls(script) {
		if len(args) == 0 || err != nil {
			continue
		}
		name := expand(args[0], variables)
		kind := strings.Join(args[1:min(2, len(args))], "")
		switch {
		case command == "project":
			variables["PROJECT_NAME"] = name
		case command == "set":
			variables[name] = expand(kind, variables)
		case command == "add_subdirectory":
			err = t.readTargets(found, path.Join(dir, name), maps.Clone(variables), visited)
		case kind == "IMPORTED" || kind == "ALIAS" || slices.Contains(args, "IMPORTED"):
		case command == "add_executable":
			add(&found.Programs, name)
		case command == "add_library" && !slices.Contains([]string{"STATIC", "OBJECT", "INTERFACE", "MODULE"}, kind):
			add(&found.Libraries, name)
		}
	}
	return err
}
