package isa

import (
	"encoding/binary"
	"io"
	"slices"

	"github.com/ggmlpack/ggmlpack/internal/inspect/binfile"
)

// functionStarts returns the sorted addresses at which the functions of an x86-64 file begin, if the file lists them.
func functionStarts(source io.ReaderAt, file *binfile.File) []uint64 {
	var starts []uint64
	switch file.Format {
	case binfile.PE:
		for entry := range slices.Chunk(readSection(source, sectionNamed(file, ".pdata")), unwindEntrySize) {
			if len(entry) == unwindEntrySize {
				starts = append(
					starts,
					uint64(binary.LittleEndian.Uint32(entry)),
					uint64(binary.LittleEndian.Uint32(entry[4:])),
				)
			}
		}
	case binfile.ELF:
		section := sectionNamed(file, ".eh_frame_hdr")
		starts = frameStarts(readSection(source, section), section.Address)
	case binfile.MachO:
		starts = listedStarts(readSection(source, file.FunctionStarts), file.Segments)
	}
	slices.Sort(starts)
	return slices.Compact(starts)
}

func sectionNamed(file *binfile.File, name string) binfile.Section {
	for _, section := range file.Sections {
		if section.Name == name {
			return section
		}
	}
	return binfile.Section{}
}

func readSection(source io.ReaderAt, section binfile.Section) []byte {
	// That is over a million functions.
	const most = 16 << 20
	data := make([]byte, min(section.Size, most))
	n, _ := source.ReadAt(data, section.Offset)
	return data[:n]
}

// unwindEntrySize is that of an entry in a PE file's unwind table. It starts with a function's first and last address.
const unwindEntrySize = 12

// joinedStarts is [functionStarts] for a PE file, but counts functions with no gap between them as one.
func joinedStarts(source io.ReaderAt, file *binfile.File) []uint64 {
	table := readSection(source, sectionNamed(file, ".pdata"))
	if len(table) == 0 {
		return nil
	}
	var starts []uint64
	var lastEnd uint32
	for ; len(table) >= unwindEntrySize; table = table[unwindEntrySize:] {
		begin := binary.LittleEndian.Uint32(table)
		// MSVC describes one function in several adjoining pieces.
		if begin != lastEnd {
			starts = append(starts, uint64(lastEnd), uint64(begin))
		}
		lastEnd = binary.LittleEndian.Uint32(table[4:])
	}
	starts = append(starts, uint64(lastEnd))
	slices.Sort(starts)
	return slices.Compact(starts)
}

// frameStarts reads an ELF file's search table for unwinding, in the one encoding that linkers write:
// pairs of 32-bit offsets from the section's address.
func frameStarts(section []byte, address uint64) []uint64 {
	const usualEncoding, headerSize = "\x01\x1b\x03\x3b", 12
	if len(section) < headerSize || string(section[:4]) != usualEncoding {
		return nil
	}
	var starts []uint64
	for table := section[headerSize:]; len(table) >= 8; table = table[8:] {
		starts = append(starts, address+uint64(int32(binary.LittleEndian.Uint32(table))))
	}
	return starts
}

// listedStarts reads a Mach-O file's LC_FUNCTION_STARTS: distances from the start of __TEXT, and then from each other.
func listedStarts(list []byte, segments []binfile.Segment) []uint64 {
	text := slices.IndexFunc(segments, func(s binfile.Segment) bool { return s.Name == "__TEXT" })
	if text < 0 {
		return nil
	}
	var starts []uint64
	address := segments[text].Address
	for {
		distance, size := binary.Uvarint(list)
		if distance == 0 {
			return starts
		}
		address += distance
		starts = append(starts, address)
		list = list[size:]
	}
}
