package binfile

import (
	"cmp"
	"debug/elf"
	"encoding/binary"
	"strings"
)

// elfFile reads through the program headers, as the loader does.
// debug/elf needs section headers, which may be stripped.
type elfFile struct {
	*reader
	file    *File
	wide    bool
	loads   []segment
	dynamic segment
	tags    map[elf.DynTag]uint64
	names   string
	// symbolCount comes from the section headers, where there are any.
	symbolCount uint64
}

type segment struct{ offset, address, size uint64 }

var elfArchs = map[elf.Machine]string{
	elf.EM_X86_64: "amd64", elf.EM_AARCH64: "arm64", elf.EM_386: "386", elf.EM_ARM: "arm",
	elf.EM_PPC64: "ppc64", elf.EM_S390: "s390x", elf.EM_RISCV: "riscv64", elf.EM_LOONGARCH: "loong64",
}

func readELF(r *reader) *File {
	ident := r.record("the header", 0, elf.EI_NIDENT).data
	class := elf.Class(ident[elf.EI_CLASS])
	data := elf.Data(ident[elf.EI_DATA])
	if class != elf.ELFCLASS32 && class != elf.ELFCLASS64 || data != elf.ELFDATA2LSB && data != elf.ELFDATA2MSB {
		r.fail("its header gives no word size or byte order")
		return nil
	}
	r.order = pick[binary.ByteOrder](data == elf.ELFDATA2MSB, binary.LittleEndian, binary.BigEndian)
	e := &elfFile{reader: r, wide: class == elf.ELFCLASS64, file: &File{Format: ELF}}
	header := r.record("the header", 0, pick[uint64](e.wide, 52, 64))
	kind := elf.Type(header.u16(16))
	machine := elf.Machine(header.u16(18))
	e.file.Arch = cmp.Or(elfArchs[machine], strings.ToLower(strings.TrimPrefix(machine.String(), "EM_")))
	accelerator := machine == elf.EM_AMDGPU || machine == elf.EM_CUDA || machine == elf.EM_QDSP6 ||
		machine == elf.EM_INTEL205
	if kind != elf.ET_DYN && kind != elf.ET_EXEC || accelerator {
		e.file.Object = kind == elf.ET_REL && !accelerator
		return e.file
	}
	if debugOnly := e.readSections(header); debugOnly {
		return e.file
	}
	e.checkIdentity(header)
	e.readSegments(header)
	if len(e.loads) == 0 || kind == elf.ET_DYN && e.dynamic.size == 0 {
		r.fail("it has nothing to load")
	}
	if e.dynamic.size > 0 {
		e.readDynamic()
	}
	e.file.Kind = Library
	positionIndependent := elf.DynFlag1(e.tags[elf.DT_FLAGS_1])&elf.DF_1_PIE != 0
	e.file.Executable = kind == elf.ET_EXEC || positionIndependent
	if e.file.Executable || e.file.Interpreter != "" && e.file.Name == "" {
		e.file.Kind = Program
	}
	return e.file
}

func (e *elfFile) readSections(header record) (debugOnly bool) {
	offset := header.word(e.wide, 32, 40)
	count := header.u16(pick(e.wide, 48, 60))
	if offset == 0 || count == 0 {
		e.file.NoSectionTable = true
		return false
	}
	var sections []record
	for _, section := range e.table("the section table", offset, count, pick[uint64](e.wide, 40, 64)) {
		sections = append(sections, section)
	}
	index := header.u16(pick(e.wide, 50, 62))
	if index == 0 || index >= uint64(len(sections)) {
		return false
	}
	names := e.strings(sections[index].word(e.wide, 16, 24), sections[index].word(e.wide, 20, 32))
	for _, section := range sections {
		name := strings.Clone(e.name(names, section.u32(0)))
		kind := elf.SectionType(section.u32(4))
		start := section.word(e.wide, 16, 24)
		size := section.word(e.wide, 20, 32)
		if kind == elf.SHT_NOBITS && name == ".dynamic" {
			return true
		}
		if kind == elf.SHT_DYNSYM {
			e.symbolCount = size / e.symbolSize()
		}
		if kind != elf.SHT_NOBITS && size > 0 && e.holds("a section", start, size) {
			e.file.Sections = append(e.file.Sections, Section{
				Name: name, Offset: int64(start), Size: int64(size), Address: section.word(e.wide, 12, 16),
				Code: elf.SectionFlag(section.word(e.wide, 8, 8))&elf.SHF_EXECINSTR != 0,
			})
		}
	}
	return false
}

func (e *elfFile) readSegments(header record) {
	e.file.NoStackSegment = true
	start := header.word(e.wide, 28, 32)
	count := header.u16(pick(e.wide, 44, 56))
	for _, entry := range e.table("the segment table", start, count, pick[uint64](e.wide, 32, 56)) {
		s := segment{entry.word(e.wide, 4, 8), entry.word(e.wide, 8, 16), entry.word(e.wide, 16, 32)}
		flags := elf.ProgFlag(entry.u32(pick(e.wide, 24, 4)))
		switch elf.ProgType(entry.u32(0)) {
		case elf.PT_LOAD:
			if s.size > 0 && e.holds("a segment", s.offset, s.size) {
				e.loads = append(e.loads, s)
				e.file.Segments = append(e.file.Segments, Segment{
					Offset:  s.offset,
					Address: s.address,
					Size:    s.size,
					Align:   entry.word(e.wide, 28, 48),
					Write:   flags&elf.PF_W != 0,
					Execute: flags&elf.PF_X != 0,
				})
			}
		case elf.PT_GNU_STACK:
			e.file.NoStackSegment = false
			e.file.ExecutableStack = flags&elf.PF_X != 0
		case elf.PT_TLS:
			e.file.ThreadData = entry.word(e.wide, 20, 40)
		case elf.PT_DYNAMIC:
			e.dynamic = s
		case elf.PT_INTERP:
			name := e.bytes("the interpreter's name", s.offset, min(s.size, maxPath))
			e.file.Interpreter = record{name, e.order}.text(0, len(name))
		case elf.PT_NOTE:
			e.readNotes(e.bytes("a note", s.offset, min(s.size, 4096)))
		}
	}
}

func (e *elfFile) readNotes(data []byte) {
	for len(data) >= 12 {
		note := record{data, e.order}
		nameSize := (note.u32(0) + 3) &^ 3
		bodySize := (note.u32(4) + 3) &^ 3
		if 12+nameSize+bodySize > uint64(len(data)) {
			return
		}
		e.readNote(note.text(12, int(nameSize)), note.u32(8), record{data[12+nameSize:][:bodySize], e.order})
		data = data[12+nameSize+bodySize:]
	}
}

// offset turns the address that a dynamic tag holds into a place in the file.
func (e *elfFile) offset(tag elf.DynTag) uint64 {
	address := e.tags[tag]
	for _, load := range e.loads {
		if address >= load.address && address-load.address < load.size {
			return load.offset + address - load.address
		}
	}
	e.fail("%s points outside the file", tag)
	return 0
}

func (e *elfFile) readDynamic() {
	e.tags = map[elf.DynTag]uint64{}
	var needed []uint64
	size := pick[uint64](e.wide, 8, 16)
	for _, entry := range e.table("the dynamic table", e.dynamic.offset, e.dynamic.size/size, size) {
		tag := elf.DynTag(entry.word(e.wide, 0, 0))
		value := entry.word(e.wide, 4, 8)
		if tag == elf.DT_NULL {
			break
		}
		if tag == elf.DT_NEEDED {
			needed = append(needed, value)
		}
		e.tags[tag] = value
	}
	if len(needed) > maxImports {
		e.fail("it imports %d libraries", len(needed))
	}
	if _, ok := e.tags[elf.DT_STRTAB]; !ok {
		e.fail("its dynamic table names no string table")
	}
	e.names = e.strings(e.offset(elf.DT_STRTAB), e.tags[elf.DT_STRSZ])
	if e.err != nil {
		return
	}
	for _, name := range needed {
		e.file.Imports = append(e.file.Imports, Import{Name: e.ownName(name)})
	}
	if name, ok := e.tags[elf.DT_SONAME]; ok {
		e.file.Name = e.ownName(name)
	}
	e.file.RPath = e.paths(elf.DT_RPATH)
	e.file.RunPath = e.paths(elf.DT_RUNPATH)
	e.readSymbols()
	e.readFlags()
}

// ownName copies a name, so that the string table can be freed once the symbols are dropped.
func (e *elfFile) ownName(offset uint64) string { return strings.Clone(e.name(e.names, offset)) }

func (e *elfFile) paths(tag elf.DynTag) []string {
	offset, ok := e.tags[tag]
	if !ok {
		return nil
	}
	// The loader ignores a wholly empty list, though an empty entry among others means the working directory.
	if list := e.ownName(offset); list != "" {
		return strings.SplitN(list, ":", maxImports+1)
	}
	return []string{}
}
