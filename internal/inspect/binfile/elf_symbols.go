package binfile

import (
	"bytes"
	"debug/elf"
	"encoding/binary"
	"fmt"
	"io"
	"slices"
)

const (
	versionIndexMask = 0x7fff
	bindUnique       = elf.STB_LOOS // STB_GNU_UNIQUE
)

func (e *elfFile) symbolSize() uint64 { return pick[uint64](e.wide, 16, 24) }

func (e *elfFile) readSymbols() {
	// Each entry gives the Version and Library of the symbols that carry its index.
	versions := map[uint64]Symbol{}
	e.readNeededVersions(versions)
	e.readDefinedVersions(versions)
	if e.tags[elf.DT_SYMTAB] == 0 {
		return
	}
	count := e.countSymbols()
	symbols := e.table("the symbol table", e.offset(elf.DT_SYMTAB), count, e.symbolSize())
	var indexes []byte
	if e.tags[elf.DT_VERSYM] != 0 {
		indexes = e.bytes("the symbol versions", e.offset(elf.DT_VERSYM), 2*count)
	}
	if !e.spend(count * symbolBytes) {
		return
	}
	e.file.Exports = make([]Symbol, 0, count)
	for i, entry := range symbols {
		bind := elf.ST_BIND(entry.data[pick(e.wide, 12, 4)])
		if entry.u32(0) == 0 || bind != elf.STB_GLOBAL && bind != elf.STB_WEAK && bind != bindUnique {
			continue
		}
		var symbol Symbol
		if indexes != nil {
			symbol = versions[uint64(e.order.Uint16(indexes[2*i:]))&versionIndexMask]
		}
		switch {
		case elf.SectionIndex(entry.u16(pick(e.wide, 14, 6))) != elf.SHN_UNDEF:
			e.file.Exports = append(e.file.Exports,
				Symbol{Name: e.name(e.names, entry.u32(0)), Version: symbol.Version, Address: entry.word(e.wide, 4, 8)})
		case bind != elf.STB_WEAK:
			symbol.Name = e.ownName(entry.u32(0))
			e.file.Undefined = append(e.file.Undefined, symbol)
		}
	}
}

// chain visits a linked list of records, each of which holds the distance to the next at the given field.
func (e *elfFile) chain(start, count, size uint64, next int, visit func(at uint64, entry record)) {
	for at := start; count > 0 && e.err == nil; count-- {
		entry := e.record("a version record", at, size)
		visit(at, entry)
		if entry.u32(next) == 0 {
			return
		}
		at += entry.u32(next)
	}
}

func (e *elfFile) readNeededVersions(versions map[uint64]Symbol) {
	if e.tags[elf.DT_VERNEED] == 0 {
		return
	}
	e.chain(e.offset(elf.DT_VERNEED), min(e.tags[elf.DT_VERNEEDNUM], maxImports), 16, 12, func(at uint64, need record) {
		library := e.ownName(need.u32(4))
		i := slices.IndexFunc(e.file.Imports, func(imported Import) bool { return imported.Name == library })
		e.chain(at+need.u32(8), need.u16(2), 16, 12, func(_ uint64, entry record) {
			version := e.ownName(entry.u32(8))
			versions[entry.u16(6)&versionIndexMask] = Symbol{Version: version, Library: library}
			if i >= 0 && elf.DynamicVersionFlag(entry.u16(4))&elf.VER_FLG_WEAK == 0 {
				e.file.Imports[i].Versions = append(e.file.Imports[i].Versions, version)
			}
		})
	})
}

func (e *elfFile) readDefinedVersions(versions map[uint64]Symbol) {
	if e.tags[elf.DT_VERDEF] == 0 {
		return
	}
	count := min(e.tags[elf.DT_VERDEFNUM], versionIndexMask)
	e.chain(e.offset(elf.DT_VERDEF), count, 20, 16, func(at uint64, entry record) {
		version := e.ownName(e.record("a version's name", at+entry.u32(12), 8).u32(0))
		e.file.Versions = append(e.file.Versions, version)
		if elf.DynamicVersionFlag(entry.u16(2))&elf.VER_FLG_BASE == 0 {
			versions[entry.u16(4)&versionIndexMask] = Symbol{Version: version}
		}
	})
}

// countSymbols falls back on the hash tables, as no dynamic tag gives the symbol table's length.
func (e *elfFile) countSymbols() uint64 {
	switch {
	case e.symbolCount > 0:
		return e.symbolCount
	case e.tags[elf.DT_HASH] != 0:
		return e.record("the hash table", e.offset(elf.DT_HASH), 8).u32(4)
	case e.tags[elf.DT_GNU_HASH] == 0:
		return 0
	}
	start := e.offset(elf.DT_GNU_HASH)
	header := e.record("the hash table", start, 16)
	bucketCount := header.u32(0)
	first := header.u32(4)
	buckets := start + 16 + header.u32(8)*pick[uint64](e.wide, 4, 8)
	var last uint64
	for _, bucket := range e.table("the hash table", buckets, bucketCount, 4) {
		last = max(last, bucket.u32(0))
	}
	if last < first {
		return first
	}
	// The lowest bit marks the end of a chain.
	for e.record("a hash chain", buckets+4*bucketCount+4*(last-first), 4).u32(0)&1 == 0 && e.err == nil {
		last++
	}
	return last + 1
}

// CubinSymbols returns the names in the symbol table of NVIDIA's GPU code, which is a 64-bit ELF file.
func CubinSymbols(cubin []byte) ([]string, error) {
	source := io.NewSectionReader(bytes.NewReader(cubin), 0, int64(len(cubin)))
	r := &reader{source: source, order: binary.LittleEndian, budget: maxTableBytes}
	header := r.record("the header", 0, 64)
	if Sniff(header.data) != ELF {
		r.fail("it is no ELF file")
	}
	const sectionSize, symbolSize = 64, 24
	sections := header.u64(40)
	count := header.u16(60)
	if count == 0 && sections != 0 {
		// A number that is too large for the header stands in the first section's size.
		count = r.record("the section table", sections, sectionSize).u64(32)
	}
	var names []string
	for _, section := range r.table("the section table", sections, count, sectionSize) {
		if elf.SectionType(section.u32(4)) != elf.SHT_SYMTAB {
			continue
		}
		linked := r.record("the section table", sections+sectionSize*section.u32(40), sectionSize)
		table := r.strings(linked.u64(24), linked.u64(32))
		for _, symbol := range r.table("the symbol table", section.u64(24), section.u64(32)/symbolSize, symbolSize) {
			names = append(names, r.name(table, symbol.u32(0)))
		}
		break
	}
	if r.err != nil {
		return nil, fmt.Errorf("a cubin is damaged: %w", r.err)
	}
	return names, nil
}
