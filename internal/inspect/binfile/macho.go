package binfile

import (
	"cmp"
	"debug/macho"
	"encoding/binary"
	"fmt"
	"strings"
)

// Load commands and flags that debug/macho does not name, from <mach-o/loader.h> and <mach-o/nlist.h>.
const (
	lcIDDylib         = 0xd
	lcLoadWeakDylib   = 0x80000018
	lcReexportDylib   = 0x8000001f
	lcLazyLoadDylib   = 0x20
	lcLoadUpwardDylib = 0x80000023
	lcVersionMinMacOS = 0x24
	lcVersionMinIOS   = 0x25
	lcBuildVersion    = 0x32
	lcUUID            = 0x1b
	lcCodeSignature   = 0x1d
	lcFunctionStarts  = 0x26

	segmentReadOnly = 0x10
	sectionHasCode  = 0x80000400
	symbolDebug     = 0xe0
	symbolPrivate   = 0x10
	symbolType      = 0x0e
	symbolExternal  = 0x01
	symbolWeakRef   = 0x40
)

var machoArchs = map[macho.Cpu]string{
	macho.CpuAmd64: "amd64",
	macho.CpuArm64: "arm64",
	macho.Cpu386:   "386",
	macho.CpuArm:   "arm",
}

type machoFile struct {
	*reader
	file *File
	wide bool
	// start is where this architecture begins in a fat file.
	start uint64
}

func readMachO(r *reader) *File {
	r.order = binary.BigEndian
	header := r.record("the header", 0, 8)
	if !isFat(header.data) {
		return readSlice(r, 0)
	}
	wide := header.u32(0)&1 != 0
	var slices []*File
	for _, entry := range r.table("the list of architectures", 8, header.u32(4), pick[uint64](wide, 20, 32)) {
		if start := entry.word(wide, 8, 8); r.holds("an architecture", start, entry.word(wide, 12, 16)) {
			slices = append(slices, readSlice(r, start))
		}
		r.order = binary.BigEndian
	}
	if len(slices) == 0 {
		r.fail("it holds no architecture")
		return nil
	}
	slices[0].Others = slices[1:]
	return slices[0]
}

func readSlice(r *reader, start uint64) *File {
	r.order = binary.LittleEndian
	header := r.record("the header", start, 28)
	m := &machoFile{reader: r, start: start, wide: uint32(header.u32(0)) == macho.Magic64, file: &File{Format: MachO}}
	// A fat file may also hold static archives, and big-endian code that no current system runs.
	if !m.wide && uint32(header.u32(0)) != macho.Magic32 {
		return m.file
	}
	m.file.Arch = cmp.Or(machoArchs[macho.Cpu(header.u32(4))], fmt.Sprintf("cpu %#x", header.u32(4)))
	switch macho.Type(header.u32(12)) {
	case macho.TypeExec:
		m.file.Kind = Program
	case macho.TypeDylib, macho.TypeBundle:
		m.file.Kind = Library
	default:
		m.file.Object = macho.Type(header.u32(12)) == macho.TypeObj
		return m.file
	}
	m.file.Header = Header{
		Start:      int64(start),
		NoUUID:     true,
		Executable: m.file.Kind == Program,
		Bundle:     macho.Type(header.u32(12)) == macho.TypeBundle,
	}
	if header.u32(16) > maxCommands {
		r.fail("it has more than the limit of %d load commands", maxCommands)
		return m.file
	}
	commands := r.bytes("the load commands", start+pick[uint64](m.wide, 28, 32), header.u32(20))
	var symbols record
	for range header.u32(16) {
		if len(commands) < 8 {
			r.fail("its load commands are cut short")
			break
		}
		size := record{commands, r.order}.u32(4)
		if size < 8 || size > uint64(len(commands)) || len(m.file.Imports) > maxImports {
			r.fail("a load command is malformed")
			break
		}
		// Padding lets each command's fixed fields be read without a check of its own.
		command := record{append(commands[:size:size], make([]byte, 72)...), r.order}
		commands = commands[size:]
		if macho.LoadCmd(command.u32(0)) == macho.LoadCmdSymtab {
			symbols = command
		}
		m.readCommand(command)
	}
	if symbols.data != nil {
		m.readSymbols(symbols, uint32(header.u32(24))&macho.FlagTwoLevel != 0)
	}
	return m.file
}

func (m *machoFile) readCommand(command record) {
	text := func() string { return strings.Clone(m.name(string(command.data), command.u32(8))) }
	switch kind := macho.LoadCmd(command.u32(0)); kind {
	case lcIDDylib:
		m.file.Name = text()
	case macho.LoadCmdDylib, lcLoadWeakDylib, lcReexportDylib, lcLazyLoadDylib, lcLoadUpwardDylib:
		m.file.Imports = append(m.file.Imports,
			Import{Name: text(), Weak: kind == lcLoadWeakDylib, Reexported: kind == lcReexportDylib})
	case macho.LoadCmdRpath:
		m.file.RPath = append(m.file.RPath, text())
	case lcVersionMinMacOS, lcVersionMinIOS:
		m.file.OS = pick(kind == lcVersionMinIOS, "darwin", "ios")
		m.file.MinOS = appleVersion(command.u32(8))
		m.file.SDK = appleVersion(command.u32(12))
	case lcBuildVersion:
		// Platform 1 is macOS. The others are iOS and its relatives.
		// A library for both macOS and Mac Catalyst has two of these commands.
		if m.file.OS != "darwin" {
			m.file.OS = pick(command.u32(8) != 1, "darwin", "ios")
			m.file.MinOS = appleVersion(command.u32(12))
			m.file.SDK = appleVersion(command.u32(16))
		}
	case lcUUID:
		m.file.NoUUID = false
	case lcFunctionStarts:
		m.file.FunctionStarts = Section{Offset: int64(m.start + command.u32(8)), Size: int64(command.u32(12))}
	case lcCodeSignature:
		if m.holds("the signature", m.start+command.u32(8), command.u32(12)) {
			m.file.Signature = Section{Offset: int64(m.start + command.u32(8)), Size: int64(command.u32(12))}
		}
	case macho.LoadCmdSegment, macho.LoadCmdSegment64:
		m.readSegment(command)
	}
}

func appleVersion(packed uint64) string {
	return strings.TrimSuffix(fmt.Sprintf("%d.%d.%d", packed>>16, packed>>8&0xff, packed&0xff), ".0")
}

func (m *machoFile) readSegment(command record) {
	protection := command.u32(pick(m.wide, 44, 60))
	segment := Segment{
		Name:    command.text(8, 16),
		Address: command.word(m.wide, 24, 24),
		Offset:  command.word(m.wide, 32, 40),
		Size:    command.word(m.wide, 36, 48),
		Write:   protection&2 != 0,
		Execute: protection&4 != 0,
	}
	// A segment that cannot be read, such as Go's debug data, is not mapped.
	if m.holds("a segment", m.start+segment.Offset, segment.Size) && protection != 0 {
		m.file.Segments = append(m.file.Segments, segment)
	}
	if segment.Name == "__DATA_CONST" {
		m.file.UnprotectedConstants = command.u32(pick(m.wide, 52, 68))&segmentReadOnly == 0
	}
	size := pick(m.wide, 68, 80)
	rest := command.data[pick(m.wide, 56, 72):]
	count := min(command.u32(pick(m.wide, 48, 64)), uint64(len(rest)/size))
	if uint64(len(m.file.Sections))+count > maxCommands {
		m.fail("it has more than the limit of %d sections", maxCommands)
		return
	}
	for i := range int(count) {
		entry := record{rest[i*size:], m.order}
		offset := entry.u32(pick(m.wide, 40, 48))
		length := entry.word(m.wide, 36, 40)
		if offset != 0 && m.holds("a section", m.start+offset, length) {
			m.file.Sections = append(m.file.Sections, Section{
				Name: entry.text(0, 16), Offset: int64(m.start + offset), Size: int64(length),
				Address: entry.word(m.wide, 32, 32), Code: entry.u32(pick(m.wide, 56, 64))&sectionHasCode != 0,
			})
		}
	}
}

func (m *machoFile) readSymbols(command record, twoLevel bool) {
	names := m.strings(m.start+command.u32(16), command.u32(20))
	size := pick[uint64](m.wide, 12, 16)
	for _, entry := range m.table("the symbol table", m.start+command.u32(8), command.u32(12), size) {
		kind := entry.data[4]
		description := entry.u16(6)
		if kind&(symbolDebug|symbolPrivate|symbolExternal) != symbolExternal {
			continue
		}
		m.spend(symbolBytes)
		name := m.name(names, entry.u32(0))
		switch {
		case kind&symbolType != 0:
			m.file.Exports = append(m.file.Exports, Symbol{Name: name, Address: entry.word(m.wide, 8, 8)})
		case description&symbolWeakRef == 0:
			symbol := Symbol{Name: strings.Clone(name)}
			if ordinal := int(description >> 8); twoLevel && ordinal >= 1 && ordinal <= min(len(m.file.Imports), 253) {
				symbol.Library = m.file.Imports[ordinal-1].Name
			}
			m.file.Undefined = append(m.file.Undefined, symbol)
		}
	}
}
