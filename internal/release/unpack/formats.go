package unpack

import (
	"archive/tar"
	"archive/zip"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"strings"
)

const maxLinkSize = 4096

func isTar(head []byte) bool { return len(head) > 262 && string(head[257:262]) == "ustar" }

func walkTar(w *Walker, archive io.Reader) error {
	const block = 512
	counted := &Recorded{Source: archive}
	for entries := tar.NewReader(counted); ; {
		end := (counted.Count + block - 1) / block * block
		header, err := entries.Next()
		switch {
		case errors.Is(err, io.EOF) && counted.Count <= end:
			return errors.New("it lacks the mark that ends a tar archive")
		case errors.Is(err, io.EOF):
			return nil
		case err != nil:
			return err
		}
		entry := Entry{Name: header.Name, Mode: fs.FileMode(header.Mode).Perm(), Size: header.Size}
		switch header.Typeflag {
		case tar.TypeXGlobalHeader:
			w.Comment = header.PAXRecords["comment"]
			continue
		case tar.TypeReg, tar.TypeGNUSparse:
		case tar.TypeDir:
			entry.Mode |= fs.ModeDir
		case tar.TypeSymlink:
			entry.Mode = entry.Mode | fs.ModeSymlink
			entry.Link = header.Linkname
		case tar.TypeLink:
			entry.Mode = entry.Mode | fs.ModeIrregular
			entry.SameAs = header.Linkname
		default:
			entry.Mode |= fs.ModeIrregular
		}
		if err := w.Visit(entry, entries); err != nil {
			return err
		}
	}
}

// Zip returns the zip format, with decompressors that add to the standard library's or replace them.
func Zip(methods map[uint16]zip.Decompressor) Format {
	return Format{
		Matches: StartsWith("PK\x03\x04", "PK\x05\x06"),
		Seek: func(w *Walker, packed io.ReaderAt, size int64) error {
			archive, err := zip.NewReader(packed, size)
			if err != nil && !errors.Is(err, zip.ErrInsecurePath) {
				return err
			}
			for method, decompressor := range methods {
				archive.RegisterDecompressor(method, decompressor)
			}
			return walkZip(w, archive)
		},
	}
}

func walkZip(w *Walker, archive *zip.Reader) error {
	w.Comment = archive.Comment
	entries := make([]Entry, len(archive.File))
	for i, file := range archive.File {
		// PowerShell's Compress-Archive writes backslashes.
		entries[i] = Entry{
			Name: strings.ReplaceAll(file.Name, `\`, "/"),
			Mode: file.Mode(),
			Size: int64(file.UncompressedSize64),
		}
		if strings.HasSuffix(entries[i].Name, "/") {
			entries[i].Mode |= fs.ModeDir
		} else if file.Mode()&(fs.ModeDir|fs.ModeSymlink) == 0 {
			// `zip` marks what it read from a pipe as one.
			entries[i].Mode &^= fs.ModeType
		}
	}
	if w.Listed != nil {
		if err := w.Listed(entries); err != nil {
			return err
		}
	}
	for i, file := range archive.File {
		if err := visitZipped(w, entries[i], file); err != nil {
			return fmt.Errorf("%s: %w", file.Name, err)
		}
	}
	return nil
}

func visitZipped(w *Walker, entry Entry, file *zip.File) error {
	if entry.Mode.IsDir() {
		return w.Visit(entry, strings.NewReader(""))
	}
	if encrypted := file.Flags&1 != 0; encrypted {
		return errors.New("it is encrypted")
	}
	content, err := file.Open()
	if err != nil {
		return err
	}
	defer content.Close()
	if entry.Mode&fs.ModeSymlink != 0 {
		target, err := io.ReadAll(io.LimitReader(content, maxLinkSize))
		if err != nil {
			return err
		}
		entry.Link = string(target)
	}
	return w.Visit(entry, content)
}

// Recorded remembers a read error, to tell a damaged source from a fault in what is made of it.
type Recorded struct {
	Source io.Reader
	Count  int64
	Err    error
}

func (r *Recorded) Read(p []byte) (int, error) {
	n, err := r.Source.Read(p)
	r.Count += int64(n)
	if err != nil && !errors.Is(err, io.EOF) {
		r.Err = err
	}
	return n, err
}
