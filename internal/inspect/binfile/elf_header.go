package binfile

import (
	"cmp"
	"debug/elf"
	"slices"
	"strings"
)

// Constants that debug/elf does not name.
const (
	tagPackedRelocations = 36 // DT_RELR
	noteProperties       = 5  // NT_GNU_PROPERTY_TYPE_0
	propertyX86Needed    = 0xc0008002
)

// otherSystems have an ELF ABI number or a note of their own.
var otherSystems = map[elf.OSABI]string{
	elf.ELFOSABI_NETBSD:  "NetBSD",
	elf.ELFOSABI_SOLARIS: "Solaris",
	elf.ELFOSABI_FREEBSD: "FreeBSD",
	elf.ELFOSABI_OPENBSD: "OpenBSD",
}

// checkIdentity repeats the tests that glibc and bionic make of the header.
func (e *elfFile) checkIdentity(header record) {
	abi := elf.OSABI(header.data[elf.EI_OSABI])
	e.file.OS = otherSystems[abi]
	switch {
	case header.data[elf.EI_VERSION] != 1 || header.u32(20) != 1:
		e.file.Malformed = "its ELF version is not 1"
	case abi != elf.ELFOSABI_NONE && abi != elf.ELFOSABI_LINUX && (abi != 64 || e.file.Arch != "arm"):
		e.file.Malformed = "its header names another system's ABI"
	case header.u16(pick(e.wide, 42, 54)) != pick[uint64](e.wide, 32, 56):
		e.file.Malformed = "its segment table has entries of a wrong size"
	}
}

func (e *elfFile) readNote(owner string, kind uint64, body record) {
	switch {
	case owner == "Android" && kind == 1 && len(body.data) >= 4:
		e.file.OS = "android"
		e.file.MinOS = itoa(body.u32(0))
	case slices.Contains([]string{"FreeBSD", "NetBSD", "OpenBSD", "DragonFly"}, owner):
		e.file.OS = owner
	case owner == "GNU" && kind == noteProperties && e.file.Arch == "amd64":
		for at := 0; at+12 <= len(body.data); at += 8 + int(min(body.u32(at+4), 4096)+7)&^7 {
			for level := 2; level <= 4 && body.u32(at) == propertyX86Needed; level++ {
				if body.u32(at+8)>>(level-1)&1 != 0 {
					e.file.X86Level = level
				}
			}
		}
	}
}

func (e *elfFile) readFlags() {
	_, text := e.tags[elf.DT_TEXTREL]
	_, packed := e.tags[tagPackedRelocations]
	e.file.TextRelocations = text || elf.DynFlag(e.tags[elf.DT_FLAGS])&elf.DF_TEXTREL != 0
	e.file.PackedRelocations = packed
	e.file.NoDlopen = elf.DynFlag1(e.tags[elf.DT_FLAGS_1])&elf.DF_1_NOOPEN != 0
	glibc := false
	for _, imported := range e.file.Imports {
		glibc = glibc ||
			slices.ContainsFunc(imported.Versions, func(version string) bool { return strings.HasPrefix(version, "GLIBC_") })
		// Not every file of these systems has their ABI number or note.
		e.file.OS = cmp.Or(e.file.OS,
			map[string]string{"libc.so.1": "Solaris", "libc.so.7": "FreeBSD", "libc.so.8": "DragonFly"}[imported.Name])
	}
	if kinds, known := relocationKinds[e.file.Arch]; known && e.wide && (!glibc || e.file.ThreadData > SpareThreadData) {
		// The relative relocations come first, and are most of them.
		e.readRelocations(elf.DT_RELA, e.tags[elf.DT_RELACOUNT], e.tags[elf.DT_RELASZ]/24, kinds)
		e.readRelocations(elf.DT_JMPREL, 0, e.tags[elf.DT_PLTRELSZ]/24, kinds)
	}
}

type specialRelocations struct{ initialExec, indirect uint64 }

var relocationKinds = map[string]specialRelocations{
	"amd64":   {uint64(elf.R_X86_64_TPOFF64), uint64(elf.R_X86_64_IRELATIVE)},
	"arm64":   {uint64(elf.R_AARCH64_TLS_TPREL64), uint64(elf.R_AARCH64_IRELATIVE)},
	"riscv64": {uint64(elf.R_RISCV_TLS_TPREL64), 58},
}

func (e *elfFile) readRelocations(tag elf.DynTag, first, end uint64, kinds specialRelocations) {
	if e.tags[tag] == 0 || first >= end {
		return
	}
	for _, entry := range e.table("the relocations", e.offset(tag)+24*first, min(end-first, maxSymbols), 24) {
		switch symbol := entry.u64(8) >> 32; entry.u64(8) & 0xffffffff {
		case kinds.indirect:
			e.file.IndirectFunctions = true
		case kinds.initialExec:
			// A symbol without a section is another file's data.
			e.file.InitialExec = e.file.InitialExec || symbol == 0 ||
				e.record("a symbol", e.offset(elf.DT_SYMTAB)+24*symbol, 24).u16(6) != 0
		}
	}
}
