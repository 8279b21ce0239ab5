// Package store keeps verified parts on disk for all of a user's processes. No file gets its final name before it is
// whole and verified, and a folder counts only when all its files do, so a kill or a full disk leaves a miss at worst.
package store

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"time"

	"github.com/ggmlpack/ggmlpack/bundles"
	"github.com/ggmlpack/ggmlpack/internal/base/fsutil"
	"github.com/ggmlpack/ggmlpack/internal/load/versions"
	"github.com/ggmlpack/ggmlpack/internal/store/memo"
)

// The folders of a store.
const (
	layoutVersion = "v1"
	partsDir      = "parts"     // one part's files each
	setsDir       = "sets"      // hard links that lay several parts out flat, as their RUNPATH expects
	archivesDir   = "archives"  // unpacked bundle archives
	downloadsDir  = "downloads" // archives on their way
	answersDir    = "answers"   // what drivers, trials and servers said
	releasesDir   = "releases"  // the versions that each server has given
	runsDir       = "runs"      // what leads a running program to the chosen modules
	kernelsDir    = "kernels"   // what drivers have compiled for ggml
	locksDir      = "locks"
)

// Store is a folder that need not exist yet.
type Store struct {
	dir string
	// missing is why there is no folder. It matters only once something has to be stored.
	missing error
	// Rehash distrusts seals.
	Rehash bool
	// holds are the paths of the shared locks that this value has taken.
	holds []string
}

// At returns the store in dir, or the user's if dir is "".
func At(dir string) *Store {
	var err error
	if dir == "" {
		dir, err = fsutil.CacheRoot()
		dir = filepath.Join(dir, "store")
	} else {
		dir, err = filepath.Abs(dir)
	}
	return &Store{dir: filepath.Join(dir, layoutVersion), missing: err}
}

// Usage returns the store's folder, the bytes in it, and those that its disk has free if that is known.
func (s *Store) Usage() (dir string, size int64, free uint64) {
	free, _ = fsutil.FreeSpace(s.dir)
	return s.dir, fsutil.SizeOf(s.dir), free
}

// Answers returns the folder of remembered answers.
func (s *Store) Answers() memo.Folder {
	if s.missing != nil {
		return ""
	}
	return memo.Folder(filepath.Join(s.dir, answersDir))
}

// Fill writes a part's files under dir and verifies them.
type Fill func(ctx context.Context, part bundles.Part, dir string) error

// partKey leaves out the build IDs, which the hashes imply, so that loaders that do not read them use the same folder.
func partKey(part bundles.Part) string {
	files := slices.Clone(part.Files)
	for i := range files {
		files[i].BuildID = ""
	}
	return memo.Key(files)
}

// Has reports whether the part is stored.
func (s *Store) Has(part bundles.Part) bool {
	return s.missing == nil && len(s.damaged(filepath.Join(s.dir, partsDir, partKey(part)), part.Files)) == 0
}

// Set returns a flat folder with the files of the parts, and holds it until [Store.Release].
// What is missing or damaged is filled anew. With a nil fill that is an error, which waits for no other process.
func (s *Store) Set(ctx context.Context, parts []bundles.Part, fill Fill) (string, error) {
	if s.missing != nil {
		return "", s.missing
	}
	var files []bundles.File
	var keys []string
	for _, part := range parts {
		files = append(files, part.Files...)
		keys = append(keys, partKey(part))
	}
	key := memo.Key(keys)
	dir := filepath.Join(s.dir, setsDir, key)
	for _, used := range append(keys, key) {
		s.hold(used)
	}
	if len(s.damaged(dir, files)) > 0 {
		for _, part := range parts {
			if err := s.fillPart(ctx, part, fill); err != nil {
				return "", s.Explain(err)
			}
		}
		link := func(temp string, bad []bundles.File) error { return s.link(temp, parts, bad) }
		if err := s.mend(context.WithoutCancel(ctx), setsDir, key, files, link); err != nil {
			return "", s.Explain(err)
		}
	}
	addUnversionedNames(dir, parts)
	touch(dir)
	for _, key := range keys {
		touch(filepath.Join(s.dir, partsDir, key))
	}
	return dir, nil
}

func (s *Store) fillPart(ctx context.Context, part bundles.Part, fill Fill) error {
	switch {
	case s.Has(part):
		return nil
	case fill == nil:
		return fmt.Errorf("part %s is %w", part.ID, versions.ErrNotStored)
	}
	return s.mend(ctx, partsDir, partKey(part), part.Files, func(temp string, _ []bundles.File) error {
		if err := fill(ctx, part, temp); err != nil {
			return err
		}
		return Seal(temp, part.Files)
	})
}

// mend has produce write the folder's damaged files in a scratch folder, and moves them in. Sound files stay, as
// other processes may have them loaded.
func (s *Store) mend(
	ctx context.Context,
	kind, key string,
	files []bundles.File,
	produce func(temp string, bad []bundles.File) error,
) error {
	unlock, err := fsutil.Lock(ctx, s.lockPath(key), nil)
	if err != nil {
		return err
	}
	defer unlock()
	dir := filepath.Join(s.dir, kind, key)
	temp := filepath.Join(s.dir, kind, fsutil.TempPrefix+key)
	bad := s.damaged(dir, files)
	if len(bad) == 0 {
		return nil
	}
	defer os.RemoveAll(temp)
	if err := errors.Join(os.RemoveAll(temp), os.MkdirAll(temp, 0o755)); err != nil {
		return err
	}
	if err := produce(temp, bad); err != nil {
		return err
	}
	if info, err := os.Lstat(dir); err == nil && !info.IsDir() {
		_ = os.Remove(dir)
	}
	moved := map[string]bool{}
	for _, file := range bad {
		target := pathOf(dir, file)
		if moved[target] {
			continue
		}
		moved[target] = true
		if err := errors.Join(os.RemoveAll(target), os.MkdirAll(filepath.Dir(target), 0o755)); err != nil {
			return err
		}
		if err := fsutil.Rename(pathOf(temp, file), target); err != nil {
			return err
		}
	}
	return nil
}

func (s *Store) link(temp string, parts []bundles.Part, wanted []bundles.File) error {
	for _, part := range parts {
		dir := filepath.Join(s.dir, partsDir, partKey(part))
		for _, file := range part.Files {
			if !slices.Contains(wanted, file) {
				continue
			}
			target := pathOf(temp, file)
			if _, err := os.Stat(target); err == nil {
				if Verify(target, file) != nil {
					return fmt.Errorf("two parts of the release hold different files named %s; tell the release's publisher",
						file.Path)
				}
				continue
			}
			if err := LinkOrCopy(target, pathOf(dir, file)); err != nil {
				return err
			}
			_ = os.Chtimes(target, time.Time{}, sealTime(file))
		}
	}
	return nil
}

// LinkOrCopy gives the file at source a second name, or a copy where the file system has no links to offer.
func LinkOrCopy(target, source string) error {
	if err := os.MkdirAll(filepath.Dir(target), 0o755); err != nil {
		return err
	}
	if os.Link(source, target) == nil {
		return nil
	}
	if err := fsutil.Copy(target, source); err != nil {
		return err
	}
	return os.Chmod(target, 0o755)
}

// Explain adds the remedy to an error that comes from the store's disk.
func (s *Store) Explain(err error) error {
	var source sourceError
	switch {
	case err == nil || errors.As(err, &source):
		return err
	case isFull(err):
		return fmt.Errorf("the disk that holds %s is full (%w); free some space, or set %s to a folder on another",
			s.dir, err, fsutil.CacheVariable)
	case errors.Is(err, fs.ErrPermission) || isUnwritable(err):
		return fmt.Errorf(
			"the store in %s is read-only or cannot be made (%w); set %s to a writable folder, or ship the output of `ggmlpack install`",
			s.dir,
			err,
			fsutil.CacheVariable,
		)
	}
	return err
}

// Unwritable returns the error for an answer that had to be kept and was not.
func (s *Store) Unwritable() error {
	return cmp.Or(s.missing,
		fmt.Errorf("the store in %s cannot be written; set %s to a writable folder", s.dir, fsutil.CacheVariable))
}

type sourceError struct{ error }

func (e sourceError) Unwrap() error { return e.error }

// FromSource marks an error as the release's, so that [Store.Explain] does not blame the store for it.
func FromSource(err error) error { return sourceError{err} }
