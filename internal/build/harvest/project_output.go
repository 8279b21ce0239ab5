package harvest

import (
	"cmp"
	"context"
	"os"
	"path"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"github.com/ggmlpack/ggmlpack/bundles"
	"github.com/ggmlpack/ggmlpack/internal/build/cmake"
	"github.com/ggmlpack/ggmlpack/internal/inspect/binfile"
)

// ProjectOutput is what only the project's tree tells of its output.
type ProjectOutput struct {
	// ForPrograms names the files that none of the configured libraries needs.
	ForPrograms []string  `json:"forPrograms,omitempty"`
	Libraries   []Library `json:"libraries,omitempty"`
	// Sources are the project's files that the compiler read.
	Sources []string `json:"sources,omitempty"`
}

// Library is a configured library's CMake target, its file, and what its users must define.
type Library struct {
	Target      string   `json:"target"`
	File        string   `json:"file"`
	Definitions []string `json:"definitions,omitempty"`
}

// projectOutputs lists the built targets and the project's other libraries that they import, each after its imports.
func (t Tree) projectOutputs(targets []string) (Output, error) {
	var out Output
	seen := map[string]bool{t.Spec.Library("ggml"): true, t.Spec.Library("ggml-base"): true}
	for _, target := range targets {
		note := filepath.Join(t.Spec.Folder.Build(), "ggmlpack", target)
		before := len(out.Files)
		made, err := os.ReadFile(note)
		if err != nil {
			return out, err
		}
		name, err := t.addWithImports(&out, string(made), seen)
		if err != nil {
			return out, err
		}
		if !slices.Contains(t.Spec.Config.Project.Libraries, target) {
			for _, file := range out.Files[before:] {
				out.ForPrograms = append(out.ForPrograms, file.Path)
			}
			continue
		}
		text, err := os.ReadFile(note + ".definitions")
		if err != nil {
			return out, err
		}
		definitions := slices.DeleteFunc(
			strings.Split(string(text), ";"),
			func(d string) bool { return !plainDefinition.MatchString(d) },
		)
		out.Libraries = append(out.Libraries, Library{target, name, definitions})
	}
	return out, nil
}

var plainDefinition = regexp.MustCompile(`^\w+(=[\w.+-]*)?$`)

// addWithImports returns the name under which the file is shipped.
func (t Tree) addWithImports(out *Output, name string, seen map[string]bool) (string, error) {
	file, err := binfile.Open(filepath.Join(t.Spec.Folder.Output(), name))
	if err != nil {
		return "", err
	}
	role := bundles.RoleProgram
	if slices.Contains([]string{".dll", ".dylib"}, path.Ext(name)) ||
		t.Spec.Platform.OS() != "windows" && file.Name != "" {
		role = bundles.RoleLibrary
		name = path.Base(cmp.Or(file.Name, name))
	}
	if seen[name] {
		return name, nil
	}
	seen[name] = true
	for _, imported := range file.ImportNames() {
		if t.made(path.Base(imported)) {
			if _, err := t.addWithImports(out, path.Base(imported), seen); err != nil {
				return "", err
			}
		}
	}
	out.Files = append(out.Files, File{name, role})
	if stem, isDLL := strings.CutSuffix(name, ".dll"); isDLL && t.made(cmake.LinkName(t.Spec.Compiler, stem)) {
		out.Files = append(out.Files, File{cmake.LinkName(t.Spec.Compiler, stem), bundles.RoleDev})
	}
	return name, nil
}

func (t Tree) made(name string) bool {
	_, err := os.Stat(filepath.Join(t.Spec.Folder.Output(), name))
	return err == nil
}

var graphLabel = regexp.MustCompile(`label="([^"]+)"`)

// projectSources asks Ninja what the targets' compiles read, outside ggml.
func (t Tree) projectSources(ctx context.Context, targets []string) ([]string, error) {
	graph, err := t.Spec.AskNinja(ctx, append([]string{"-t", "graph"}, targets...)...)
	if err != nil {
		return nil, err
	}
	headers, err := t.Spec.ListedFiles(ctx)
	if err != nil {
		return nil, err
	}
	folder := t.Spec.Folder
	read := map[string]bool{}
	for _, name := range filesRead(graph, headers) {
		if !filepath.IsAbs(name) {
			name = filepath.Join(folder.Build(), name)
		}
		name, _ = filepath.Rel(folder.Source(), name)
		read[filepath.ToSlash(name)] = true
	}
	var sources []string
	for _, name := range t.Spec.Source.Files() {
		if read[name] && !strings.HasPrefix(name, t.Spec.Source.GGMLDir+"/") {
			sources = append(sources, name)
		}
	}
	return sources, nil
}

// filesRead lists the files in Ninja's graph, and the headers that its log of dependencies gives for those.
func filesRead(graph string, headers map[string][]string) []string {
	var files []string
	for _, label := range graphLabel.FindAllStringSubmatch(graph, -1) {
		files = append(files, label[1])
		files = append(files, headers[label[1]]...)
	}
	return files
}
