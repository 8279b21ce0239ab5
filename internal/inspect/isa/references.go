package isa

import (
	"bytes"
	"encoding/binary"
	"io"
	"slices"

	"github.com/ggmlpack/ggmlpack/internal/inspect/binfile"
)

// Span is a range of addresses.
type Span struct{ Start, End uint64 }

// Linkers keep a library's code together.
// These bound the code around, and between, two places that are known to be its own.
const (
	margin = 16 << 10
	maxGap = 512 << 10
)

// Around returns the stretches of code that take the address of one of the constants, which are given sorted.
// It finds a statically linked library by a string of its own.
func Around(source io.ReaderAt, file *binfile.File, constants []uint64) []Span {
	var spans []Span
	found := func(address, target uint64) {
		if _, ours := slices.BinarySearch(constants, target); !ours {
			return
		}
		if last := len(spans) - 1; last >= 0 && address-spans[last].Start < spans[last].End-spans[last].Start+maxGap {
			spans[last].End = address + margin
		} else {
			spans = append(spans, Span{max(address, margin) - margin, address + margin})
		}
	}
	const overlap = 64
	block := make([]byte, 256<<10+overlap)
	for _, section := range file.Sections {
		for at := int64(0); section.Code && at < section.Size; at += int64(len(block) - overlap) {
			n, _ := source.ReadAt(block[:min(int64(len(block)), section.Size-at)], section.Offset+at)
			if file.Arch == "arm64" {
				armReferences(block[:n], section.Address+uint64(at), found)
			} else {
				x86References(block[:n], section.Address+uint64(at), found)
			}
		}
	}
	return spans
}

// x86References finds LEA with an address relative to the instruction, and MOV of an absolute one to an
// argument's register.
func x86References(code []byte, address uint64, found func(address, target uint64)) {
	for at := 0; at+6 <= len(code); at++ {
		switch operand := binary.LittleEndian.Uint32(code[at+2:]); {
		case code[at] == 0x8d && code[at+1]&0xc7 == 5:
			found(address+uint64(at), address+uint64(at+6)+uint64(int32(operand)))
		case bytes.IndexByte([]byte("\xba\xbe"), code[at+1]) >= 0:
			found(address+uint64(at), uint64(operand))
		}
	}
}

// armReferences finds ADRP with the ADD that soon follows it.
func armReferences(code []byte, address uint64, found func(address, target uint64)) {
	for at := 0; at+4 <= len(code); at += 4 {
		first := binary.LittleEndian.Uint32(code[at:])
		for next := at + 4; first&0x9f000000 == 0x90000000 && next+4 <= min(len(code), at+64); next += 4 {
			second := binary.LittleEndian.Uint32(code[next:])
			if second&0xffc00000 == 0x91000000 && second>>5&31 == first&31 {
				found(address+uint64(at), ArmAddress(address+uint64(at), first, second))
				break
			}
		}
	}
}

// ArmAddress returns what an ADRP at an address and an ADD compute.
func ArmAddress(address uint64, adrp, add uint32) uint64 {
	pages := int64(int32((adrp>>5&0x7ffff<<2|adrp>>29&3)<<11) >> 11)
	return address&^0xfff + uint64(pages<<12) + uint64(add>>10&0xfff)
}
