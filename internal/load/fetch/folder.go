package fetch

import (
	"context"
	"errors"
	"io"
	"io/fs"
	"path"
	"slices"
	"strings"

	"github.com/ggmlpack/ggmlpack/bundles"
	"github.com/ggmlpack/ggmlpack/internal/base"
	"github.com/ggmlpack/ggmlpack/internal/base/fault"
	"github.com/ggmlpack/ggmlpack/internal/base/limits"
	"github.com/ggmlpack/ggmlpack/internal/store"
)

// FS returns the source for a release or installed folder in files. It may lie up to four folders below the root,
// as go:embed puts it, if it is the only one there.
func FS(files fs.FS) Source {
	for depth := range 5 {
		var dirs []string
		for _, name := range []string{bundles.IndexFile, bundles.InstalledFile} {
			found, _ := fs.Glob(files, strings.Repeat("*/", depth)+name)
			for _, index := range found {
				if !slices.Contains(dirs, path.Dir(index)) {
					dirs = append(dirs, path.Dir(index))
				}
			}
		}
		if len(dirs) > 1 {
			return folder{
				files: files,
				fault: fault.Inputf("the given fs.FS holds several releases (%s); choose one with fs.Sub", base.Join(dirs)),
			}
		}
		if len(dirs) == 1 {
			inner, err := fs.Sub(files, dirs[0])
			return folder{files: inner, fault: err}
		}
	}
	return folder{files: files}
}

type folder struct {
	files fs.FS
	// dir is where files lies on disk, if it does.
	dir string
	// kept names the index of one version, where that stands for index.json.
	kept string
	// fault is why there is no telling where the release is.
	fault error
}

func (f folder) unpacked(context.Context, *store.Store) (folder, error) { return f, f.fault }

// isInstalled does not hold for a release that something was installed into, as that would hide all later builds.
func (f folder) isInstalled() bool {
	if _, err := fs.Stat(f.files, bundles.InstalledFile); err != nil {
		return false
	}
	data, _ := limits.Index.ReadFS(f.files, bundles.IndexFile)
	index, err := bundles.Parse(data)
	if err != nil || len(index.Parts) == 0 {
		return true
	}
	_, err = fs.Stat(f.files, index.Parts[0].Archive.Name)
	return err != nil
}

func (f folder) ReadFile(_ context.Context, name string) ([]byte, error) {
	return limits.Index.ReadFS(f.files, store.KeptName(f.kept, name))
}

func (f folder) OpenArchive(_ context.Context, archive bundles.Archive, offset int64) (io.ReadCloser, error) {
	file, err := f.files.Open(archive.Name)
	if err != nil {
		return nil, err
	}
	if _, err := io.CopyN(io.Discard, file, offset); err != nil {
		return nil, errors.Join(err, file.Close())
	}
	return file, nil
}

func (f folder) String() string {
	if f.dir == "" {
		return "the given fs.FS"
	}
	return f.dir
}
