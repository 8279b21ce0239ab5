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

func (e Entry) tarHeader() *tar.Header {
	header := &tar.Header{
		Typeflag: tar.TypeReg,
		Name:     e.Path,
		Mode:     int64(e.Mode),
		Size:     e.Size,
		ModTime:  cmp.Or(e.Modified, Epoch),
	}
	if e.Link != "" {
		header.Typeflag = tar.TypeSymlink
		header.Linkname = e.Link
		header.Mode = 0o777
		header.Size = 0
	}
	return header
}

func (w tarWriter) Add(entry Entry, content io.Reader) error {
	if err := w.entries.WriteHeader(entry.tarHeader()); err != nil || entry.Link != "" {
		return err
	}
	_, err := io.Copy(w.entries, content)
	return err
}

func (w tarWriter) Close() error { return errors.Join(w.entries.Close(), w.zipped.Close()) }
