package binfile

import (
	"bytes"
	"encoding/binary"
	"fmt"
	"io"
	"strings"
	"unsafe"
)

const (
	// maxTableBytes bounds all that is read of one file. The tables of libLLVM, the largest seen, take a twentieth.
	maxTableBytes = 256 << 20
	maxImports    = 4096
	maxSymbols    = 2 << 20
	// maxPath is the length of a library's name and of a list of search paths.
	maxPath = 64 << 10
	// maxCommands is the number of a Mach-O file's load commands, and of its sections.
	maxCommands = 1 << 16

	symbolBytes  = uint64(unsafe.Sizeof(Symbol{}))
	sectionBytes = uint64(unsafe.Sizeof(Section{}))
)

// reader keeps its first error, after which every read gives zeros. Parsers check once, and their loops end early.
type reader struct {
	source *io.SectionReader
	order  binary.ByteOrder
	budget uint64
	err    error
}

func (r *reader) fail(format string, args ...any) {
	if r.err == nil {
		r.err = fmt.Errorf(format, args...)
	}
}

// holds checks that a range lies inside the file.
func (r *reader) holds(what string, offset, size uint64) bool {
	if length := uint64(r.source.Size()); offset > length || size > length-offset {
		r.fail("it is cut short: %s lies beyond its %d bytes", what, length)
	}
	return r.err == nil
}

// spend counts work against the file's budget, so that tables which overlap or loop cannot take long.
func (r *reader) spend(size uint64) bool {
	if size > r.budget {
		r.fail("its tables are larger than the limit of %d MiB", maxTableBytes>>20)
	} else {
		r.budget -= size
	}
	return r.err == nil
}

// bytes returns a range of the file, or nil after an error.
func (r *reader) bytes(what string, offset, size uint64) []byte {
	if !r.holds(what, offset, size) || !r.spend(size+256) || size == 0 {
		return nil
	}
	data := make([]byte, size)
	if _, err := r.source.ReadAt(data, int64(offset)); err != nil {
		r.fail("%s: %w", what, err)
		return nil
	}
	return data
}

// strings returns a string table. It may have megabytes, and nothing else holds its bytes, so they are not copied.
func (r *reader) strings(offset, size uint64) string {
	data := r.bytes("the string table", offset, size)
	return unsafe.String(unsafe.SliceData(data), len(data))
}

// record reads a small structure. It has the full size even after an error.
func (r *reader) record(what string, offset, size uint64) record {
	data := r.bytes(what, offset, size)
	if data == nil {
		data = make([]byte, size)
	}
	return record{data, r.order}
}

// name returns the string at offset in a string table, and shares the table's memory.
func (r *reader) name(table string, offset uint64) string {
	if offset < uint64(len(table)) {
		if end := strings.IndexByte(table[offset:], 0); end >= 0 && r.spend(uint64(end)) {
			return table[offset : offset+uint64(end)]
		}
	}
	r.fail("a name lies outside its string table")
	return ""
}

// record gives the fields of a structure by their offsets.
type record struct {
	data  []byte
	order binary.ByteOrder
}

func (c record) u16(at int) uint64 { return uint64(c.order.Uint16(c.data[at:])) }
func (c record) u32(at int) uint64 { return uint64(c.order.Uint32(c.data[at:])) }
func (c record) u64(at int) uint64 { return c.order.Uint64(c.data[at:]) }

// word reads a field that has one place and width in 32-bit files and another in 64-bit ones.
func (c record) word(wide bool, at32, at64 int) uint64 {
	if wide {
		return c.u64(at64)
	}
	return c.u32(at32)
}

func (c record) text(at, size int) string {
	text, _, _ := bytes.Cut(c.data[at:at+size], []byte{0})
	return string(text)
}

// table reads count records of one size, and yields each with its index.
func (r *reader) table(what string, offset, count, size uint64) func(func(int, record) bool) {
	if count > maxSymbols {
		r.fail("%s has %d entries, above the limit of %d", what, count, maxSymbols)
	}
	data := r.bytes(what, offset, count*size)
	return func(yield func(int, record) bool) {
		for i := 0; uint64(i+1)*size <= uint64(len(data)) && r.err == nil; i++ {
			if !yield(i, record{data[uint64(i)*size:][:size], r.order}) {
				return
			}
		}
	}
}

func pick[T any](wide bool, narrow, broad T) T {
	if wide {
		return broad
	}
	return narrow
}
