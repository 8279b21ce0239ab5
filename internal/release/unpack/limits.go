package unpack

import (
	"bytes"
	"encoding/binary"
	"errors"
	"fmt"
	"io"

	"github.com/ggmlpack/ggmlpack/internal/base/fault"
)

// The limits of any one archive. A whole ROCm, the largest that users bring, has 30,000 entries and 30 GB.
const (
	MaxEntries = 1_000_000
	// MaxBytes counts the entries' unpacked sizes.
	MaxBytes = 64_000_000_000
	// MaxName is the length of an entry's path, or of a link's target.
	MaxName = 4096
	// MaxTable is the size of an archive's table of contents, which is held in memory.
	MaxTable = 64_000_000
)

// ErrLimit is wrapped by every error that means an archive is past a limit. Such an archive need not be damaged.
var ErrLimit = errors.New("past a limit")

// Limitf formats an error that matches [ErrLimit].
func Limitf(format string, args ...any) error {
	return fault.Mark(fmt.Errorf(format, args...), ErrLimit)
}

// The errors for the limits that several formats meet.
var (
	ErrEntries = Limitf("it holds more than the limit of %d entries; split it up", MaxEntries)
	ErrTable   = Limitf("its headers take more than the limit of %d MB; split it up", MaxTable/1_000_000)
)

// tally counts the entries of one archive against the limits.
type tally struct{ entries, bytes int64 }

func (t *tally) add(entry Entry) error {
	t.entries++
	switch {
	case t.entries > MaxEntries:
		return ErrEntries
	case max(len(entry.Name), len(entry.Link), len(entry.SameAs)) > MaxName:
		return Limitf("the path of the entry %.60q is longer than the limit of %d bytes", entry.Name, MaxName)
	case entry.Size < 0 || entry.Size > MaxBytes-t.bytes:
		return Limitf("with %q it unpacks to more than the limit of %d GB; split it up", entry.Name, MaxBytes/1_000_000_000)
	}
	t.bytes += entry.Size
	return nil
}

// zipTable stops archive/zip, which reads a zip's whole table of contents when it opens one, at the limits.
type zipTable struct {
	io.ReaderAt
	read int64
	// done is set once the table has been read. The entries' content comes through the same reader.
	done bool
}

func (z *zipTable) ReadAt(p []byte, offset int64) (int, error) {
	n, err := z.ReaderAt.ReadAt(p, offset)
	if z.done {
		return n, err
	}
	z.read += int64(n)
	if z.read > MaxTable {
		return 0, ErrTable
	}
	// The Zip64 end record states the number of entries, for which archive/zip reserves memory.
	const endRecord, countAt = "PK\x06\x06", 32
	if n >= countAt+8 && bytes.HasPrefix(p, []byte(endRecord)) && binary.LittleEndian.Uint64(p[countAt:]) > MaxEntries {
		return 0, ErrEntries
	}
	return n, err
}

// tarStream stops archive/tar, which reads any number of extended headers before it gives an entry, at [MaxTable].
type tarStream struct {
	source io.Reader
	offset int64
	// inHeader is set while the next entry is looked for. headerBytes counts what was read at those times.
	inHeader    bool
	headerBytes int64
}

func (t *tarStream) Read(p []byte) (int, error) {
	if t.headerBytes > MaxTable {
		return 0, ErrTable
	}
	n, err := t.source.Read(p)
	t.offset += int64(n)
	if t.inHeader {
		t.headerBytes += int64(n)
	}
	return n, err
}
