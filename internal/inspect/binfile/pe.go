package binfile

import (
	"bytes"
	"cmp"
	"debug/pe"
	"encoding/binary"
	"fmt"
	"strconv"
)

// peFile reads the tables that debug/pe leaves out: exports, forwarders, ordinals and delayed imports.
type peFile struct {
	*reader
	file        *File
	wide        bool
	imageBase   uint64
	directories []segment
	// window caches the bytes around the last name, as names lie together.
	window      []byte
	windowStart uint64
}

var peArchs = map[uint64]string{
	pe.IMAGE_FILE_MACHINE_AMD64: "amd64", pe.IMAGE_FILE_MACHINE_ARM64: "arm64",
	pe.IMAGE_FILE_MACHINE_I386: "386", pe.IMAGE_FILE_MACHINE_ARMNT: "arm",
}

func readPE(r *reader) *File {
	r.order = binary.LittleEndian
	start := r.record("the DOS header", 0, 64).u32(60)
	header := r.record("the header", start, 24)
	if header.text(0, 4) != "PE" {
		r.fail("it has no PE signature")
	}
	optional := r.record("the optional header", start+24, header.u16(20))
	if len(optional.data) < 112 {
		r.fail("its optional header is too short")
	}
	if r.err != nil {
		return nil
	}
	p := &peFile{reader: r, wide: optional.u16(0) == 0x20b, file: &File{
		Format: PE, Arch: cmp.Or(peArchs[header.u16(4)], fmt.Sprintf("machine %#x", header.u16(4))),
		Linker: fmt.Sprintf("%d.%d", optional.data[2], optional.data[3]),
	}}
	p.imageBase = optional.word(p.wide, 28, 24)
	first := pick(p.wide, 96, 112)
	p.directories = make([]segment, 16)
	for i := 0; i < 16 && uint64(i) < optional.u32(first-4) && first+8*i+8 <= len(optional.data); i++ {
		p.directories[i] = segment{address: optional.u32(first + 8*i), size: optional.u32(first + 8*i + 4)}
	}
	var end uint64
	for _, entry := range r.table("the section table", start+24+header.u16(20), min(header.u16(6), 256), 40) {
		end = p.checkSectionOrder(entry, end, optional.u32(32))
		if size := entry.u32(16); size > 0 && r.holds("a section", entry.u32(20), size) {
			p.file.Sections = append(p.file.Sections, Section{
				Name: entry.text(0, 8), Offset: int64(entry.u32(20)), Size: int64(min(size, cmp.Or(entry.u32(8), size))),
				Address: entry.u32(12), Code: entry.u32(36)&pe.IMAGE_SCN_MEM_EXECUTE != 0,
			})
		}
	}
	p.checkHeader(header, optional, start+24, uint64(first))
	if p.directories[pe.IMAGE_DIRECTORY_ENTRY_COM_DESCRIPTOR].address != 0 &&
		p.directories[pe.IMAGE_DIRECTORY_ENTRY_EXPORT].address == 0 {
		return p.file
	}
	p.file.Kind = pick(header.u16(22)&pe.IMAGE_FILE_DLL != 0, Program, Library)
	p.readImports()
	p.readDelayedImports()
	p.findDelayedImports()
	p.readExports()
	p.readRelease()
	return p.file
}

// readRelease finds VS_FIXEDFILEINFO by its signature and structure version, which spares a walk of the resource tree.
func (p *peFile) readRelease() {
	for _, section := range p.file.Sections {
		if section.Name != ".rsrc" {
			continue
		}
		resources := p.bytes("the resources", uint64(section.Offset), uint64(min(section.Size, 64<<10)))
		if _, info, ok := bytes.Cut(resources, []byte("\xbd\x04\xef\xfe\x00\x00\x01\x00")); ok && len(info) >= 8 {
			version := record{info, p.order}
			p.file.Release = fmt.Sprintf("%d.%d.%d", version.u16(2), version.u16(0), version.u16(6))
		}
	}
}

func (p *peFile) offset(address uint64) uint64 {
	for _, section := range p.file.Sections {
		if address >= section.Address && address-section.Address < uint64(section.Size) {
			return uint64(section.Offset) + address - section.Address
		}
	}
	p.fail("a table points outside its sections")
	return 0
}

func (p *peFile) text(address uint64) string {
	at := p.offset(address)
	for fresh := false; p.err == nil; fresh = true {
		if at >= p.windowStart && at-p.windowStart < uint64(len(p.window)) {
			if text, _, ended := bytes.Cut(p.window[at-p.windowStart:], []byte{0}); ended && p.spend(uint64(len(text))) {
				return string(text)
			}
		}
		if fresh {
			p.fail("a name has no end")
		}
		p.windowStart = at
		p.window = p.bytes("a name", at, min(8192, uint64(p.source.Size())-at))
	}
	return ""
}

func itoa(n uint64) string { return strconv.FormatUint(n, 10) }

func ordinalName(ordinal uint64) string { return "#" + itoa(ordinal) }

func (p *peFile) readExports() {
	directory := p.directories[pe.IMAGE_DIRECTORY_ENTRY_EXPORT]
	if directory.address == 0 {
		return
	}
	header := p.record("the export table", p.offset(directory.address), 40)
	if header.u32(12) != 0 {
		p.file.Name = p.text(header.u32(12))
	}
	if header.u32(20) == 0 {
		return
	}
	targets := map[uint64]Symbol{}
	for i, entry := range p.table("the export table", p.offset(header.u32(28)), min(header.u32(20), 1<<16), 4) {
		address := entry.u32(0)
		symbol := Symbol{Name: ordinalName(header.u32(16) + uint64(i)), Address: address}
		if address >= directory.address && address-directory.address < directory.size {
			symbol.Forward = p.text(address)
		}
		if address != 0 {
			targets[uint64(i)] = symbol
			p.file.Exports = append(p.file.Exports, symbol)
		}
	}
	count := header.u32(24)
	if count == 0 {
		return
	}
	p.spend(count * symbolBytes)
	indexes := p.bytes("the export ordinals", p.offset(header.u32(36)), 2*count)
	for i, entry := range p.table("the export names", p.offset(header.u32(32)), count, 4) {
		symbol := targets[uint64(p.order.Uint16(indexes[2*i:]))]
		symbol.Name = p.text(entry.u32(0))
		p.file.Exports = append(p.file.Exports, symbol)
	}
}
