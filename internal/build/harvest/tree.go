// Package harvest takes what a build tree made into the cache, with the libraries and files that must go with it.
package harvest

import (
	"context"
	"fmt"
	"os"
	"path/filepath"

	"github.com/ggmlpack/ggmlpack/bundles"
	"github.com/ggmlpack/ggmlpack/internal/base/fsutil"
	"github.com/ggmlpack/ggmlpack/internal/base/libnames"
	"github.com/ggmlpack/ggmlpack/internal/build/cache"
	"github.com/ggmlpack/ggmlpack/internal/build/cmake"
	"github.com/ggmlpack/ggmlpack/internal/release"
	"github.com/ggmlpack/ggmlpack/internal/term/proc"
)

// Tree is a build tree whose targets have been made.
type Tree struct {
	Spec *cmake.Spec
	// Kind is that of the tree's parts.
	Kind bundles.Kind
	// Core is the compiled core that the tree linked to, or nil.
	Core          *Output
	ForcedImports ForcedImports
}

// Copy copies what the targets made into dir, with the compiler's runtime libraries that they import.
func (t Tree) Copy(ctx context.Context, dir string, targets []string) (Output, error) {
	out, err := t.outputs(targets)
	if err != nil {
		return out, err
	}
	for _, file := range out.Files {
		if err := t.copyMade(ctx, dir, file); err != nil {
			return out, err
		}
	}
	out.ForcedImports = t.ForcedImports.Text
	out.Defines, err = t.structDefines()
	if err != nil {
		return out, err
	}
	if err := t.addCompilerRuntime(ctx, dir, &out); err != nil {
		return out, err
	}
	if t.Kind != bundles.KindProject {
		return out, nil
	}
	out.Sources, err = t.projectSources(ctx, targets)
	if err != nil {
		return out, err
	}
	err = t.addOpenSSL(dir, &out)
	return out, err
}

// Compare fails if a file that the targets made differs from the one in an earlier entry.
func (t Tree) Compare(ctx context.Context, targets []string, earlier *cache.Entry) error {
	out, err := t.outputs(targets)
	if err != nil {
		return err
	}
	dir := filepath.Join(string(t.Spec.Folder), "verified")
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
	return nil
}

// outputs lists the files that the targets made.
func (t Tree) outputs(targets []string) (Output, error) {
	spec := t.Spec
	switch t.Kind {
	case bundles.KindProject:
		return t.projectOutputs(targets)
	case bundles.KindLevel, bundles.KindBackend:
		return Output{Files: []File{{libnames.Module(spec.Platform, targets[0]), bundles.RoleModule}}}, nil
	}
	out := Output{Link: spec.Library("ggml-base")}
	for _, target := range targets {
		out.Files = append(out.Files, File{spec.Library(target), bundles.RoleLibrary})
		if spec.Platform.OS() == "windows" {
			out.Link = spec.Link("ggml-base")
			out.Files = append(out.Files, File{spec.Link(target), bundles.RoleDev})
		}
	}
	return out, nil
}

// copyMade copies a file that the tree made into dir. A binary is stripped, and its symbols lie beside it.
func (t Tree) copyMade(ctx context.Context, dir string, file File) error {
	made := filepath.Join(t.Spec.Folder.Output(), file.Path)
	copied := filepath.Join(dir, file.Path)
	if t.Spec.Compiler.Objcopy == "" || file.Role == bundles.RoleDev {
		return fsutil.Copy(copied, made)
	}
	objcopy := func(option, to string) error {
		// Without --preserve-dates, a PE file's header gets the time of day.
		_, err := proc.Output(ctx, proc.Command(ctx, t.Spec.Compiler.Objcopy, "--preserve-dates", option, made, to))
		return err
	}
	if err := objcopy("--only-keep-debug", copied+release.DebugSuffix); err != nil {
		return err
	}
	return objcopy("--strip-all", copied)
}

// structDefines reads them from the commands that really ran, as a project may set them in its own CMake files.
func (t Tree) structDefines() (map[string]string, error) {
	commands, err := os.ReadFile(filepath.Join(t.Spec.Folder.Build(), "compile_commands.json"))
	if err != nil {
		return nil, err
	}
	defines := map[string]string{}
	for _, match := range StructDefine.FindAllSubmatch(commands, -1) {
		defines[string(match[1])] = string(match[2])
	}
	return defines, nil
}
