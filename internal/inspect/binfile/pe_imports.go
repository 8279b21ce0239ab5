package binfile

import (
	"cmp"
	"debug/pe"
	"slices"
	"strings"
)

// descriptors yields the records of a directory up to the one that names no library.
func (p *peFile) descriptors(directory int, size uint64, nameField int) func(func(record) bool) {
	return func(yield func(record) bool) {
		if p.directories[directory].address == 0 {
			return
		}
		for at := p.offset(p.directories[directory].address); ; at += size {
			entry := p.record("the import table", at, size)
			if entry.u32(nameField) == 0 || !yield(entry) {
				return
			}
		}
	}
}

func (p *peFile) readImports() {
	for entry := range p.descriptors(pe.IMAGE_DIRECTORY_ENTRY_IMPORT, 20, 12) {
		p.addImport(Import{Name: p.text(entry.u32(12))}, cmp.Or(entry.u32(0), entry.u32(16)), 0)
	}
}

func (p *peFile) readDelayedImports() {
	for entry := range p.descriptors(pe.IMAGE_DIRECTORY_ENTRY_DELAY_IMPORT, 32, 4) {
		// Without the first attribute bit, the record holds whole addresses.
		base := pick(entry.u32(0)&1 != 0, p.imageBase, 0)
		p.addImport(Import{Name: p.text(entry.u32(4) - base), Delayed: true}, entry.u32(16)-base, base)
	}
}

// findDelayedImports looks for the descriptors that GNU dlltool leaves among the code, which older linkers
// list in no directory.
func (p *peFile) findDelayedImports() {
	const most = 32 << 20
	// The helper that loads such a library calls LoadLibraryA.
	if !strings.HasPrefix(p.file.Linker, "2.") || p.directories[pe.IMAGE_DIRECTORY_ENTRY_DELAY_IMPORT].address != 0 ||
		!slices.ContainsFunc(p.file.Undefined, func(s Symbol) bool { return s.Name == "LoadLibraryA" }) {
		return
	}
	i := slices.IndexFunc(p.file.Sections, func(s Section) bool { return s.Name == ".text" })
	imports := slices.IndexFunc(p.file.Sections, func(s Section) bool { return s.Name == ".idata" })
	if i < 0 || imports < 0 {
		return
	}
	inImports := func(address uint64) bool {
		return address-p.file.Sections[imports].Address < uint64(p.file.Sections[imports].Size)
	}
	code := p.bytes("the code", uint64(p.file.Sections[i].Offset), uint64(min(p.file.Sections[i].Size, most)))
	for ; len(code) >= 32 && p.err == nil; code = code[4:] {
		entry := record{code, p.order}
		if entry.u32(0) == 1 && entry.u64(20) == 0 && entry.u32(28) == 0 && inImports(entry.u32(4)) &&
			inImports(entry.u32(12)) &&
			inImports(entry.u32(16)) {
			p.addImport(Import{Name: p.text(entry.u32(4)), Delayed: true}, entry.u32(16), 0)
		}
	}
}

func (p *peFile) addImport(imported Import, thunks, base uint64) {
	same := func(other Import) bool { return strings.EqualFold(other.Name, imported.Name) }
	if !slices.ContainsFunc(p.file.Imports, same) {
		p.file.Imports = append(p.file.Imports, imported)
	}
	if len(p.file.Imports) > maxImports {
		p.fail("it imports more than %d libraries", maxImports)
	}
	size := pick[uint64](p.wide, 4, 8)
	for at := p.offset(thunks); ; at += size {
		thunk := p.record("an import list", at, size).word(p.wide, 0, 0)
		if thunk == 0 {
			return
		}
		name := ordinalName(thunk & 0xffff)
		if byOrdinal := thunk>>(8*size-1) != 0; !byOrdinal {
			name = p.text(thunk - base + 2)
		}
		p.file.Undefined = append(p.file.Undefined, Symbol{Name: name, Library: imported.Name})
	}
}
