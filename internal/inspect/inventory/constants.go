package inventory

import (
	"bytes"
	"io"
	"slices"
	"strings"
	"sync"

	"github.com/ggmlpack/ggmlpack/internal/inspect/binfile"
)

const blockOverlap = 256

var blocks = sync.Pool{New: func() any { return new([128<<10 + blockOverlap]byte) }}

// eachConstantBlock reads a file's strings in blocks that overlap, so that none is cut in two.
func eachConstantBlock(content io.ReaderAt, file *binfile.File, visit func(block []byte, address uint64)) {
	const most = 64 << 20
	// A file has one such section, unless it was made to waste time.
	i := slices.IndexFunc(file.Sections, func(s binfile.Section) bool {
		return s.Name == ".rodata" || s.Name == ".rdata" || s.Name == "__cstring"
	})
	if i < 0 {
		return
	}
	section := file.Sections[i]
	block := blocks.Get().(*[128<<10 + blockOverlap]byte)
	defer blocks.Put(block)
	for at := int64(0); at < min(section.Size, most); at += int64(len(block) - blockOverlap) {
		n, _ := content.ReadAt(block[:min(int64(len(block)), section.Size-at)], section.Offset+at)
		visit(block[:n], section.Address+uint64(at))
	}
}

// spelled returns those of the ASCII words that the file's constants hold, as narrow or as wide strings.
func spelled(content io.ReaderAt, file *binfile.File, words ...string) []string {
	if len(words) == 0 {
		return nil
	}
	var found []string
	eachConstantBlock(content, file, func(block []byte, _ uint64) {
		for _, word := range words {
			wide := strings.Join(strings.Split(word, ""), "\x00")
			if !slices.Contains(found, word) && (bytes.Contains(block, []byte(word)) || bytes.Contains(block, []byte(wide))) {
				found = append(found, word)
			}
		}
	})
	return found
}

// bytesAt returns the 32 bytes at an address, or zeros.
func bytesAt(content io.ReaderAt, file *binfile.File, address uint64) []byte {
	data := make([]byte, 32)
	for _, section := range file.Sections {
		if section.Address != 0 && address >= section.Address && address-section.Address < uint64(section.Size) {
			_, _ = content.ReadAt(data, section.Offset+int64(address-section.Address))
		}
	}
	return data
}
