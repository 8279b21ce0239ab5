package jobs

import (
	"context"
	"errors"
	"os"
	"path/filepath"
	"slices"

	"github.com/ggmlpack/ggmlpack/internal/base/fault"
	"github.com/ggmlpack/ggmlpack/internal/base/fsutil"
	"github.com/ggmlpack/ggmlpack/internal/config"
	"github.com/ggmlpack/ggmlpack/internal/projects/bindings"
	"github.com/ggmlpack/ggmlpack/internal/source"
	"github.com/ggmlpack/ggmlpack/internal/term/ui"
)

func (j Init) forBinding(ctx context.Context, progress *ui.Progress) (*Initialised, error) {
	release, err := bindings.Parse(j.For)
	if err != nil {
		return nil, fault.Input(err)
	}
	if err := os.MkdirAll(j.Dir, 0o755); err != nil {
		return nil, fault.Input(err)
	}
	// A tree that the package carries is renamed into place, so it is unpacked on the same file system.
	scratch, err := os.MkdirTemp(j.Dir, fsutil.TempPrefix)
	if err != nil {
		return nil, fault.Input(err)
	}
	defer os.RemoveAll(scratch)
	step := progress.Start("looking up " + release.String())
	found, err := release.Locate(ctx, scratch)
	step.End()
	if err != nil {
		return nil, err
	}
	release.Version = found.Version
	release.Libraries = slices.DeleteFunc(slices.Clone(release.Libraries), func(name string) bool {
		return slices.Contains(found.Unused, name)
	})
	wanted := config.ForBinding{Release: release, Source: found.URL, Commit: found.Commit}
	result := &Initialised{Binding: release.String(), Source: found.URL}
	if found.Dir != "" {
		// The name holds the version, so that a later version's tree can lie beside it.
		wanted.Source = release.Project + "-for-" + release.Version
		result.Source = filepath.Join(j.Dir, wanted.Source)
		if result.Tree, err = placeTree(ctx, found.Dir, result.Source); err != nil {
			return nil, err
		}
		result.GGML = result.Tree.Version
		result.GGMLDir = result.Tree.GGMLDir
	}
	if result.Path, err = config.CreateFor(j.Dir, wanted, result.Tree); err != nil {
		return nil, err
	}
	written, err := config.Load(result.Path)
	if err != nil {
		return nil, err
	}
	result.Libraries = written.Project.Libraries
	return result, nil
}

// placeTree moves a source tree into place. A folder that is there already is kept if it has the same content.
func placeTree(ctx context.Context, from, to string) (*source.Tree, error) {
	if _, err := os.Lstat(to); errors.Is(err, os.ErrNotExist) {
		if err := fsutil.Rename(from, to); err != nil {
			return nil, err
		}
		return source.Inspect(ctx, to)
	}
	fresh, err := source.Inspect(ctx, from)
	if err != nil {
		return nil, err
	}
	if existing, err := source.Inspect(ctx, to); err == nil && existing.SHA256 == fresh.SHA256 {
		return existing, nil
	}
	return nil, fault.Inputf("%s already exists, and is not the binding's source; move it away", to)
}
