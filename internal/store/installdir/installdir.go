// Package installdir replaces the bundle in a folder, whole or not at all, and leaves the user's own files alone.
package installdir

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"

	"github.com/ggmlpack/ggmlpack/bundles"
	"github.com/ggmlpack/ggmlpack/internal/base/fault"
	"github.com/ggmlpack/ggmlpack/internal/base/fsutil"
	"github.com/ggmlpack/ggmlpack/internal/base/limits"
	"github.com/ggmlpack/ggmlpack/internal/store"
)

const (
	stagingName = fsutil.TempPrefix + "install"
	// pendingFile is the index of an install that is moving in. It tells a later run whose files an interrupted one left.
	pendingFile = fsutil.TempPrefix + bundles.InstalledFile
)

// Write has fill put the index's files in a staging folder, and then puts them in dir.
func Write(
	ctx context.Context,
	locks *store.Store,
	dir string,
	index *bundles.Index,
	fill func(staging string) error,
) error {
	if dir == "" {
		return fault.Inputf("the folder to install in has no name; give one, such as ./ggml")
	}
	dir, err := filepath.Abs(dir)
	if err != nil {
		return err
	}
	if resolved, err := filepath.EvalSymlinks(dir); err == nil {
		dir = resolved
	}
	if info, err := os.Stat(dir); err == nil && !info.IsDir() {
		return fault.Inputf("%s is a file; give a folder to install in", dir)
	}
	// Two installs in one folder would share the staging folder. Without a store to hold the lock, each is on its own.
	if unlock, err := locks.Lock(ctx, dir); err == nil {
		defer unlock()
	} else if ctx.Err() != nil {
		return ctx.Err()
	}
	if err := write(dir, index, fill); errors.Is(err, fs.ErrPermission) && errors.As(err, new(*fs.PathError)) {
		return fmt.Errorf("cannot install in %s (%w); choose a folder that this user may write", dir, err)
	} else if err != nil {
		return err
	}
	return nil
}

func write(dir string, index *bundles.Index, fill func(staging string) error) error {
	earlier := filesOf(readIndex(dir, bundles.InstalledFile), readIndex(dir, pendingFile))
	files := filesOf(index)
	shared, err := survey(dir, earlier, files)
	if err != nil {
		return err
	}
	staging := filepath.Join(filepath.Dir(dir), fsutil.TempPrefix+filepath.Base(dir))
	_ = os.RemoveAll(staging)
	shared = shared || os.MkdirAll(staging, 0o755) != nil || !replaceable(dir, staging)
	if shared {
		_ = os.Remove(staging)
		staging = filepath.Join(dir, stagingName)
		if err := errors.Join(os.RemoveAll(staging), os.MkdirAll(staging, 0o755)); err != nil {
			return err
		}
	}
	defer os.RemoveAll(staging)
	if err := fill(staging); err != nil {
		return err
	}
	for _, part := range index.Parts {
		if err := store.Seal(staging, part.Files); err != nil {
			return err
		}
	}
	data, err := withBuildIDs(index, staging).Marshal()
	if err != nil {
		return err
	}
	if err := fsutil.WriteFile(filepath.Join(staging, bundles.InstalledFile), data); err != nil {
		return err
	}
	// Fetching takes time, in which the user may have put files there.
	sharedNow, err := survey(dir, earlier, files)
	if err != nil {
		return err
	}
	if info, err := os.Stat(dir); err != nil {
		return fsutil.Rename(staging, dir)
	} else if !shared && !sharedNow && os.Chmod(staging, info.Mode()) == nil && exchange(staging, dir) == nil {
		return nil
	}
	return moveIn(dir, staging, earlier, files)
}

func readIndex(dir, name string) *bundles.Index {
	data, _ := limits.Index.ReadFile(filepath.Join(dir, name))
	if index, err := bundles.Parse(data); err == nil {
		return index
	}
	return &bundles.Index{}
}

func filesOf(indexes ...*bundles.Index) map[string]bundles.File {
	files := map[string]bundles.File{}
	for _, index := range indexes {
		for _, part := range index.Parts {
			for _, file := range part.Files {
				files[filepath.FromSlash(file.Path)] = file
			}
		}
	}
	return files
}

// moveIn serves a folder that cannot be swapped as a whole. All is on the disk by now, so only renames remain. If they
// are cut short, the loader refuses the files that differ from the index, and the next install completes the job.
func moveIn(dir, staging string, earlier, files map[string]bundles.File) error {
	for name := range filesOf(readIndex(dir, pendingFile)) {
		if files[name].Path == "" {
			remove(dir, name)
		}
	}
	if err := fsutil.Rename(filepath.Join(staging, bundles.InstalledFile), filepath.Join(dir, pendingFile)); err != nil {
		return err
	}
	for name := range files {
		target := filepath.Join(dir, name)
		if err := os.MkdirAll(filepath.Dir(target), 0o755); err != nil {
			return err
		}
		if err := fsutil.Rename(filepath.Join(staging, name), target); err != nil {
			return fmt.Errorf("%w; close the programs that use %s, and install again", err, dir)
		}
	}
	for name := range earlier {
		if files[name].Path == "" {
			remove(dir, name)
		}
	}
	return fsutil.Rename(filepath.Join(dir, pendingFile), filepath.Join(dir, bundles.InstalledFile))
}

// remove takes a file away, and the folders that it leaves empty.
func remove(dir, name string) {
	for name != "." && os.Remove(filepath.Join(dir, name)) == nil {
		name = filepath.Dir(name)
	}
}

// replaceable reports whether staging can take dir's place unnoticed: it is like dir, which is not the working directory.
func replaceable(dir, staging string) bool {
	info, err := os.Stat(dir)
	if err != nil {
		return true
	}
	working, err := os.Stat(".")
	return (err != nil || !os.SameFile(info, working)) && alike(dir, staging)
}
