package loader

import (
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
	"github.com/ggmlpack/ggmlpack/internal/release/unpack"
	"github.com/ggmlpack/ggmlpack/internal/store"
	"github.com/ggmlpack/ggmlpack/internal/store/memo"
)

// Progress says how much of one part's archive has arrived.
type Progress struct {
	Part        string
	Done, Total int64
}

// inPlace reports whether the release's files are loaded from where they lie.
func (r *release) inPlace() bool { return r.installed != nil && r.installed.dir != "" }

// has reports whether using the part costs no download.
func (r *release) has(part bundles.Part) bool { return r.installed != nil || r.store.Has(part) }

// placed is a folder that holds verified parts.
type placed struct {
	dir        string
	subfolders map[string]string
}

// paths returns the absolute paths of the parts' files that have the role.
func (p placed) paths(role bundles.Role, parts ...bundles.Part) []string {
	var paths []string
	for _, part := range parts {
		for _, file := range part.Files {
			if file.Role == role {
				paths = append(paths, p.path(part, file))
			}
		}
	}
	return paths
}

func (p placed) path(part bundles.Part, file bundles.File) string {
	return filepath.Join(p.dir, p.subfolders[part.ID], filepath.FromSlash(file.Path))
}

// place makes the parts ready to load.
func (r *release) place(ctx context.Context, parts ...bundles.Part) (placed, error) {
	if lacking := r.more.among(parts); len(lacking) > 0 {
		return r.more.place(ctx, lacking...)
	}
	if !r.inPlace() {
		fill := func(ctx context.Context, part bundles.Part, dir string) error {
			return r.extract(ctx, &unpack.Layout{}, part, dir)
		}
		if r.offline {
			fill = nil
		}
		dir, err := r.store.Set(ctx, parts, fill)
		return placed{dir: dir}, err
	}
	where := placed{r.installed.dir, r.subfolders}
	for _, part := range parts {
		for _, file := range part.Files {
			if file.Role == bundles.RoleLicense || file.Link != "" {
				continue
			}
			if err := r.verifyInstalled(where.path(part, file), file); err != nil {
				return where, err
			}
		}
	}
	return where, nil
}

// verifyInstalled writes nothing in the folder. Where an installer has dropped the seals, the store remembers the check.
func (r *release) verifyInstalled(path string, file bundles.File) error {
	if !r.store.Rehash && store.Sealed(path, file) {
		return nil
	}
	key := memo.Key("file", memo.Stamp(path), file.SHA256)
	verified := false
	if !r.store.Rehash && r.store.Answers().Get(key, &verified) {
		return nil
	}
	switch err := store.Verify(path, file); {
	case errors.Is(err, fs.ErrNotExist):
		return fmt.Errorf("%s is missing from %s (%w); install the release again", file.Path, r.source, fs.ErrNotExist)
	case errors.Is(err, store.ErrDiffers):
		r.store.Answers().Forget(key)
		return fmt.Errorf(
			"%w: it is damaged, or comes from another release than %s %s (ggml %s); install the release again",
			err, r.index.Name, r.index.Version, r.index.GGML.Version,
		)
	case err != nil:
		return err
	}
	if !store.Sealed(path, file) {
		r.store.Answers().Put(key, true)
	}
	return nil
}

// extract writes a part's files under dir, verifying each.
func (r *release) extract(ctx context.Context, layout *unpack.Layout, part bundles.Part, dir string) error {
	if r.installed != nil {
		return r.copyInstalled(ctx, layout, part, dir)
	}
	r.settings.enter(PhaseFetch, part.ID)
	report := func(done int64) {
		if r.settings.progress != nil {
			r.settings.progress(Progress{part.ID, done, part.Archive.Size})
		}
	}
	open := func(ctx context.Context, offset int64) (io.ReadCloser, error) {
		return r.source.OpenArchive(ctx, part.Archive, offset)
	}
	if _, local := r.source.(folder); !local {
		return r.store.Download(ctx, part.Archive, open, report, func(archive io.Reader) error {
			return layout.Extract(dir, part, &watched{ctx: ctx, source: archive, report: func(int64) {}})
		})
	}
	archive, err := open(ctx, 0)
	if err != nil {
		return store.FromSource(
			fmt.Errorf("%s lacks part %s (%w); get a fresh copy of the release", r.source, part.ID, err),
		)
	}
	defer archive.Close()
	err = layout.Extract(dir, part, &watched{ctx: ctx, source: archive, report: report})
	switch {
	case ctx.Err() != nil:
		return ctx.Err()
	case errors.Is(err, unpack.ErrDamaged):
		return fmt.Errorf("%s: %w; get a fresh copy of the release", r.source, err)
	}
	return err
}

// watched reports what has been read, and stops when the caller does.
type watched struct {
	ctx    context.Context
	source io.Reader
	report func(done int64)
	done   int64
}

func (w *watched) Read(p []byte) (int, error) {
	if err := w.ctx.Err(); err != nil {
		return 0, err
	}
	n, err := w.source.Read(p)
	w.done += int64(n)
	if n > 0 {
		w.report(w.done)
	}
	return n, err
}

func (r *release) copyInstalled(ctx context.Context, layout *unpack.Layout, part bundles.Part, dir string) error {
	for _, file := range part.Files {
		target := filepath.Join(dir, filepath.FromSlash(layout.Path(part, file)))
		if err := errors.Join(ctx.Err(), os.MkdirAll(filepath.Dir(target), 0o755)); err != nil {
			return err
		}
		var err error
		if file.Link == "" {
			err = r.copyFile(target, path.Join(r.subfolders[part.ID], file.Path), file)
		} else if os.Symlink(file.Link, target) != nil {
			err = store.LinkOrCopy(target, filepath.Join(filepath.Dir(target), file.Link))
		}
		if err != nil {
			return err
		}
	}
	return nil
}

func (r *release) copyFile(target, name string, file bundles.File) error {
	content, err := r.installed.files.Open(name)
	if err != nil {
		return store.FromSource(fmt.Errorf("%s lacks a file (%w); install the release again", r.source, err))
	}
	defer func() { _ = content.Close() }()
	if err := fsutil.Write(target, func(w io.Writer) error {
		hasher := fsutil.NewHasher()
		if _, err := io.Copy(io.MultiWriter(w, hasher), content); err != nil || hasher.SHA256() == file.SHA256 {
			return err
		}
		return fmt.Errorf("%s in %s %w; install the release again", name, r.source, store.ErrDiffers)
	}); err != nil {
		return err
	}
	return os.Chmod(target, unpack.Mode(file))
}
