package isa

import (
	"encoding/binary"
	"math"
	"slices"
)

// sweep decodes the code of a PE or Mach-O file from start to end, stepping around the jump tables that lie among it.
type sweep struct {
	code []byte
	base uint64
	// starts holds the addresses of the functions still to come, where the file lists them.
	starts []uint64
	// tables holds the jump tables still to come, sorted.
	tables    []span
	tally     *tally
	shortcuts *shortcuts
}

type span struct{ start, end int }

func scanX86(code []byte, base uint64, starts []uint64, counts *tally) {
	if len(starts) > 0 {
		code = withoutConstructorLists(code, starts[len(starts)-1]-base)
	}
	s := &sweep{code: code, base: base, starts: starts, tally: counts, shortcuts: plain()}
	for at := 0; at < len(code); {
		end := s.nextStart(at)
		s.function(at, end, len(starts) > 0)
		at = end
	}
}

// withoutConstructorLists cuts off the pointers that GNU ld puts after a Windows file's last function.
// They begin with a 64-bit -1.
func withoutConstructorLists(code []byte, functionsEnd uint64) []byte {
	if functionsEnd >= uint64(len(code)) {
		return code
	}
	for at := int(functionsEnd+7) &^ 7; at+8 <= len(code); at += 8 {
		if binary.LittleEndian.Uint64(code[at:]) == math.MaxUint64 {
			return code[:at]
		}
	}
	return code
}

func (s *sweep) nextStart(at int) int {
	for len(s.starts) > 0 && s.starts[0] <= s.base+uint64(at) {
		s.starts = s.starts[1:]
	}
	if len(s.starts) == 0 {
		return len(s.code)
	}
	return int(min(s.starts[0]-s.base, uint64(len(s.code))))
}

// function decodes one function of a Windows file, or a whole section of any other.
func (s *sweep) function(at, end int, windows bool) {
	for at < end {
		if len(s.tables) > 0 && at >= s.tables[0].start {
			at = max(at, s.tables[0].end)
			s.tables = s.tables[1:]
			continue
		}
		stop := end
		if len(s.tables) > 0 {
			stop = min(end, s.tables[0].start)
		}
		at = s.shortcuts.skipPlain(s.code, at, stop, windows)
		if at >= stop {
			continue
		}
		var in instruction
		in.decode(s.window(at))
		if at+in.length <= end {
			s.tally.add(&in, s.base+uint64(at))
		}
		at += in.length
		if in.displacement == 0 || in.encoding != legacy {
			continue
		}
		s.noteRelativeTable(&in, at)
		if windows && in.readsSwitch() {
			return
		}
		if windows {
			end = s.cutAtImageTable(&in, at, end)
		}
	}
}

// readsSwitch reports a look at a global integer. MSVC and its library add faster paths to code of any level,
// each behind a test of __isa_available or its like, so the rest of such a function proves nothing.
// Code that is built for a higher level shows in all the other functions.
func (in *instruction) readsSwitch() bool {
	return in.table == 0 && in.relative && !in.wide && in.among(0x38, 0x3b, 0x80, 0x85, 0x8b, 0x8b, 0xf6, 0xf7)
}

func (s *sweep) window(at int) *[maxLength]byte {
	if at+maxLength <= len(s.code) {
		return (*[maxLength]byte)(s.code[at:])
	}
	var last [maxLength]byte
	copy(last[:], s.code[at:])
	return &last
}

// noteRelativeTable finds clang's jump tables: a LEA takes their address, and each entry leads a little way back.
func (s *sweep) noteRelativeTable(in *instruction, next int) {
	const reach, most = 1 << 20, 1024
	if in.table != 0 || in.opcode != 0x8d || !in.relative || in.displacement < 0 || in.displacement > reach ||
		len(s.tables) > most {
		return
	}
	table := span{next + int(in.displacement), next + int(in.displacement)}
	for ; table.end+4 <= len(s.code) && table.end-table.start < 4*most; table.end += 4 {
		if entry := int32(binary.LittleEndian.Uint32(s.code[table.end:])); entry >= 0 || entry < -reach {
			break
		}
	}
	if table.end > table.start {
		i, _ := slices.BinarySearchFunc(s.tables, table, func(a, b span) int { return a.start - b.start })
		s.tables = slices.Insert(s.tables, i, table)
	}
}

// cutAtImageTable finds MSVC's jump tables, which end their function and are read at an offset from the image's base.
func (s *sweep) cutAtImageTable(in *instruction, next, end int) int {
	loads := in.table == 0 && in.opcode == 0x8b || in.table == 1 && in.opcode == 0xb6
	offset := int64(in.displacement) - int64(s.base)
	if loads && in.modRM&0xc7 == 0x84 && offset > int64(next) && offset < int64(end) {
		return int(offset)
	}
	return end
}
