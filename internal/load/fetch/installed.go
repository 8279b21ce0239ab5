package fetch

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path"
	"path/filepath"

	"github.com/ggmlpack/ggmlpack/bundles"
	"github.com/ggmlpack/ggmlpack/internal/base/fsutil"
	"github.com/ggmlpack/ggmlpack/internal/release/buildid"
	"github.com/ggmlpack/ggmlpack/internal/release/unpack"
	"github.com/ggmlpack/ggmlpack/internal/store"
	"github.com/ggmlpack/ggmlpack/internal/store/memo"
)

// installedFolder is a folder in which the parts' files lie unpacked.
type installedFolder struct {
	folder
	// subfolders names the parts that lie in a folder of their own.
	subfolders map[string]string
	// elsewhere has, by their IDs, the folders of the parts that lie outside this one.
	elsewhere map[string]string
	// substitutes holds the paths of libraries elsewhere that stand in for absent files. Nothing checks them.
	substitutes map[fileOfPart]string
	// mayBeChanged is set for a folder that an application ships, whose packaging may have stripped or signed the binaries.
	// It is not set for one that is pinned, is being checked, or was unpacked from an archive.
	mayBeChanged bool
}

type fileOfPart struct{ part, path string }

// substitute returns the path of the library that stands in for a file, or "".
func (f *installedFolder) substitute(part bundles.Part, file bundles.File) string {
	if f == nil {
		return ""
	}
	return f.substitutes[fileOfPart{part.ID, file.Path}]
}

func (f *installedFolder) path(part bundles.Part, file bundles.File) string {
	if other := f.substitute(part, file); other != "" {
		return other
	}
	return filepath.Join(cmp.Or(f.elsewhere[part.ID], f.dir), f.subfolders[part.ID], filepath.FromSlash(file.Path))
}

func (f *installedFolder) place() Placed { return Placed{Dir: f.dir, installed: f} }

// IsInstalled reports whether the release is an installed folder.
func (r *Release) IsInstalled() bool { return r.installed != nil }

// InPlace reports whether the release's files are loaded from where they lie.
func (r *Release) InPlace() bool { return r.installed != nil && r.installed.dir != "" }

func (r *Release) verifyInstalled(parts []bundles.Part) error {
	for _, part := range parts {
		for _, file := range part.Files {
			if file.Role == bundles.RoleLicense || file.Link != "" || r.installed.substitute(part, file) != "" {
				continue
			}
			if err := r.verifyFile(r.installed.path(part, file), file); err != nil {
				return err
			}
		}
	}
	return nil
}

// verifyFile writes nothing in the folder. Where an installer has dropped the seals, the store remembers the check.
func (r *Release) verifyFile(path string, file bundles.File) error {
	if !r.Store.Rehash && store.Sealed(path, file) {
		return nil
	}
	answers := r.Store.Answers()
	key := memo.Key("file", memo.Stamp(path), file.SHA256, r.installed.mayBeChanged)
	if !r.Store.Rehash && answers.Get(key, new(bool)) {
		return nil
	}
	var err error
	if !r.installed.isSameBuild(path, file, r.Store.Rehash) {
		err = store.Verify(path, file)
	}
	switch {
	case errors.Is(err, fs.ErrNotExist):
		return fmt.Errorf("%s is missing from %s (%w); install the release again", file.Path, r.Source, fs.ErrNotExist)
	case errors.Is(err, store.ErrDiffers):
		answers.Forget(key)
		return fmt.Errorf("%w: it is damaged, or comes from another release than %s (ggml %s); "+
			"install the release again", err, r, r.Index.GGML.Version)
	case err != nil:
		return err
	}
	if !store.Sealed(path, file) {
		answers.Put(key, true)
	}
	return nil
}

// isSameBuild reports whether a shipped file may be loaded whatever its hash is.
func (f *installedFolder) isSameBuild(path string, file bundles.File, recheck bool) bool {
	info, err := os.Stat(path)
	if err != nil || !f.mayBeChanged {
		return false
	}
	// A recheck looks for damage, which leaves the size as it was. Stripping and signing do not.
	if recheck && info.Size() == file.Size {
		return false
	}
	return buildid.Matches(path, file.BuildID)
}

// copyPart copies a part's files under dir, verifying each.
func (f *installedFolder) copyPart(ctx context.Context, layout *unpack.Layout, part bundles.Part, dir string) error {
	for _, file := range part.Files {
		target := filepath.Join(dir, filepath.FromSlash(layout.Path(part, file)))
		if err := errors.Join(ctx.Err(), os.MkdirAll(filepath.Dir(target), 0o755)); err != nil {
			return err
		}
		var err error
		if file.Link == "" {
			err = f.copyFile(target, path.Join(f.subfolders[part.ID], file.Path), file)
		} else if os.Symlink(file.Link, target) != nil {
			err = store.LinkOrCopy(target, filepath.Join(filepath.Dir(target), file.Link))
		}
		if err != nil {
			return err
		}
	}
	return nil
}

func (f *installedFolder) copyFile(target, name string, file bundles.File) error {
	content, err := f.files.Open(name)
	if err != nil {
		return store.FromSource(fmt.Errorf("%s lacks a file (%w); install the release again", f, err))
	}
	defer func() { _ = content.Close() }()
	err = fsutil.Write(target, func(w io.Writer) error {
		hasher := fsutil.NewHasher()
		if _, err := io.Copy(io.MultiWriter(w, hasher), content); err != nil || hasher.SHA256() == file.SHA256 {
			return err
		}
		return fmt.Errorf("%s in %s %w; install the release again", name, f, store.ErrDiffers)
	})
	if err != nil {
		return err
	}
	return os.Chmod(target, unpack.Mode(file))
}
