package gpucode

import (
	"bufio"
	"compress/zlib"
	"encoding/binary"
	"errors"
	"fmt"
	"io"
	"strings"

	"github.com/klauspost/compress/zstd"
)

// The layouts are those of clang-offload-bundler.
const (
	bundleMagic     = "__CLANG_OFFLOAD_BUNDLE__"
	compressedMagic = "CCOB"
	methodZlib      = 0
	methodZstd      = 1
	// maxBundles spares unpacking the bundle of every source file: one build gives them all the same targets.
	maxBundles = 4
	// maxWindow is twice what zstd's highest level and its long-distance matching use.
	maxWindow = 256 << 20
)

func readOffloadBundles(content *io.SectionReader, names found) error {
	at := skipPadding(content, 0)
	for count := 0; at < content.Size() && count < maxBundles; count++ {
		rest := bufio.NewReader(io.NewSectionReader(content, at, content.Size()-at))
		read := readBundle
		if magic, _ := rest.Peek(len(compressedMagic)); string(magic) == compressedMagic {
			read = readCompressedBundle
		}
		size, err := read(rest, names)
		// The first version of the compressed form does not say where it ends.
		if err != nil || size == 0 {
			return err
		}
		if size > uint64(content.Size()-at) {
			return io.ErrUnexpectedEOF
		}
		at = skipPadding(content, at+int64(size))
	}
	return nil
}

// readBundle adds a bundle's targets, and returns its size.
func readBundle(source io.Reader, names found) (size uint64, err error) {
	entries, err := readBundleEntries(source)
	for _, entry := range entries {
		if entry.target() != "" && entry.size > 0 {
			names.add(entry.target(), "")
		}
	}
	return bundleSize(entries), err
}

// bundleEntry is the code of one target, or the host's empty entry.
type bundleEntry struct {
	offset, size uint64
	// id reads "hipv4-amdgcn-amd-amdhsa--gfx906:xnack-".
	id string
}

func (e bundleEntry) target() string {
	_, target, ok := strings.Cut(e.id, "-gfx")
	if !ok {
		return ""
	}
	target, _, _ = strings.Cut(target, ":")
	return "gfx" + target
}

func bundleSize(entries []bundleEntry) (size uint64) {
	for _, entry := range entries {
		size = max(size, entry.offset+entry.size)
	}
	return size
}

func readBundleEntries(source io.Reader) ([]bundleEntry, error) {
	var header struct {
		Magic [len(bundleMagic)]byte
		Count uint64
	}
	if err := binary.Read(source, binary.LittleEndian, &header); err != nil {
		return nil, err
	}
	if string(header.Magic[:]) != bundleMagic || header.Count > 1024 {
		return nil, errors.New("an offload bundle has a wrong header")
	}
	var entries []bundleEntry
	for range header.Count {
		var entry struct{ Offset, Size, IDSize uint64 }
		if err := binary.Read(source, binary.LittleEndian, &entry); err != nil {
			return nil, err
		}
		if entry.IDSize > 1024 || entry.Offset+entry.Size < entry.Offset {
			return nil, errors.New("an offload bundle's entry has no usable name or size")
		}
		id := make([]byte, entry.IDSize)
		if _, err := io.ReadFull(source, id); err != nil {
			return nil, err
		}
		entries = append(entries, bundleEntry{entry.Offset, entry.Size, string(id)})
	}
	return entries, nil
}

func readCompressedBundle(source io.Reader, names found) (size uint64, err error) {
	var header struct {
		_               [len(compressedMagic)]byte
		Version, Method uint16
	}
	if err := binary.Read(source, binary.LittleEndian, &header); err != nil {
		return 0, err
	}
	// The packed size, where there is one, comes before the unpacked size and a hash.
	length, known := map[uint16]int{1: 12, 2: 16, 3: 24}[header.Version]
	if !known {
		return 0, fmt.Errorf("a compressed offload bundle has the unknown version %d", header.Version)
	}
	sizes := make([]byte, length)
	if _, err := io.ReadFull(source, sizes); err != nil {
		return 0, err
	}
	switch header.Version {
	case 2:
		size = uint64(binary.LittleEndian.Uint32(sizes))
	case 3:
		size = binary.LittleEndian.Uint64(sizes)
	}
	plain, err := decompress(header.Method, source)
	if err != nil {
		return 0, err
	}
	defer plain.Close()
	_, err = readBundle(plain, names)
	return size, err
}

func decompress(method uint16, source io.Reader) (io.ReadCloser, error) {
	switch method {
	case methodZlib:
		return zlib.NewReader(source)
	case methodZstd:
		plain, err := zstd.NewReader(
			source,
			zstd.WithDecoderConcurrency(1),
			zstd.WithDecoderLowmem(true),
			zstd.WithDecoderMaxWindow(maxWindow),
		)
		if err != nil {
			return nil, err
		}
		return plain.IOReadCloser(), nil
	}
	return nil, fmt.Errorf("an offload bundle has the unknown compression method %d", method)
}
