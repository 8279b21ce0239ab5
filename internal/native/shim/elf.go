package shim

import (
	"debug/elf"
	"encoding/binary"
	"path/filepath"
)

// ELF returns a library that stands in for the libggml at the given path, under the same name. It answers
// ggml_backend_load_all and ggml_backend_load_all_from_path itself, and depends on the real one for all else.
func ELF(arch, libggml string, modules []string) []byte {
	machine := map[string]struct {
		id                elf.Machine
		flags, relocation uint32
	}{
		"amd64":   {elf.EM_X86_64, 0, uint32(elf.R_X86_64_GLOB_DAT)},
		"arm64":   {elf.EM_AARCH64, 0, uint32(elf.R_AARCH64_GLOB_DAT)},
		"riscv64": {elf.EM_RISCV, 4, uint32(elf.R_RISCV_64)}, // the double-float ABI
	}[arch]
	// The file is mapped twice: as code, and a largest page further on as data, which holds the slot.
	const headers, data = 64 + 4*56, 1 << 16
	m := &image{arch: arch}
	m.put([headers]byte{})
	slot := data + m.put(uint64(0))
	names := m.text("")
	name := func(text string) uint32 { return uint32(m.text(text) - names) }
	own := name(filepath.Base(libggml))
	needed := name(libggml)
	load := name("ggml_backend_load")
	loadAll := name("ggml_backend_load_all")
	loadFrom := name("ggml_backend_load_all_from_path")
	namesSize := m.Len() - names
	var paths []int
	for _, module := range modules {
		paths = append(paths, m.text(module))
	}
	m.align(16)
	code := uint64(m.enter())
	for _, path := range paths {
		m.callWith(slot, path)
	}
	m.leave()

	m.align(8)
	function := elf.ST_INFO(elf.STB_GLOBAL, elf.STT_FUNC)
	symbols := m.put(
		[]elf.Sym64{
			{},
			{Name: load, Info: function},
			{Name: loadAll, Info: function, Shndx: 1, Value: code},
			{Name: loadFrom, Info: function, Shndx: 1, Value: code},
		},
	)
	relocations := m.put(elf.Rela64{Off: uint64(slot), Info: elf.R_INFO(1, machine.relocation)})
	hash := m.put([]uint32{1, 4, 3, 0, 0, 0, 2, 0}) // one bucket, whose chain is symbols 3 and 2
	entry := func(tag elf.DynTag, value int) elf.Dyn64 { return elf.Dyn64{Tag: int64(tag), Val: uint64(value)} }
	dynamic := uint64(m.put([]elf.Dyn64{
		entry(elf.DT_NEEDED, int(needed)),
		entry(elf.DT_SONAME, int(own)),
		entry(elf.DT_HASH, hash),
		entry(elf.DT_STRTAB,
			names),
		entry(elf.DT_STRSZ, namesSize),
		entry(elf.DT_SYMTAB, symbols),
		entry(elf.DT_SYMENT, 24),
		entry(elf.DT_RELA, relocations),
		entry(elf.DT_RELASZ, 24),
		entry(elf.DT_RELAENT, 24),
		{},
	}))

	file := m.Bytes()
	size := uint64(m.Len())
	segment := func(kind elf.ProgType, flags elf.ProgFlag, offset, address, size, align uint64) elf.Prog64 {
		return elf.Prog64{
			Type:   uint32(kind),
			Flags:  uint32(flags),
			Off:    offset,
			Vaddr:  address,
			Paddr:  address,
			Filesz: size,
			Memsz:  size,
			Align:  align,
		}
	}
	_, _ = binary.Encode(file, binary.LittleEndian, elf.Header64{
		Ident:     [16]byte{0x7f, 'E', 'L', 'F', byte(elf.ELFCLASS64), byte(elf.ELFDATA2LSB), 1},
		Type:      uint16(elf.ET_DYN),
		Machine:   uint16(machine.id),
		Version:   1,
		Flags:     machine.flags,
		Phoff:     64,
		Ehsize:    64,
		Phentsize: 56,
		Phnum:     4,
	})
	_, _ = binary.Encode(file[64:], binary.LittleEndian, []elf.Prog64{
		segment(elf.PT_LOAD, elf.PF_R|elf.PF_X, 0, 0, size, data),
		segment(elf.PT_LOAD, elf.PF_R|elf.PF_W, 0, data, size, data),
		segment(elf.PT_DYNAMIC, elf.PF_R|elf.PF_W, dynamic, data+dynamic, size-dynamic, 8),
		segment(elf.PT_GNU_STACK, elf.PF_R|elf.PF_W, 0, 0, 0, 16),
	})
	return file
}

// Imports returns the libraries that a program names, and whether it names folders that come before LD_LIBRARY_PATH.
func Imports(program string) (libraries []string, hasRPath bool) {
	file, err := elf.Open(program)
	if err != nil {
		return nil, false
	}
	defer func() { _ = file.Close() }()
	libraries, _ = file.DynString(elf.DT_NEEDED)
	folders, _ := file.DynString(elf.DT_RPATH)
	return libraries, len(folders) > 0
}
