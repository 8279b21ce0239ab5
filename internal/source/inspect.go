package source

import (
	"cmp"
	"path"
	"slices"
	"strings"

	"github.com/ggmlpack/ggmlpack/internal/base/fault"
)

const cmakeLists = "CMakeLists.txt"

// facts are what one version of ggml offers, as its CMake files declare.
type facts struct {
	options, levels, backends []string
}

func (t *Tree) inspect() (err error) {
	if t.GGMLDir, err = findGGML(t.files, t.origin); err != nil {
		return err
	}
	if err := t.readLinks(); err != nil {
		return err
	}
	ggml := t.files.under(t.GGMLDir)
	version := map[string]string{}
	t.facts = facts{}
	for _, e := range ggml {
		if !isBuildScript(e.path) {
			continue
		}
		script, err := t.ReadFile(path.Join(t.GGMLDir, e.path))
		if err != nil {
			return err
		}
		for command, args := range cmakeCalls(script) {
			if len(args) == 0 {
				continue
			}
			t.facts.note(command, args, ggml)
			if field, ok := strings.CutPrefix(args[0],
				"GGML_VERSION_"); ok && command == "set" && len(args) > 1 &&
				e.path == cmakeLists {
				version[field] = cmp.Or(version[field], args[1])
			}
		}
	}
	t.Version = cmp.Or(version["MAJOR"], "0") + "." + cmp.Or(version["MINOR"], "0") + "." + cmp.Or(version["PATCH"], "0")
	return nil
}

func (f *facts) note(command string, args []string, ggml manifest) {
	add := func(list *[]string, name string) {
		if !strings.Contains(name, "$") && !slices.Contains(*list, name) {
			*list = append(*list, name)
		}
	}
	switch {
	case command == "option", command == "cmake_dependent_option", command == "set" && slices.Contains(args, "CACHE"):
		add(&f.options, args[0])
	case command == "ggml_add_cpu_backend_variant":
		add(&f.levels, args[0])
	case command == "ggml_add_backend":
		// Projects that carry ggml often delete the backends they do not use.
		if family := strings.ToLower(args[0]); ggml.has("src/ggml-" + family + "/" + cmakeLists) {
			add(&f.backends, family)
		}
	}
}

func isBuildScript(file string) bool {
	built := file == cmakeLists || strings.HasPrefix(file, "src/") || strings.HasPrefix(file, "cmake/")
	return built && (path.Base(file) == cmakeLists || path.Ext(file) == ".cmake")
}

// findGGML returns the folder nearest the top that holds ggml.
func findGGML(files manifest, origin string) (string, error) {
	var found []string
	for _, e := range files {
		dir := path.Dir(path.Dir(e.path))
		if strings.HasSuffix(e.path, "include/ggml.h") && files.has(path.Join(dir, cmakeLists)) &&
			files.has(path.Join(dir, "src", cmakeLists)) {
			found = append(found, dir)
		}
	}
	depth := func(dir string) int { return strings.Count(path.Join(dir, cmakeLists), "/") }
	slices.SortStableFunc(found, func(a, b string) int { return depth(a) - depth(b) })
	switch {
	case len(found) == 0 && files.has(".gitmodules"):
		return "", fault.Inputf(
			"%s holds no ggml; if it is a submodule there, run `git submodule update --init --recursive` in a clone and pass that folder",
			origin,
		)
	case len(found) == 0:
		return "", fault.Inputf(
			"%s holds no ggml: no folder in it has CMakeLists.txt, include/ggml.h and src/CMakeLists.txt; pass ggml's source or a CMake project that carries it",
			origin,
		)
	case !files.has(cmakeLists):
		return "", fault.Inputf("%s has no CMakeLists.txt at its top; pass the folder %s in it, which holds ggml",
			origin, found[0])
	case found[0] != "." && slices.Contains(found, "ggml"):
		return "ggml", nil
	case len(found) > 1 && depth(found[0]) == depth(found[1]):
		return "", fault.Inputf("%s holds ggml twice, in %s and %s; pass one of those folders", origin, found[0], found[1])
	}
	return found[0], nil
}
