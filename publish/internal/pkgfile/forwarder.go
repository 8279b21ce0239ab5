package pkgfile

import (
	"debug/elf"
	"encoding/binary"

	"github.com/ggmlpack/ggmlpack/internal/base/platforms"
)

const (
	origin = "$ORIGIN"
	// The offsets of the fields of a forwarder's image.
	programsAt = 64
	dynamicAt  = programsAt + 3*56
	symbolsAt  = dynamicAt + 8*16
	hashAt     = symbolsAt + 24
	stringsAt  = hashAt + 4*4
)

// Forwarder returns a library with no code that needs the one named, in its own folder. A search for a symbol goes on
// into what a library needs, so this does a link's job. A copy would not: the process would load ggml twice, and a
// log callback or a backend given to one would be unknown to the other.
func Forwarder(arch platforms.Arch, needed string) []byte {
	names := "\x00" + origin + "\x00" + needed + "\x00"
	size := uint64(stringsAt + len(names))
	entry := func(tag elf.DynTag, value int) elf.Dyn64 { return elf.Dyn64{Tag: int64(tag), Val: uint64(value)} }
	sections := newSectionTable(len(names))
	const readWrite = uint32(elf.PF_R | elf.PF_W)
	image := struct {
		Header   elf.Header64
		Programs [3]elf.Prog64
		Dynamic  [8]elf.Dyn64
		Symbols  [1]elf.Sym64
		Hash     [4]uint32
	}{
		Header: elf.Header64{
			Ident: [elf.EI_NIDENT]byte{
				0x7f,
				'E',
				'L',
				'F',
				byte(elf.ELFCLASS64),
				byte(elf.ELFDATA2LSB),
				byte(elf.EV_CURRENT),
			},
			Type:      uint16(elf.ET_DYN),
			Machine:   arch.ELFMachine,
			Flags:     arch.ELFFlags,
			Version:   uint32(elf.EV_CURRENT),
			Phoff:     programsAt,
			Ehsize:    64,
			Phentsize: 56,
			Phnum:     3,
			Shoff:     sections.offset,
			Shentsize: 64,
			Shnum:     uint16(len(sections.headers)),
			Shstrndx:  uint16(len(sections.headers) - 1),
		},
		Programs: [3]elf.Prog64{
			{Type: uint32(elf.PT_LOAD), Flags: readWrite, Filesz: size, Memsz: size, Align: 64 << 10},
			{
				Type:   uint32(elf.PT_DYNAMIC),
				Flags:  readWrite,
				Off:    dynamicAt,
				Vaddr:  dynamicAt,
				Paddr:  dynamicAt,
				Filesz: 8 * 16,
				Memsz:  8 * 16,
				Align:  8,
			},
			// Without this, the library would ask for an executable stack.
			{Type: uint32(elf.PT_GNU_STACK), Flags: readWrite, Align: 16},
		},
		Dynamic: [8]elf.Dyn64{
			entry(elf.DT_NEEDED, len(origin)+2),
			entry(elf.DT_RUNPATH, 1),
			entry(elf.DT_HASH, hashAt),
			entry(elf.DT_SYMTAB, symbolsAt),
			entry(elf.DT_SYMENT, 24),
			entry(elf.DT_STRTAB, stringsAt),
			entry(elf.DT_STRSZ, len(names)),
		},
		// One empty bucket, and one chain for the null symbol.
		Hash: [4]uint32{1, 1},
	}
	// The structure has a fixed size, so this cannot fail.
	data, _ := binary.Append(nil, binary.LittleEndian, image)
	return sections.appendTo(append(data, names...))
}
