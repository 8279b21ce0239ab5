package inventory

import (
	"bufio"
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"runtime"
	"slices"

	"golang.org/x/sync/errgroup"

	"github.com/ggmlpack/ggmlpack/bundles"
	"github.com/ggmlpack/ggmlpack/internal/base/fault"
	"github.com/ggmlpack/ggmlpack/internal/base/fsutil"
	"github.com/ggmlpack/ggmlpack/internal/release/unpack"
	"github.com/ggmlpack/ggmlpack/internal/release/unpack/heavy"
)

// Read reads the folder, archive or single library at a path, which it tells apart by content.
func Read(ctx context.Context, name string, limits Limits) (*Tree, error) {
	r := NewReader(limits)
	r.Tree.Name = filepath.Base(name)
	info, err := os.Stat(name)
	switch {
	case err != nil:
		return nil, fault.Inputf("cannot read %s: %w", name, errors.Unwrap(err))
	case info.IsDir():
		err = r.folder(ctx, name)
	case info.Mode().IsRegular():
		err = r.single(ctx, name, info.Size())
	default:
		err = refusef("it is neither a file nor a folder")
	}
	return r.Tree, Explain(ctx, name, err)
}

// Explain turns an error of a [Reader] into one for the user.
func Explain(ctx context.Context, name string, err error) error {
	switch {
	case err == nil:
		return nil
	case ctx.Err() != nil:
		return ctx.Err()
	case errors.Is(err, unpack.ErrNoArchive):
		return fault.Inputf("cannot audit %s: it is not a library, a program, or a tar, zip, 7z, deb or rpm archive", name)
	case isRefusal(err), errors.Is(err, fs.ErrPermission):
		return fault.Inputf("cannot audit %s: %w", name, err)
	}
	return fault.Inputf("%s is damaged or cut short (%w); fetch or pack it again", name, err)
}

func (r *Reader) single(ctx context.Context, name string, size int64) error {
	source, err := os.Open(name)
	if err != nil {
		return err
	}
	defer source.Close()
	head, _ := bufio.NewReader(source).Peek(headSize)
	if isBinary(name, head) || !isArchive(head) && NamedLikeLibrary(name) {
		file := &File{Path: filepath.Base(name), Size: size, thorough: true}
		file.readFromDisk(name, false)
		r.Tree.Name = ""
		r.Tree.Add(file)
		r.lookAround(filepath.Dir(name))
		return nil
	}
	return r.walker(ctx, heavy.Packages, ".", 1).File(source, size)
}

func (r *Reader) folder(ctx context.Context, root string) error {
	// WalkDir does not enter a root that is a link.
	root, err := filepath.EvalSymlinks(root)
	if err != nil {
		return err
	}
	var files []*File
	indexed := false
	err = filepath.WalkDir(root, func(onDisk string, entry fs.DirEntry, err error) error {
		if err != nil || entry.IsDir() {
			if err == nil && entry.Name() == ".git" {
				return fs.SkipDir
			}
			return err
		}
		name, _ := filepath.Rel(root, onDisk)
		file := &File{Path: filepath.ToSlash(name)}
		info, err := entry.Info()
		switch {
		case err != nil:
			return err
		case info.Mode()&fs.ModeSymlink != 0:
			file.Link, err = os.Readlink(onDisk)
			file.Link = filepath.ToSlash(file.Link)
		case info.Mode().IsRegular():
			file.Size = info.Size()
			files = append(files, file)
		case NamedLikeLibrary(file.Path):
			file.Err = errors.New("it is not a regular file")
		}
		indexed = indexed || entry.Name() == bundles.InstalledFile
		r.Tree.Add(file)
		return errors.Join(err, r.budget.admit(ctx, file.Path, 0))
	})
	if err != nil {
		return err
	}
	// The largest file takes longest, so it starts first.
	slices.SortStableFunc(files, func(a, b *File) int { return cmp.Compare(b.Size, a.Size) })
	archives := make([]bool, len(files))
	group, reading := errgroup.WithContext(ctx)
	// More readers would only add to the memory that symbol tables take at one time.
	group.SetLimit(min(runtime.GOMAXPROCS(0), 2))
	for i, file := range files {
		group.Go(func() error {
			if err := reading.Err(); err != nil {
				return err
			}
			file.thorough = indexed
			archives[i] = file.readFromDisk(filepath.Join(root, file.Path), indexed)
			return r.budget.keep(file)
		})
	}
	if err := group.Wait(); err != nil {
		return err
	}
	for i, file := range files {
		if archives[i] {
			if err := r.archiveFromDisk(ctx, file, filepath.Join(root, file.Path)); err != nil {
				return fmt.Errorf("%s: %w", file.Path, err)
			}
		}
	}
	return nil
}

// readFromDisk reads only the tables of a binary, not its bulk. It leaves an archive to the caller.
func (f *File) readFromDisk(onDisk string, hash bool) (archive bool) {
	source, err := os.Open(onDisk)
	if err != nil {
		f.Err = errors.Unwrap(err)
		return false
	}
	defer source.Close()
	head := make([]byte, headSize)
	n, err := source.ReadAt(head, 0)
	head = head[:n]
	f.Unchecked = uncheckedKind(head)
	switch {
	case err != nil && !errors.Is(err, io.EOF):
		f.Err = err
	case isBinary(f.Path, head):
		f.readBinary(source)
	case isArchive(head):
		archive = true
	default:
		if err := f.fillText(source); err != nil {
			f.Err = err
		}
	}
	if hash {
		f.SHA256, _, _ = fsutil.HashFile(onDisk)
	}
	return archive
}

func (r *Reader) archiveFromDisk(ctx context.Context, file *File, onDisk string) error {
	source, err := os.Open(onDisk)
	if err != nil {
		return err
	}
	defer source.Close()
	content := bufio.NewReader(source)
	if needsSeeking(content) {
		err = r.walker(ctx, heavy.Inner, file.Path, 1).File(source, file.Size)
	} else {
		err = r.nested(ctx, file, content, 1)
	}
	if isRefusal(err) {
		return err
	}
	file.Err = err
	return nil
}
