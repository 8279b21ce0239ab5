package implib

import (
	"debug/pe"
	"encoding/binary"
	"strings"
)

type section struct {
	name string
	// alignment is the power of two, plus one.
	alignment   uint32
	data        []byte
	relocations []pe.Reloc
}

type symbol struct {
	name string
	// section counts from 1, and is 0 for a symbol of another object.
	section int16
	class   uint8
}

// The storage classes of symbols.
const (
	external  = 2
	static    = 3
	ofSection = 104
)

// descriptors are the three objects from which the linker makes a DLL's entry in the import directory, the directory's
// end, and the ends of that DLL's two tables.
func (t target) descriptors(dll string) []member {
	stem := strings.TrimSuffix(dll, ".dll")
	entry := "__IMPORT_DESCRIPTOR_" + stem
	end := "__NULL_IMPORT_DESCRIPTOR"
	tablesEnd := "\x7f" + stem + "_NULL_THUNK_DATA"
	pointTo := func(field, symbol uint32) pe.Reloc {
		return pe.Reloc{VirtualAddress: field, SymbolTableIndex: symbol, Type: t.relativeAddress}
	}
	const lookupTableField, nameField, addressTableField = 0, 12, 16
	return []member{
		t.object(
			[]section{
				{
					".idata$2",
					3,
					make([]byte, 20),
					[]pe.Reloc{pointTo(nameField, 2), pointTo(lookupTableField, 3), pointTo(addressTableField, 4)},
				},
				{".idata$6", 2, []byte(dll + "\x00"), nil},
			},
			symbol{entry, 1, external},
			symbol{".idata$2", 1, ofSection},
			symbol{".idata$6", 2, static},
			symbol{
				".idata$4",
				0,
				ofSection,
			},
			symbol{".idata$5", 0, ofSection},
			symbol{end, 0, external},
			symbol{tablesEnd, 0, external},
		),
		t.object([]section{{".idata$3", 3, make([]byte, 20), nil}}, symbol{end, 1, external}),
		t.object([]section{{".idata$5", 4, make([]byte, 8), nil}, {".idata$4", 4, make([]byte, 8), nil}},
			symbol{tablesEnd, 1, external}),
	}
}

// object writes a COFF object that defines its first symbol.
func (t target) object(sections []section, symbols ...symbol) member {
	const flags = pe.IMAGE_SCN_CNT_INITIALIZED_DATA | pe.IMAGE_SCN_MEM_READ | pe.IMAGE_SCN_MEM_WRITE
	start := binary.Size(pe.FileHeader{}) + len(sections)*binary.Size(pe.SectionHeader32{})
	var headers []pe.SectionHeader32
	var body, names []byte
	for _, s := range sections {
		header := pe.SectionHeader32{
			Name: [8]byte([]byte(s.name)), SizeOfRawData: uint32(len(s.data)), PointerToRawData: uint32(start + len(body)),
			NumberOfRelocations: uint16(len(s.relocations)), Characteristics: flags | s.alignment<<20,
		}
		if len(s.relocations) > 0 {
			header.PointerToRelocations = header.PointerToRawData + header.SizeOfRawData
		}
		headers = append(headers, header)
		body = pack(binary.LittleEndian, body, s.data, s.relocations)
	}
	table := make([]pe.COFFSymbol, len(symbols))
	for i, s := range symbols {
		table[i] = pe.COFFSymbol{SectionNumber: s.section, StorageClass: s.class}
		if len(s.name) <= len(table[i].Name) {
			copy(table[i].Name[:], s.name)
			continue
		}
		binary.LittleEndian.PutUint32(table[i].Name[4:], uint32(4+len(names)))
		names = append(append(names, s.name...), 0)
	}
	head := pe.FileHeader{
		Machine:              t.machine,
		NumberOfSections:     uint16(len(sections)),
		PointerToSymbolTable: uint32(start + len(body)),
		NumberOfSymbols:      uint32(len(symbols)),
	}
	return member{
		pack(binary.LittleEndian, head, headers, body, table, uint32(4+len(names)), names),
		[]string{symbols[0].name},
	}
}
