package buildid

import (
	"bytes"
	"debug/elf"
	"debug/macho"
	"debug/pe"
	"encoding/binary"
	"io"
	"slices"
)

// maxNotes bounds what is read in search of an ID.
const maxNotes = 64 << 10

func readSome(from io.Reader) []byte {
	data, _ := io.ReadAll(io.LimitReader(from, maxNotes))
	return data
}

// readELF finds the ID through the program headers, which even sstrip leaves.
func readELF(file io.ReaderAt) []image {
	parsed, err := elf.NewFile(file)
	if err != nil {
		return nil
	}
	var found image
	for _, segment := range parsed.Progs {
		if segment.Type == elf.PT_LOAD {
			found.end = max(found.end, int64(segment.Off+segment.Filesz))
		}
		if segment.Type == elf.PT_NOTE && found.linkerID == nil {
			found.linkerID = gnuNote(readSome(segment.Open()), parsed.ByteOrder)
		}
	}
	for _, name := range []string{".text", ".rodata"} {
		if section := parsed.Section(name); section != nil {
			found.constant = append(found.constant, io.NewSectionReader(file, int64(section.Offset), int64(section.FileSize)))
		}
	}
	return []image{found}
}

// gnuNote returns the content of an NT_GNU_BUILD_ID note. A note is two sizes and a type, and then a name and the content.
func gnuNote(notes []byte, order binary.ByteOrder) []byte {
	const header, buildID = 12, 3
	padded := func(size uint32) int64 { return (int64(size) + 3) &^ 3 }
	for len(notes) >= header {
		start := header + padded(order.Uint32(notes))
		size := order.Uint32(notes[4:])
		if start+int64(size) > int64(len(notes)) {
			break
		}
		if order.Uint32(notes[8:]) == buildID && string(notes[header:start]) == "GNU\x00" {
			return notes[start:][:size]
		}
		notes = notes[min(start+padded(size), int64(len(notes))):]
	}
	return nil
}

// readPE takes the ID that GNU's and LLVM's linkers write. A signature changes only the headers and the file's end.
func readPE(file io.ReaderAt) []image {
	parsed, err := pe.NewFile(file)
	if err != nil || parsed.OptionalHeader == nil {
		return nil
	}
	var found image
	for _, section := range parsed.Sections {
		found.end = max(found.end, int64(section.Offset)+int64(section.Size))
		switch section.Name {
		case ".buildid":
			found.linkerID = codeViewGUID(readSome(section.Open()))
		case ".text", ".rdata":
			size := min(section.Size, section.VirtualSize)
			found.constant = append(found.constant, io.NewSectionReader(file, int64(section.Offset), int64(size)))
		}
	}
	return []image{found}
}

// codeViewGUID reads a GUID whose first three fields are stored with their low bytes first.
func codeViewGUID(data []byte) []byte {
	_, guid, _ := bytes.Cut(data, []byte("RSDS"))
	if len(guid) < 16 {
		return nil
	}
	for _, field := range [][]byte{guid[:4], guid[4:6], guid[6:8]} {
		slices.Reverse(field)
	}
	return guid[:16]
}

func readMachO(file io.ReaderAt) []image {
	if thin, err := macho.NewFile(file); err == nil {
		return []image{machOImage(file, thin, 0)}
	}
	universal, err := macho.NewFatFile(file)
	if err != nil {
		return nil
	}
	var images []image
	for _, arch := range universal.Arches {
		images = append(images, machOImage(file, arch.File, int64(arch.Offset)))
	}
	return images
}

func machOImage(file io.ReaderAt, parsed *macho.File, start int64) image {
	const commandUUID, header = 0x1b, 8
	var found image
	for _, command := range parsed.Loads {
		if segment, ok := command.(*macho.Segment); ok {
			found.end = max(found.end, start+int64(segment.Offset+segment.Filesz))
		} else if raw := command.Raw(); len(raw) > header && parsed.ByteOrder.Uint32(raw) == commandUUID {
			found.linkerID = raw[header:]
		}
	}
	for _, section := range parsed.Sections {
		if section.Seg == "__TEXT" {
			found.constant = append(
				found.constant,
				io.NewSectionReader(file, start+int64(section.Offset), int64(section.Size)),
			)
		}
	}
	return found
}
