package gpucode

import (
	"bytes"
	"debug/elf"
	"errors"
	"fmt"
	"io"
	"maps"
	"regexp"
	"slices"
	"sync"

	"github.com/klauspost/compress/zstd"
	"github.com/pierrec/lz4/v4"

	"github.com/ggmlpack/ggmlpack/internal/inspect/binfile"
)

// Orphan is a kernel or device variable that a binary registers with CUDA and lacks the code for.
type Orphan struct {
	// Name is mangled.
	Name string
	// Target is set if only some targets lack it, to one of them.
	Target string
}

// maxUnpacked bounds one image and one section of constants. ggml's largest image has a few tens of MB.
const maxUnpacked = 512 << 20

// Orphans compares the names that a binary registers with its CUDA code. A stripped binary has no list of them, so
// each mangled name among its constant strings counts as one. A kernel with a C name is not seen.
func Orphans(source io.ReaderAt, file *binfile.File) ([]Orphan, error) {
	section := func(names ...string) *io.SectionReader {
		if i := slices.IndexFunc(
			file.Sections,
			func(s binfile.Section) bool { return slices.Contains(names, s.Name) },
		); i >= 0 {
			return io.NewSectionReader(source, file.Sections[i].Offset, file.Sections[i].Size)
		}
		return nil
	}
	code := section(".nv_fatbin", ".nv_fatb")
	constants := section(".rodata", ".rdata")
	if code == nil || constants == nil {
		return nil, nil
	}
	registered, err := mangledStrings(constants)
	if err != nil || len(registered) == 0 {
		return nil, err
	}
	// Each source file has a fatbin, and all of its images should hold the same names.
	targets := map[int64][]string{}
	holders := map[string][]image{}
	err = eachImage(code, func(im image) error {
		if im.Kind != kindPTX && im.Kind != kindCubin {
			return nil
		}
		names, err := im.names(code)
		for _, name := range names {
			if registered[name] {
				holders[name] = append(holders[name], im)
			}
		}
		targets[im.fatbin] = append(targets[im.fatbin], im.target())
		return err
	})
	if err != nil {
		return nil, fmt.Errorf("its CUDA code is damaged: %w", err)
	}
	var orphans []Orphan
	for _, name := range slices.Sorted(maps.Keys(registered)) {
		if held := holders[name]; len(held) == 0 {
			orphans = append(orphans, Orphan{Name: name})
		} else if target := firstLacking(targets[held[0].fatbin], held); target != "" {
			orphans = append(orphans, Orphan{name, target})
		}
	}
	return orphans, nil
}

func firstLacking(targets []string, held []image) string {
	for _, target := range targets {
		if !slices.ContainsFunc(held, func(im image) bool { return im.target() == target }) {
			return target
		}
	}
	return ""
}

var mangled = regexp.MustCompile(`^_Z[NL\d][\w$]{3,}$`)

func mangledStrings(constants *io.SectionReader) (map[string]bool, error) {
	data, err := io.ReadAll(io.LimitReader(constants, maxUnpacked))
	names := map[string]bool{}
	for text := range bytes.SplitSeq(data, []byte{0}) {
		if bytes.HasPrefix(text, []byte("_Z")) && mangled.Match(text) {
			names[string(text)] = true
		}
	}
	return names, err
}

var ptxName = regexp.MustCompile(`\s(_Z[\w$]+)`)

// names returns what an image defines.
func (im image) names(code *io.SectionReader) (names []string, err error) {
	data, err := im.unpack(code)
	if err != nil {
		return nil, err
	}
	if im.Kind == kindPTX {
		for line := range bytes.Lines(data) {
			// Only declarations start in the first column.
			if line[0] == '.' && !bytes.HasPrefix(line, []byte(".extern")) {
				if match := ptxName.FindSubmatch(line); match != nil {
					names = append(names, string(match[1]))
				}
			}
		}
		return names, nil
	}
	// An older cubin has the toolkit's number where ELF has its version, which debug/elf refuses.
	if len(data) >= 24 {
		copy(data[20:], "\x01\x00\x00\x00")
	}
	cubin, err := elf.NewFile(bytes.NewReader(data))
	if err != nil {
		return nil, err
	}
	symbols, err := cubin.Symbols()
	for _, symbol := range symbols {
		names = append(names, symbol.Name)
	}
	if errors.Is(err, elf.ErrNoSymbols) {
		return nil, nil
	}
	return names, err
}

func (im image) unpack(code *io.SectionReader) ([]byte, error) {
	if im.Flags&(flagZstd|flagLZ4) == 0 {
		return io.ReadAll(io.NewSectionReader(code, im.payload, int64(min(im.Size, maxUnpacked))))
	}
	packed, err := io.ReadAll(io.NewSectionReader(code, im.payload, int64(min(uint64(im.PackedSize), im.Size))))
	if err != nil {
		return nil, err
	}
	if im.Flags&flagZstd != 0 {
		return zstdDecoder().DecodeAll(packed, nil)
	}
	var size uint64
	if err := readAt(code, im.payload-int64(im.HeaderSize)+unpackedSizeOffset, &size); err != nil {
		return nil, err
	}
	// LZ4 packs 255 times at most.
	data := make([]byte, min(size, maxUnpacked, 255*uint64(len(packed))))
	n, err := lz4.UncompressBlock(packed, data)
	return data[:n], err
}

// unpackedSizeOffset is a place in the header of a packed entry.
const unpackedSizeOffset = 56

var zstdDecoder = sync.OnceValue(func() *zstd.Decoder {
	// These options are valid.
	decoder, _ := zstd.NewReader(nil, zstd.WithDecoderMaxMemory(maxUnpacked))
	return decoder
})
