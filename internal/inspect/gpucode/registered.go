package gpucode

import (
	"bytes"
	"fmt"
	"io"
	"maps"
	"regexp"
	"slices"
	"strings"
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

// ggml's CUDA module has a few MB of constants and 10,000 kernels. Its largest image has a few tens of MB, and all
// images of ten targets together have 2 GB.
const (
	maxConstants  = 64 << 20
	maxImage      = 256 << 20
	maxAllImages  = 16 << 30
	maxKernelCode = 2_000_000
)

// Orphans compares the names that a binary registers with its CUDA code. A stripped binary has no list of them, so
// each mangled name among its constant strings counts as one. A kernel with a C name is not seen.
func Orphans(source io.ReaderAt, file *binfile.File) ([]Orphan, error) {
	code := sectionNamed(source, file, ".nv_fatbin", ".nv_fatb")
	constants := sectionNamed(source, file, ".rodata", ".rdata")
	if code == nil || constants == nil {
		return nil, nil
	}
	registered, err := mangledStrings(constants)
	if err != nil || len(registered) == 0 {
		return nil, err
	}
	kernels, err := findKernels(code, registered)
	if err != nil {
		return nil, fmt.Errorf("its CUDA code is damaged: %w", err)
	}
	var orphans []Orphan
	for _, name := range slices.Sorted(maps.Keys(registered)) {
		fatbin, found := kernels.fatbinOf[name]
		if !found {
			orphans = append(orphans, Orphan{Name: name})
			continue
		}
		for _, target := range kernels.targetsOf[fatbin] {
			if !kernels.compiled[[2]string{name, target}] {
				orphans = append(orphans, Orphan{name, target})
				break
			}
		}
	}
	return orphans, nil
}

// sectionNamed returns the first section that has one of the names, or nil.
func sectionNamed(source io.ReaderAt, file *binfile.File, names ...string) *io.SectionReader {
	for _, section := range file.Sections {
		if slices.Contains(names, section.Name) {
			return io.NewSectionReader(source, section.Offset, section.Size)
		}
	}
	return nil
}

// kernelTable says which kernels have code for which targets.
// Each source file has a fatbin, and all of its images should hold the same names.
type kernelTable struct {
	fatbinOf  map[string]int64
	targetsOf map[int64][]string
	compiled  map[[2]string]bool
}

func findKernels(code *io.SectionReader, wanted map[string]bool) (kernelTable, error) {
	table := kernelTable{map[string]int64{}, map[int64][]string{}, map[[2]string]bool{}}
	var unpacked int64
	err := eachImage(code, func(im image) error {
		if im.Kind != kindPTX && im.Kind != kindCubin {
			return nil
		}
		data, err := im.unpack(code)
		if err != nil {
			return err
		}
		unpacked += int64(len(data))
		if unpacked > maxAllImages {
			return fmt.Errorf("it unpacks to more than the limit of %d GiB", maxAllImages>>30)
		}
		names, err := im.names(data)
		if err != nil {
			return err
		}
		target := im.target()
		if !slices.Contains(table.targetsOf[im.fatbin], target) {
			table.targetsOf[im.fatbin] = append(table.targetsOf[im.fatbin], target)
		}
		for _, name := range names {
			if wanted[name] {
				table.add(strings.Clone(name), target, im.fatbin)
			}
		}
		if len(table.compiled) > maxKernelCode {
			return fmt.Errorf("it has more than the limit of %d compiled kernels", maxKernelCode)
		}
		return nil
	})
	return table, err
}

func (t kernelTable) add(name, target string, fatbin int64) {
	t.compiled[[2]string{name, target}] = true
	if _, seen := t.fatbinOf[name]; !seen {
		t.fatbinOf[name] = fatbin
	}
}

var mangled = regexp.MustCompile(`^_Z[NL\d][\w$]{3,}$`)

func mangledStrings(constants *io.SectionReader) (map[string]bool, error) {
	data, err := io.ReadAll(io.LimitReader(constants, maxConstants))
	names := map[string]bool{}
	for text := range bytes.SplitSeq(data, []byte{0}) {
		if bytes.HasPrefix(text, []byte("_Z")) && mangled.Match(text) && len(names) < maxKernelCode {
			names[string(text)] = true
		}
	}
	return names, err
}

var ptxName = regexp.MustCompile(`\s(_Z[\w$]+)`)

// names returns what an image defines, given its unpacked content.
func (im image) names(data []byte) ([]string, error) {
	if im.Kind == kindCubin {
		return binfile.CubinSymbols(data)
	}
	var names []string
	for line := range bytes.Lines(data) {
		// Only declarations start in the first column.
		if line[0] != '.' || bytes.HasPrefix(line, []byte(".extern")) {
			continue
		}
		if match := ptxName.FindSubmatch(line); match != nil && len(names) < maxKernelCode {
			names = append(names, string(match[1]))
		}
	}
	return names, nil
}

func (im image) unpack(code *io.SectionReader) ([]byte, error) {
	if im.Size > maxImage {
		return nil, fmt.Errorf("an image is larger than the limit of %d MiB", maxImage>>20)
	}
	packed := make([]byte, im.Size)
	if _, err := io.ReadFull(io.NewSectionReader(code, im.payload, int64(im.Size)), packed); err != nil {
		return nil, err
	}
	if im.Flags&(flagZstd|flagLZ4) == 0 {
		return packed, nil
	}
	packed = packed[:min(uint64(im.PackedSize), im.Size)]
	if im.Flags&flagZstd != 0 {
		return zstdDecoder().DecodeAll(packed, nil)
	}
	var size uint64
	if err := readAt(code, im.payload-int64(im.HeaderSize)+unpackedSizeOffset, &size); err != nil {
		return nil, err
	}
	// LZ4 packs 255 times at most.
	data := make([]byte, min(size, maxImage, 255*uint64(len(packed))))
	n, err := lz4.UncompressBlock(packed, data)
	return data[:n], err
}

// unpackedSizeOffset is a place in the header of a packed entry.
const unpackedSizeOffset = 56

var zstdDecoder = sync.OnceValue(func() *zstd.Decoder {
	// These options are valid.
	decoder, _ := zstd.NewReader(nil, zstd.WithDecoderMaxMemory(maxImage))
	return decoder
})
