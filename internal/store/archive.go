package store

import (
	"context"
	"errors"
	"io"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/ggmlpack/ggmlpack/bundles"
	"github.com/ggmlpack/ggmlpack/internal/base/fault"
	"github.com/ggmlpack/ggmlpack/internal/base/fsutil"
	"github.com/ggmlpack/ggmlpack/internal/base/limits"
	"github.com/ggmlpack/ggmlpack/internal/release/unpack"
	"github.com/ggmlpack/ggmlpack/internal/store/memo"
)

// Archive unpacks a bundle archive, once for as long as the file stays the same, and returns the installed folder in it.
func (s *Store) Archive(ctx context.Context, archive string) (string, error) {
	if s.missing != nil {
		return "", s.missing
	}
	key := memo.Key(memo.Stamp(archive))
	dir := filepath.Join(s.dir, archivesDir, key)
	s.hold(key)
	if !s.holdsBundle(dir) {
		if err := s.unpackArchive(ctx, archive, key, dir); err != nil {
			return "", s.Explain(err)
		}
	}
	touch(dir)
	return dir, nil
}

// holdsBundle checks what gets loaded. The loader checks again, and so reports an archive that is itself damaged.
func (s *Store) holdsBundle(dir string) bool {
	files, err := installedFiles(dir)
	return err == nil && len(s.damaged(dir, files)) == 0
}

func installedFiles(dir string) (files []bundles.File, err error) {
	data, _ := limits.Index.ReadFile(filepath.Join(dir, bundles.InstalledFile))
	index, err := bundles.Parse(data)
	if err != nil {
		return nil, err
	}
	for _, part := range index.Parts {
		files = append(files, part.Files...)
	}
	return files, nil
}

func (s *Store) unpackArchive(ctx context.Context, archive, key, dir string) error {
	unlock, err := fsutil.Lock(ctx, s.lockPath(key), nil)
	if err != nil {
		return err
	}
	defer unlock()
	if s.holdsBundle(dir) {
		return nil
	}
	temp := filepath.Join(s.dir, archivesDir, fsutil.TempPrefix+key)
	defer os.RemoveAll(temp)
	if err := errors.Join(os.RemoveAll(temp), os.MkdirAll(temp, 0o755)); err != nil {
		return err
	}
	if err := extract(ctx, archive, temp); ctx.Err() != nil || isFull(err) {
		return err
	} else if err != nil {
		return FromSource(
			fault.Inputf(
				"%s is not a readable bundle archive (%w); it must be a whole .tar.gz or .zip from `ggmlpack pack`",
				archive, err,
			),
		)
	}
	top := temp
	if entries, _ := os.ReadDir(temp); len(entries) == 1 && entries[0].IsDir() {
		top = filepath.Join(temp, entries[0].Name())
	}
	if _, err := os.Stat(filepath.Join(top, bundles.InstalledFile)); err != nil {
		return fault.Inputf("%s is not a bundle archive: it holds no %s; `ggmlpack pack --format tar` makes them",
			archive, bundles.InstalledFile)
	}
	// Checking the files seals them.
	s.holdsBundle(top)
	if info, err := os.Lstat(dir); err == nil && info.IsDir() {
		return s.mendBundle(top, dir)
	}
	_ = os.Remove(dir)
	return fsutil.Rename(top, dir)
}

// mendBundle moves from a fresh copy what dir lacks or holds damaged. The rest stays: other processes may have it
// loaded, and a program may have written files of its own there.
func (s *Store) mendBundle(fresh, dir string) error {
	stale := map[string]bool{filepath.Join(dir, bundles.InstalledFile): true}
	files, _ := installedFiles(fresh)
	for _, file := range s.damaged(dir, files) {
		stale[pathOf(dir, file)] = true
	}
	return filepath.WalkDir(fresh, func(source string, entry fs.DirEntry, err error) error {
		if err != nil || entry.IsDir() {
			return err
		}
		target := dir + strings.TrimPrefix(source, fresh)
		if _, err := os.Lstat(target); err == nil && !stale[target] {
			return nil
		}
		return errors.Join(os.MkdirAll(filepath.Dir(target), 0o755), fsutil.Rename(source, target))
	})
}

// fromFinder reports whether macOS added the entry when the bundle was packed again.
func fromFinder(name string) bool {
	return slices.ContainsFunc(strings.Split(name, string(filepath.Separator)), func(element string) bool {
		return element == "__MACOSX" || element == ".DS_Store" || strings.HasPrefix(element, "._")
	})
}

// extract writes an archive's regular files. Links are left out, as the index describes them.
func extract(ctx context.Context, archive, dir string) error {
	root, err := os.OpenRoot(dir)
	if err != nil {
		return err
	}
	defer root.Close()
	walker := unpack.Walker{Formats: unpack.Light, Visit: func(entry unpack.Entry, content io.Reader) error {
		name := filepath.FromSlash(path.Clean(strings.ReplaceAll(entry.Name, `\`, "/")))
		if !entry.Mode.IsRegular() || fromFinder(name) {
			return nil
		}
		if err := errors.Join(ctx.Err(), root.MkdirAll(filepath.Dir(name), 0o755)); err != nil {
			return err
		}
		out, err := root.OpenFile(name, os.O_WRONLY|os.O_CREATE|os.O_TRUNC, 0o755)
		if err != nil {
			return err
		}
		_, err = io.Copy(out, content)
		// This time marks even a file that the index does not name as the store's, and is no file's seal.
		defer func() { _ = root.Chtimes(name, time.Time{}, firstSeal.Add(time.Second)) }()
		return errors.Join(err, out.Sync(), out.Close())
	}}
	return walker.Path(archive)
}
