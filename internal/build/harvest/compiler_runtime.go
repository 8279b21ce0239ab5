package harvest

import (
	"context"
	"fmt"
	"path/filepath"
	"slices"

	"github.com/ggmlpack/ggmlpack/bundles"
	"github.com/ggmlpack/ggmlpack/internal/base/fsutil"
	"github.com/ggmlpack/ggmlpack/internal/inspect/binfile"
	"github.com/ggmlpack/ggmlpack/internal/toolchains"
)

// addCompilerRuntime copies into dir each library of the compiler's, such as libgomp, that out imports and the core
// lacks.
func (t Tree) addCompilerRuntime(ctx context.Context, dir string, out *Output) error {
	has := func(name string) bool {
		named := func(file File) bool { return file.Path == name }
		return slices.ContainsFunc(out.Files, named) || t.Core != nil && slices.ContainsFunc(t.Core.Files, named)
	}
	pending := slices.Clone(out.Files)
	for ; len(pending) > 0; pending = pending[1:] {
		if pending[0].Role == bundles.RoleDev {
			continue
		}
		imports, err := ImportsOf(filepath.Join(dir, pending[0].Path))
		if err != nil {
			return err
		}
		for _, imported := range imports {
			runtime, ok := toolchains.RuntimeOf(imported)
			if !ok || has(runtime.File) {
				continue
			}
			path := t.Spec.Compiler.FindLibrary(ctx, runtime.File)
			if path == "" {
				return fmt.Errorf("%s needs %s, which the compiler does not have; install its runtime package",
					pending[0].Path, imported)
			}
			library := File{runtime.File, bundles.RoleLibrary}
			license := File{"licenses/" + runtime.Name + "/LICENSE", bundles.RoleLicense}
			if err := fsutil.Copy(filepath.Join(dir, library.Path), path); err != nil {
				return err
			}
			text := t.Spec.Compiler.LicenseText(runtime)
			if err := fsutil.WriteFile(filepath.Join(dir, entryName(license.Path)), text); err != nil {
				return err
			}
			out.Files = slices.Insert(out.Files, 0, library)
			pending = append(pending, library)
			if !has(license.Path) {
				out.Files = append(out.Files, license)
				out.Components = append(out.Components, t.Spec.Compiler.RuntimeComponent(runtime))
			}
		}
	}
	return nil
}

// ImportsOf lists the libraries that a binary imports.
func ImportsOf(path string) ([]string, error) {
	file, err := binfile.Open(path)
	if err != nil {
		return nil, err
	}
	return file.ImportNames(), nil
}
