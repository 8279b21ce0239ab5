package heavy

import (
	"bufio"
	"bytes"
	"encoding/binary"
	"errors"
	"hash/crc32"
	"io"
	"math/bits"

	"github.com/ggmlpack/ggmlpack/internal/release/unpack"
)

// The marks in a 7z header, from 7zFormat.txt.
const (
	idEnd           = 0x00
	idHeader        = 0x01
	idMainStreams   = 0x04
	idFiles         = 0x05
	idPackInfo      = 0x06
	idUnpackInfo    = 0x07
	idSubStreams    = 0x08
	idSize          = 0x09
	idCRC           = 0x0a
	idFolder        = 0x0b
	idUnpackSize    = 0x0c
	idStreamCounts  = 0x0d
	idEncodedHeader = 0x17

	startHeaderSize = 32
	// maxCoders is 7-Zip's own limit on the coders of one folder, and on their streams.
	maxCoders = 64
)

var errHeader7z = errors.New("its 7z header is malformed")

// check7z holds the counts and windows that a 7z header states to the limits. The 7z library reserves memory for
// whatever the header states, so this has to come first.
func (limit window) check7z(archive io.ReaderAt) error {
	start := make([]byte, startHeaderSize)
	if _, err := archive.ReadAt(start, 0); err != nil {
		return io.ErrUnexpectedEOF
	}
	if crc32.ChecksumIEEE(start[12:]) != binary.LittleEndian.Uint32(start[8:]) {
		return errHeader7z
	}
	offset := binary.LittleEndian.Uint64(start[12:])
	size := binary.LittleEndian.Uint64(start[20:])
	if size > unpack.MaxTable {
		return unpack.ErrTable
	}
	header := newHeader7z(io.NewSectionReader(archive, startHeaderSize+int64(offset), int64(size)), limit)
	if header.take(idEncodedHeader) {
		header.streams()
		plain, err := header.decoded(archive)
		if err != nil {
			return err
		}
		header = newHeader7z(plain, limit)
	}
	header.expect(idHeader)
	if header.take(idMainStreams) {
		header.streams()
	}
	if header.take(idFiles) {
		header.count()
	}
	return header.err
}

// header7z reads a header. It keeps its first error, after which every read gives zeros.
type header7z struct {
	in    *bufio.Reader
	limit window
	err   error
	// packedAt is where the packed streams start, and first the coders of the first folder.
	packedAt uint64
	first    []coder7z
}

func newHeader7z(in io.Reader, limit window) *header7z {
	return &header7z{in: bufio.NewReader(in), limit: limit}
}

func (h *header7z) fail(err error) {
	if h.err == nil {
		h.err = err
	}
}

func (h *header7z) byte() byte {
	if h.err != nil {
		return 0
	}
	b, err := h.in.ReadByte()
	if err != nil {
		h.fail(errHeader7z)
	}
	return b
}

func (h *header7z) bytes(n uint64) []byte {
	data := make([]byte, n)
	for i := range data {
		data[i] = h.byte()
	}
	return data
}

// take reads the mark if it comes next.
func (h *header7z) take(id byte) bool {
	next, _ := h.in.Peek(1)
	found := h.err == nil && bytes.Equal(next, []byte{id})
	if found {
		h.byte()
	}
	return found
}

func (h *header7z) expect(id byte) {
	if !h.take(id) {
		h.fail(errHeader7z)
	}
}

// number reads an integer, whose first byte has a leading 1 bit for each byte that follows.
func (h *header7z) number() uint64 {
	first := h.byte()
	more := bits.LeadingZeros8(^first)
	value := uint64(first&(0x7f>>more)) << (8 * more)
	for i := range more {
		value |= uint64(h.byte()) << (8 * i)
	}
	return value
}

func (h *header7z) upTo(most uint64, tooLarge error) uint64 {
	value := h.number()
	if value > most {
		h.fail(tooLarge)
		return 0
	}
	return value
}

func (h *header7z) count() uint64 { return h.upTo(unpack.MaxEntries, unpack.ErrEntries) }

func (h *header7z) skipNumbers(count uint64) {
	for range count {
		h.number()
	}
}

// checksums passes over an optional list of checksums.
func (h *header7z) checksums(count uint64) {
	if !h.take(idCRC) {
		return
	}
	present := count
	if allPresent := h.byte() != 0; !allPresent {
		present = 0
		for _, flags := range h.bytes((count + 7) / 8) {
			present += uint64(bits.OnesCount8(flags))
		}
	}
	h.bytes(4 * present)
}

func (h *header7z) streams() {
	if h.take(idPackInfo) {
		h.packedAt = h.number()
		packed := h.count()
		if h.take(idSize) {
			h.skipNumbers(packed)
		}
		h.checksums(packed)
		h.expect(idEnd)
	}
	var folders uint64
	if h.take(idUnpackInfo) {
		folders = h.folders()
	}
	if h.take(idSubStreams) {
		h.subStreams(folders)
	}
	h.expect(idEnd)
}

// subStreams reads how each folder, which is one packed run of data, divides into files.
func (h *header7z) subStreams(folders uint64) {
	files := folders
	var sizes uint64
	if h.take(idStreamCounts) {
		files = 0
		for range folders {
			count := h.count()
			files += count
			// The size of a folder's last file is not stated.
			sizes += max(count, 1) - 1
		}
	}
	if files > unpack.MaxEntries {
		h.fail(unpack.ErrEntries)
		return
	}
	if h.take(idSize) {
		h.skipNumbers(sizes)
	}
	h.checksums(files)
	h.expect(idEnd)
}
