package heavy

import (
	"bufio"
	"bytes"
	"encoding/binary"
	"errors"
	"io"
	"math"
	"slices"

	"github.com/bodgit/sevenzip"
	"github.com/ulikunitz/xz/lzma"

	"github.com/ggmlpack/ggmlpack/internal/release/unpack"
)

// The methods of 7z's coders, from Methods.txt.
const (
	methodCopy  = "\x00"
	methodLZMA  = "\x03\x01\x01"
	methodLZMA2 = "\x21"
	methodPPMd  = "\x03\x04\x01"
	methodZstd  = "\x04\xf7\x11\x01"
	methodAES   = "\x06\xf1\x07\x01"
)

// A zstd coder's window is not in the header, and the 7z library's own zstd reader would allow a larger one.
func init() {
	sevenzip.RegisterDecompressor(
		[]byte(methodZstd),
		func(_ []byte, _ uint64, in []io.ReadCloser) (io.ReadCloser, error) {
			if len(in) != 1 {
				return nil, errHeader7z
			}
			return innerWindow.openZstd(in[0])
		},
	)
}

// coder7z is one step in the unpacking of a folder.
type coder7z struct {
	method     string
	properties []byte
	// size is that of its output.
	size uint64
}

// memory returns the size of the coder's window.
func (c coder7z) memory() uint64 {
	switch {
	case c.method == methodLZMA && len(c.properties) == 5:
		return min(uint64(binary.LittleEndian.Uint32(c.properties[1:])), c.size)
	case c.method == methodPPMd && len(c.properties) == 5:
		return uint64(binary.LittleEndian.Uint32(c.properties[1:]))
	case c.method == methodLZMA2 && len(c.properties) == 1:
		code := min(c.properties[0], 40)
		return uint64(2|code&1) << (code/2 + 11)
	case c.method == methodZstd:
		return uint64(innerWindow)
	}
	// The other methods keep at most what Brotli does.
	return 16 << 20
}

// folders reads the coders of each folder and checks their windows. It returns the number of folders.
func (h *header7z) folders() uint64 {
	h.expect(idFolder)
	count := h.count()
	// A zero says that the folders follow here.
	h.expect(0)
	var folders [][]coder7z
	total := 0
	for range count {
		coders := h.folder()
		folders = append(folders, coders)
		total += len(coders)
		if total > unpack.MaxEntries {
			h.fail(unpack.ErrTable)
		}
	}
	h.expect(idUnpackSize)
	for _, coders := range folders {
		var largest, sum uint64
		for i := range coders {
			coders[i].size = h.number()
			largest = max(largest, coders[i].memory())
			sum += coders[i].memory()
		}
		// The filters beside a folder's main coder have small windows of their own.
		if largest > uint64(h.limit) || sum > uint64(h.limit+h.limit/2) {
			h.fail(h.limit.exceeded())
		}
	}
	if len(folders) > 0 {
		h.first = folders[0]
	}
	h.checksums(count)
	h.expect(idEnd)
	return count
}

func (h *header7z) folder() []coder7z {
	const methodLength, hasStreamCounts, hasProperties = 0x0f, 0x10, 0x20
	coders := make([]coder7z, h.upTo(maxCoders, errHeader7z))
	var inputs uint64
	for i := range coders {
		flags := h.byte()
		coders[i].method = string(h.bytes(uint64(flags & methodLength)))
		if coders[i].method == methodAES {
			h.fail(errEncrypted)
		}
		if flags&hasStreamCounts == 0 {
			inputs++
		} else {
			inputs += h.upTo(maxCoders, errHeader7z)
			// Every coder has one output.
			h.expect(1)
		}
		if flags&hasProperties != 0 {
			coders[i].properties = h.bytes(h.upTo(math.MaxUint8, errHeader7z))
		}
	}
	if len(coders) == 0 || inputs < uint64(len(coders)) || inputs > maxCoders {
		h.fail(errHeader7z)
		return nil
	}
	// Each output but the last feeds an input. The remaining inputs are packed streams, which are listed if several.
	pairs := uint64(len(coders) - 1)
	h.skipNumbers(2 * pairs)
	if packed := inputs - pairs; packed > 1 {
		h.skipNumbers(packed)
	}
	return coders
}

// decoded returns the real header, which most archives keep packed as their own first folder.
func (h *header7z) decoded(archive io.ReaderAt) (io.Reader, error) {
	if h.err != nil {
		return nil, h.err
	}
	if len(h.first) != 1 {
		return nil, errHeader7z
	}
	coder := h.first[0]
	if coder.size > unpack.MaxTable || coder.memory() > uint64(innerWindow) {
		return nil, unpack.ErrTable
	}
	packed := bufio.NewReader(io.NewSectionReader(archive, startHeaderSize+int64(h.packedAt), unpack.MaxTable))
	var plain io.Reader = packed
	var err error
	switch coder.method {
	case methodCopy:
	case methodLZMA:
		start := binary.LittleEndian.AppendUint64(slices.Clone(coder.properties), coder.size)
		plain, err = lzma.NewReader(io.MultiReader(bytes.NewReader(start), packed))
	case methodLZMA2:
		plain, err = lzma.Reader2Config{DictCap: max(int(coder.size), lzma.MinDictCap)}.NewReader2(packed)
	default:
		err = errors.New("its 7z header is packed by a method that is not read")
	}
	return io.LimitReader(plain, int64(coder.size)), err
}
