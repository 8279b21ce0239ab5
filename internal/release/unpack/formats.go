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

func isTar(head []byte) bool { return len(head) > 262 && string(head[257:262]) == "ustar" }

func walkTar(w *Walker, archive io.Reader) error {
	const block = 512
	// usualHeaders is what an entry may take without counting against [MaxTable]: a header, a long name and padding.
	const usualHeaders = 4 * block
	stream := &tarStream{source: archive}
	entries := tar.NewReader(stream)
	for {
		end := (stream.offset + block - 1) / block * block
		stream.inHeader = true
		header, err := entries.Next()
		stream.inHeader = false
		switch {
		case errors.Is(err, io.EOF) && stream.offset <= end:
			return errors.New("it lacks the mark that ends a tar archive")
		case errors.Is(err, io.EOF):
			return nil
		case err != nil:
			return err
		case header.Typeflag == tar.TypeXGlobalHeader:
			w.Comment = header.PAXRecords["comment"]
			continue
		}
		stream.headerBytes -= usualHeaders
		if err := w.Member(tarEntry(header), entries); err != nil {
			return err
		}
		// What the visitor left unread would otherwise count as a header.
		if _, err := io.Copy(io.Discard, entries); err != nil {
			return err
		}
	}
}

func tarEntry(header *tar.Header) Entry {
	// A name from an extended header would keep all of that header in memory.
	entry := Entry{Name: strings.Clone(header.Name), Mode: fs.FileMode(header.Mode).Perm(), Size: header.Size}
	switch header.Typeflag {
	case tar.TypeReg, tar.TypeGNUSparse:
	case tar.TypeDir:
		entry.Mode |= fs.ModeDir
	case tar.TypeSymlink:
		entry.Mode |= fs.ModeSymlink
		entry.Link = strings.Clone(header.Linkname)
	case tar.TypeLink:
		entry.Mode |= fs.ModeIrregular
		entry.SameAs = strings.Clone(header.Linkname)
	default:
		entry.Mode |= fs.ModeIrregular
	}
	return entry
}

// Zip returns the zip format, with decompressors that add to the standard library's or replace them.
func Zip(methods map[uint16]zip.Decompressor) Format {
	return Format{
		Matches: StartsWith("PK\x03\x04", "PK\x05\x06"),
		Seek: func(w *Walker, packed io.ReaderAt, size int64) error {
			table := &zipTable{ReaderAt: packed}
			archive, err := zip.NewReader(table, size)
			table.done = true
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
	if err := w.List(entries); err != nil {
		return err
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
		return w.Member(entry, strings.NewReader(""))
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
		target, err := io.ReadAll(io.LimitReader(content, MaxName))
		if err != nil {
			return err
		}
		entry.Link = string(target)
	}
	return w.Member(entry, content)
}

// Recorded remembers a read error, to tell a damaged source from a fault in what is made of it.
type Recorded struct {
	Source io.Reader
	Err    error
}

func (r *Recorded) Read(p []byte) (int, error) {
	n, err := r.Source.Read(p)
	if err != nil && !errors.Is(err, io.EOF) {
		r.Err = err
	}
	return n, err
}
