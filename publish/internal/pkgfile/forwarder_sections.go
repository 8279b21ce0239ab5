package pkgfile

import (
	"debug/elf"
	"encoding/binary"
)

// sectionTable follows a forwarder's image. No loader reads it, but strip and patchelf refuse a file without one.
type sectionTable struct {
	headers []elf.Section64
	names   string
	offset  uint64
}

func newSectionTable(stringsSize int) sectionTable {
	t := sectionTable{headers: []elf.Section64{{}}, names: "\x00"}
	add := func(name string, kind elf.SectionType, section elf.Section64) {
		section.Name = uint32(len(t.names))
		section.Type = uint32(kind)
		t.names += name + "\x00"
		t.headers = append(t.headers, section)
	}
	mapped := func(name string, kind elf.SectionType, section elf.Section64) {
		section.Addr = section.Off
		section.Flags = uint64(elf.SHF_ALLOC | elf.SHF_WRITE)
		add(name, kind, section)
	}
	// These are the numbers that two of the sections get.
	const dynsym, dynstr = 2, 4
	mapped(".dynamic", elf.SHT_DYNAMIC,
		elf.Section64{Off: dynamicAt, Size: symbolsAt - dynamicAt, Link: dynstr, Entsize: 16, Addralign: 8})
	mapped(".dynsym", elf.SHT_DYNSYM,
		elf.Section64{Off: symbolsAt, Size: hashAt - symbolsAt, Link: dynstr, Info: 1, Entsize: 24, Addralign: 8})
	mapped(".hash", elf.SHT_HASH,
		elf.Section64{Off: hashAt, Size: stringsAt - hashAt, Link: dynsym, Entsize: 4, Addralign: 8})
	mapped(".dynstr", elf.SHT_STRTAB, elf.Section64{Off: stringsAt, Size: uint64(stringsSize), Addralign: 1})

	namesAt := uint64(stringsAt + stringsSize)
	add(".shstrtab", elf.SHT_STRTAB, elf.Section64{Off: namesAt, Addralign: 1})
	t.headers[len(t.headers)-1].Size = uint64(len(t.names))
	t.offset = (namesAt + uint64(len(t.names)) + 7) &^ 7
	return t
}

func (t sectionTable) appendTo(image []byte) []byte {
	image = append(image, t.names...)
	image = append(image, make([]byte, int(t.offset)-len(image))...)
	// The headers have a fixed size, so this cannot fail.
	image, _ = binary.Append(image, binary.LittleEndian, t.headers)
	return image
}
