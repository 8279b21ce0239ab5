// Package archive writes tar.gz and zip files whose bytes depend on their entries alone.
package archive

import (
	"archive/tar"
	"cmp"
	"errors"
	"io"
	"io/fs"
	"runtime"
	"time"

	"github.com/klauspost/pgzip"
)

// Epoch stamps every entry. Zip cannot hold an earlier date.
var Epoch = time.Date(1980, time.January, 1, 0, 0, 0, 0, time.UTC)

// Entry describes one file or symbolic link.
type Entry struct {
	Path string
	Mode fs.FileMode
	Size int64
	Link string
	// Modified replaces Epoch where it is set.
	Modified time.Time
}

// Writer adds entries to an archive.
type Writer interface {
	// Add writes the entry and, unless it is a link, its content.
	Add(entry Entry, content io.Reader) error
	Close() error
}

type tarWriter struct {
	entries *tar.Writer
	zipped  *pgzip.Writer
}

// NewTarGz returns a Writer that compresses on several cores.
func NewTarGz(w io.Writer) Writer {
	zipped := newGzip(w)
	return tarWriter{tar.NewWriter(zipped), zipped}
}

// The fixed block size keeps the bytes the same on any number of cores.
const (
	blockSize = 1 << 20
	level     = 5
)

func newGzip(w io.Writer) *pgzip.Writer {
	// The calls fail only on arguments that are out of range.
	zipped, _ := pgzip.NewWriterLevel(w, level)
	_ = zipped.SetConcurrency(blockSize, min(2*runtime.GOMAXPROCS(0), 16))
	zipped.ModTime = time.Unix(0, 0)
	return zipped
}

func (w tarWriter) Add(entry Entry, content io.Reader) error {
	header := &tar.Header{Typeflag: tar.TypeReg, Name: entry.Path, Mode: int64(entry.Mode), Size: entry.Size, ModTime: cmp.Or(entry.Modified, Epoch)}
	if entry.Link != "" {
		header.Typeflag, header.Linkname, header.Mode, header.Size = tar.TypeSymlink, entry.Link, 0o777, 0
		return w.entries.WriteHeader(header)
	}
	if err := w.entries.WriteHeader(header); err != nil {
		return err
	}
	_, err := io.Copy(w.entries, content)
	return err
}

func (w tarWriter) Close() error { return errors.Join(w.entries.Close(), w.zipped.Close()) }
