// Package archive writes tar.gz and zip files whose bytes depend on their entries alone.
package archive

import (
	"archive/tar"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"runtime"
	"time"

	"github.com/klauspost/compress/zip"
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

// NewTarGz returns a Writer that compresses on several cores. The fixed block size keeps the bytes the same on any number.
func NewTarGz(w io.Writer) Writer {
	zipped := pgzip.NewWriter(w)
	// The call fails only on arguments that are out of range.
	_ = zipped.SetConcurrency(1<<20, min(2*runtime.GOMAXPROCS(0), 16))
	zipped.ModTime = time.Unix(0, 0)
	return tarWriter{tar.NewWriter(zipped), zipped}
}

func (w tarWriter) Add(entry Entry, content io.Reader) error {
	header := &tar.Header{Typeflag: tar.TypeReg, Name: entry.Path, Mode: int64(entry.Mode), Size: entry.Size, ModTime: Epoch}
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

type zipWriter struct{ *zip.Writer }

// NewZip returns a Writer of a zip file, which holds no links.
func NewZip(w io.Writer) Writer { return zipWriter{zip.NewWriter(w)} }

func (w zipWriter) Add(entry Entry, content io.Reader) error {
	if entry.Link != "" {
		return fmt.Errorf("%s is a link, which does not survive a zip file", entry.Path)
	}
	header := &zip.FileHeader{Name: entry.Path, Method: zip.Deflate, Modified: Epoch}
	header.SetMode(entry.Mode)
	out, err := w.CreateHeader(header)
	if err != nil {
		return err
	}
	_, err = io.Copy(out, content)
	return err
}
