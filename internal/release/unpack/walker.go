package unpack

import (
	"bufio"
	"bytes"
	"errors"
	"io"
	"io/fs"
	"os"
	"slices"

	"github.com/klauspost/compress/gzip"
)

// HeadSize is how many of a file's first bytes tell its format.
const HeadSize = 512

// ErrNoArchive means that the input is in none of the walker's formats.
var ErrNoArchive = errors.New("it is not a zip or tar file")

// Entry is one member of an archive.
type Entry struct {
	// Name is as the archive gives it, so it may lead out of the folder. The visitor must check it.
	Name string
	// Mode has the permissions and the type. A hard link's type is fs.ModeIrregular.
	Mode fs.FileMode
	Size int64
	// Link is the target of a symbolic link, and SameAs that of a hard link.
	Link, SameAs string
}

// Format is a kind of archive or compression. It has one of Decompress, Stream and Seek.
type Format struct {
	Matches    func(head []byte) bool
	Decompress func(packed io.Reader) (io.ReadCloser, error)
	// Stream walks an archive that is read from start to end, and Seek one that needs random access.
	Stream func(w *Walker, archive io.Reader) error
	Seek   func(w *Walker, archive io.ReaderAt, size int64) error
}

// Formats are told apart by content. The first that matches is used.
type Formats []Format

// Light holds the formats that ggmlpack writes: tar, gzip and zip. Package heavy has the rest.
var Light = Formats{
	Zip(nil),
	{Matches: StartsWith("\x1f\x8b\x08"), Decompress: gunzip},
	{Matches: isTar, Stream: walkTar},
}

func gunzip(packed io.Reader) (io.ReadCloser, error) { return gzip.NewReader(packed) }

// StartsWith returns a test for any of the given magic numbers.
func StartsWith(magics ...string) func(head []byte) bool {
	return func(head []byte) bool {
		return slices.ContainsFunc(magics, func(magic string) bool { return bytes.HasPrefix(head, []byte(magic)) })
	}
}

// Of returns the format of a file that starts with head, or the zero Format.
func (f Formats) Of(head []byte) (format Format, found bool) {
	if i := slices.IndexFunc(f, func(format Format) bool { return format.Matches(head) }); i >= 0 {
		return f[i], true
	}
	return Format{}, false
}

// Walker visits the entries of one archive.
type Walker struct {
	Formats Formats
	// Visit is called for each entry in the archive's order, folders included. Only a regular file has content.
	Visit func(entry Entry, content io.Reader) error
	// Listed, if set, gets all entries before the first visit, where the format has a table of them.
	Listed func(entries []Entry) error
	// Comment is the archive's comment, once the walk has ended.
	Comment string

	visited tally
}

// List is how a format hands over its table of entries. An archive past the limits is refused before any is unpacked.
func (w *Walker) List(entries []Entry) error {
	var listed tally
	for _, entry := range entries {
		if err := listed.add(entry); err != nil {
			return err
		}
	}
	if w.Listed == nil {
		return nil
	}
	return w.Listed(entries)
}

// Member is how a format hands over one entry. It counts the entry against the limits, and visits it.
func (w *Walker) Member(entry Entry, content io.Reader) error {
	if err := w.visited.add(entry); err != nil {
		return err
	}
	return w.Visit(entry, content)
}

// Path walks the archive at a path.
func (w *Walker) Path(name string) error {
	file, err := os.Open(name)
	if err != nil {
		return err
	}
	defer file.Close()
	info, err := file.Stat()
	if err != nil {
		return err
	}
	return w.File(file, info.Size())
}

// File walks an archive in any of the walker's formats.
func (w *Walker) File(archive io.ReaderAt, size int64) error {
	head := make([]byte, HeadSize)
	n, _ := archive.ReadAt(head, 0)
	if format, _ := w.Formats.Of(head[:n]); format.Seek != nil {
		return format.Seek(w, archive, size)
	}
	return w.Stream(io.NewSectionReader(archive, 0, size))
}

// Stream walks an archive, compressed or not, whose format needs no random access.
func (w *Walker) Stream(archive io.Reader) error {
	content := bufio.NewReaderSize(archive, 256<<10)
	head, err := content.Peek(HeadSize)
	format, _ := w.Formats.Of(head)
	if format.Decompress != nil {
		var plain io.ReadCloser
		if plain, err = format.Decompress(content); err != nil {
			return err
		}
		defer plain.Close()
		content = bufio.NewReaderSize(plain, 64<<10)
		head, err = content.Peek(HeadSize)
		format, _ = w.Formats.Of(head)
	}
	switch {
	case err != nil && !errors.Is(err, io.EOF):
		return err
	case bytes.Equal(head, make([]byte, HeadSize)):
		// A tar archive with no entry is all zeros.
		format.Stream = walkTar
	case format.Stream == nil:
		return ErrNoArchive
	}
	if err := format.Stream(w, content); err != nil {
		return err
	}
	// The compressor's checksum follows the archive's padding.
	_, err = io.Copy(io.Discard, io.LimitReader(content, 16<<20))
	return err
}
