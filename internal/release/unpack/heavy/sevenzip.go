package heavy

import (
	"errors"
	"fmt"
	"hash/crc32"
	"io"
	"io/fs"

	"github.com/bodgit/sevenzip"

	"github.com/ggmlpack/ggmlpack/internal/release/unpack"
)

var errEncrypted = errors.New("it is encrypted")

func (limit window) walk7z(w *unpack.Walker, packed io.ReaderAt, size int64) error {
	if err := limit.check7z(packed); err != nil {
		return err
	}
	archive, err := open7z(packed, size)
	if err != nil {
		return err
	}
	entries := make([]unpack.Entry, len(archive.File))
	for i, file := range archive.File {
		entries[i] = unpack.Entry{Name: file.Name, Mode: file.Mode(), Size: int64(file.UncompressedSize)}
	}
	if err := w.List(entries); err != nil {
		return err
	}
	for i, file := range archive.File {
		if err := visit7z(w, entries[i], file); err != nil {
			return fmt.Errorf("%s: %w", file.Name, err)
		}
	}
	return nil
}

func visit7z(w *unpack.Walker, entry unpack.Entry, file *sevenzip.File) error {
	content, err := file.Open()
	if err != nil {
		return err
	}
	defer content.Close()
	// The library leaves checksums to its caller.
	sum := crc32.NewIEEE()
	summed := io.TeeReader(content, sum)
	if entry.Mode&fs.ModeSymlink != 0 {
		target, err := io.ReadAll(io.LimitReader(summed, unpack.MaxName))
		if err != nil {
			return err
		}
		entry.Link = string(target)
	}
	if err := w.Member(entry, summed); err != nil || entry.Mode.IsDir() {
		return err
	}
	if _, err := io.Copy(io.Discard, summed); err != nil {
		return err
	}
	if file.CRC32 != 0 && file.CRC32 != sum.Sum32() {
		return errors.New("its checksum is wrong")
	}
	return nil
}

func open7z(packed io.ReaderAt, size int64) (archive *sevenzip.Reader, err error) {
	// The library indexes past its tables if a header's counts disagree with each other.
	defer func() {
		if recover() != nil {
			err = errHeader7z
		}
	}()
	return sevenzip.NewReader(packed, size)
}
