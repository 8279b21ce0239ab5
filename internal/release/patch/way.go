package patch

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"os"

	"github.com/ggmlpack/ggmlpack/bundles"
	"github.com/ggmlpack/ggmlpack/internal/base/fsutil"
	"github.com/ggmlpack/ggmlpack/internal/release/unpack"
)

// Finder returns the path of a file on this machine that has the SHA-256, or "".
type Finder func(sha256 string) string

// Way makes a part's files from those that a machine has, and at most one patch.
type Way struct {
	// Download is the patch's file. Its size is 0 if the machine has every file of the part.
	Download bundles.Archive

	part bundles.Part
	// copies maps the part's paths that the patch does not hold to the files that have their content.
	copies map[string]string
	bases  []string
}

// Cheapest returns the way to the part that downloads the least, or nil if that is the part's own archive.
func (l *List) Cheapest(part bundles.Part, find Finder) *Way {
	if way := newWay(part, Patch{}, find); way != nil {
		return way
	}
	for _, p := range l.For(part) {
		if way := newWay(part, p, find); way != nil {
			return way
		}
	}
	return nil
}

// newWay returns nil if the machine lacks a file that the patch needs. The zero patch holds no file.
func newWay(part bundles.Part, p Patch, find Finder) *Way {
	way := &Way{Download: p.Archive, part: part, copies: map[string]string{}}
	for _, sum := range p.Bases {
		path := find(sum)
		if path == "" {
			return nil
		}
		way.bases = append(way.bases, path)
	}
	if p.Archive.Size > 0 && len(p.Files) == 0 {
		return way
	}
	held := map[string]bool{}
	for _, path := range p.Files {
		held[path] = true
	}
	for _, file := range part.Files {
		if file.Link != "" || file.Size == 0 || held[file.Path] {
			continue
		}
		source := find(file.SHA256)
		if source == "" {
			return nil
		}
		way.copies[file.Path] = source
	}
	return way
}

// Walk is [unpack.Walk] for a patch: it calls visit for each of the part's files, in the index's order.
// A file's hash is known only after visit returns, so the caller must discard its work if Walk fails.
func (w *Way) Walk(patch io.Reader, visit unpack.Visit) error {
	base, err := join(w.bases)
	if err != nil {
		return err
	}
	patched, err := NewReader(patch, base)
	if err != nil {
		return err
	}
	defer patched.Close()
	for _, file := range w.part.Files {
		if err := w.visitFile(file, patched, visit); err != nil {
			return fmt.Errorf("%s of part %s: %w", file.Path, w.part.ID, err)
		}
	}
	return nil
}

func (w *Way) visitFile(file bundles.File, source io.Reader, visit unpack.Visit) error {
	if file.Link != "" {
		return visit(file, bytes.NewReader(nil))
	}
	if path, ok := w.copies[file.Path]; ok {
		stored, err := os.Open(path)
		if err != nil {
			return err
		}
		defer stored.Close()
		source = stored
	}
	hasher := fsutil.NewHasher()
	content := io.TeeReader(io.LimitReader(source, file.Size), hasher)
	if err := visit(file, content); err != nil {
		return err
	}
	if _, err := io.Copy(io.Discard, content); err != nil {
		return err
	}
	if hasher.SHA256() != file.SHA256 {
		return unpack.ErrDamaged
	}
	return nil
}

// joined reads several files as one. It opens each only while it reads, as a part may have thousands.
type joined []joinedFile

type joinedFile struct {
	path string
	size int64
}

// join returns nil for no files.
func join(paths []string) (io.ReaderAt, error) {
	if len(paths) == 0 {
		return nil, nil
	}
	var files joined
	for _, path := range paths {
		info, err := os.Stat(path)
		if err != nil {
			return nil, err
		}
		files = append(files, joinedFile{path, info.Size()})
	}
	return files, nil
}

func (j joined) ReadAt(p []byte, offset int64) (int, error) {
	done := 0
	for _, file := range j {
		if offset >= file.size {
			offset -= file.size
			continue
		}
		length := int(min(int64(len(p)-done), file.size-offset))
		if err := file.readAt(p[done:done+length], offset); err != nil {
			return done, err
		}
		done += length
		if done == len(p) {
			return done, nil
		}
		offset = 0
	}
	return done, io.EOF
}

func (f joinedFile) readAt(p []byte, offset int64) error {
	file, err := os.Open(f.path)
	if err != nil {
		return err
	}
	defer file.Close()
	_, err = file.ReadAt(p, offset)
	if errors.Is(err, io.EOF) {
		return fmt.Errorf("%s became shorter while it was read", f.path)
	}
	return err
}
