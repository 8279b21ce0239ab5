package source

import (
	"cmp"
	"os"
	"slices"
	"strings"
)

// Project is what the CMake file at the top of a tree says.
type Project struct {
	// Version is empty if the file does not spell it out.
	Name, Version string
	// Defines are the GGML_MAX_ limits that it always sets. They change ggml's structures, so ggml must be built with them.
	Defines map[string]string
}

// Project reads the CMake file at the top of the tree.
func (t *Tree) Project() (Project, error) {
	script, err := t.ReadFile(cmakeLists)
	project := Project{Defines: map[string]string{}}
	depth := 0
	variables := map[string]string{}
	for command, args := range cmakeCalls(script) {
		switch command {
		case "if", "function", "macro":
			depth++
		case "endif", "endfunction", "endmacro":
			depth--
		case "project":
			if project.Name == "" && len(args) > 0 {
				project.Name = expand(args[0], variables)
			}
			if i := slices.Index(args, "VERSION"); i > 0 && i+1 < len(args) {
				project.Version = cmp.Or(project.Version, expand(args[i+1], variables))
			}
		case "set":
			if depth == 0 && len(args) > 1 {
				variables[args[0]] = expand(args[1], variables)
			}
		case "add_definitions", "add_compile_definitions", "target_compile_definitions":
			for _, arg := range args {
				name, value, _ := strings.Cut(strings.TrimPrefix(arg, "-D"), "=")
				if depth == 0 && strings.HasPrefix(name, "GGML_MAX_") && value != "" && !strings.Contains(arg, "$") {
					project.Defines[name] = value
				}
			}
		}
	}
	// llama.cpp has LLAMA_VERSION_MAJOR and so on.
	stem, _, _ := strings.Cut(strings.ToUpper(strings.ReplaceAll(project.Name, "-", "_")), ".")
	for _, form := range []string{"${@_MAJOR}.${@_MINOR}.${@_PATCH}", "${@}"} {
		project.Version = cmp.Or(project.Version, expand(strings.ReplaceAll(form, "@", stem+"_VERSION"), variables))
	}
	return project, err
}

// expand fills in CMake variables. It returns "" if one is not known.
func expand(text string, variables map[string]string) string {
	known := true
	text = os.Expand(text, func(name string) string {
		known = known && variables[name] != ""
		return variables[name]
	})
	if !known {
		return ""
	}
	return text
}
