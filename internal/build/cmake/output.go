package cmake

import (
	"context"
	"fmt"
	"maps"
	"os"
	"path"
	"path/filepath"
	"regexp"
	"strings"

	"github.com/ggmlpack/ggmlpack/bundles"
	"github.com/ggmlpack/ggmlpack/internal/base/fsutil"
	"github.com/ggmlpack/ggmlpack/internal/build/cache"
)

// Output describes the files of a compiled part's cache entry. Later releases read it, so fields may only be added.
type Output struct {
	// Entry is nil until the part is in the cache.
	Entry *cache.Entry `json:"-"`
	// Files are in load order.
	Files []File `json:"files"`
	// Link is the file that modules link against, in a core.
	Link       string              `json:"link,omitempty"`
	Defines    map[string]string   `json:"defines,omitempty"`
	Components []bundles.Component `json:"components,omitempty"`
	// ForcedImports is what [Tree.ForcedImportsText] was when the module was linked.
	ForcedImports string `json:"forcedImports,omitempty"`
	ProjectOutput
}

// File is one file of a part, under its path in the bundle.
type File struct {
	Path string       `json:"path"`
	Role bundles.Role `json:"role"`
}

// Path returns where one of the part's files lies in the cache.
func (o *Output) Path(file string) string { return o.Entry.Path(entryName(file)) }

// CopyOutput copies what the targets made into dir, with the compiler's runtime libraries that they import.
func (t *Tree) CopyOutput(ctx context.Context, dir string, targets []string) (Output, error) {
	out, err := t.outputs(targets)
	if err != nil {
		return out, err
	}
	for _, file := range out.Files {
		if err := t.copyMade(ctx, dir, file); err != nil {
			return out, err
		}
	}
	if out.Defines, err = t.structDefines(); err != nil {
		return out, err
	}
	out.ForcedImports = t.ForcedImportsText()
	if err := t.addCompilerRuntime(ctx, dir, &out); err != nil || !t.IsProject {
		return out, err
	}
	if out.Sources, err = t.projectSources(ctx, targets); err == nil {
		err = t.addOpenSSL(dir, &out)
	}
	return out, err
}

// CompareOutput fails if a file that the targets made differs from the one in an earlier entry.
func (t *Tree) CompareOutput(ctx context.Context, targets []string, earlier *cache.Entry) error {
	out, err := t.outputs(targets)
	dir := filepath.Join(t.Dir, "verified")
	if err := os.MkdirAll(dir, 0o755); err != nil {
		return err
	}
	for _, file := range out.Files {
		if err := t.copyMade(ctx, dir, file); err != nil {
			return err
		}
		made := filepath.Join(dir, file.Path)
		if sum, _, err := fsutil.HashFile(made); err != nil || sum != earlier.Files[file.Path] {
			return fmt.Errorf("not reproducible: %s differs from the cached %s", made, earlier.Path(file.Path))
		}
	}
	return err
}

func (t *Tree) outputs(targets []string) (Output, error) {
	if t.IsProject {
		return t.projectOutputs(targets)
	}
	if t.Family != "" {
		return Output{Files: []File{{ModuleName(t.Platform, targets[0]), bundles.RoleModule}}}, nil
	}
	out := Output{Link: t.library("ggml-base")}
	for _, target := range targets {
		out.Files = append(out.Files, File{t.library(target), bundles.RoleLibrary})
		if t.Platform.OS() == "windows" {
			out.Link = t.link("ggml-base")
			out.Files = append(out.Files, File{t.link(target), bundles.RoleDev})
		}
	}
	return out, nil
}

// StructDefine matches the definitions that size ggml's structures.
var StructDefine = regexp.MustCompile(`[-/]D(GGML_MAX_(?:NAME|DIMS|SRC|OP_PARAMS|PARAMS|N_THREADS))=(\w+)`)

// structDefines reads them from the commands that really ran, as a project may set them in its own CMake files.
func (t *Tree) structDefines() (map[string]string, error) {
	commands, err := os.ReadFile(filepath.Join(t.buildDir(), "compile_commands.json"))
	if err != nil {
		return nil, err
	}
	defines := map[string]string{}
	for _, match := range StructDefine.FindAllSubmatch(commands, -1) {
		defines[string(match[1])] = string(match[2])
	}
	return defines, nil
}

// entryName is where a file of a part lies in its flat cache entry.
func entryName(partPath string) string { return strings.ReplaceAll(path.Clean(partPath), "/", "_") }

// ABI returns what a part must share with the others of its platform.
func (t *Tree) ABI(out Output) bundles.ABI {
	abi := bundles.ABI{Compiler: t.Compiler.ABI, Defines: map[string]string{}, Naming: t.Naming.String()}
	maps.Copy(abi.Defines, out.Defines)
	for name, value := range t.config.Defines {
		// A value such as 64*2 cannot be read back from the commands.
		if match := StructDefine.FindStringSubmatch(
			"-D" + name + "=0",
		); match != nil &&
			strings.Trim(value, "0123456789") != "" {
			abi.Defines[name] = value
		}
	}
	return abi
}
