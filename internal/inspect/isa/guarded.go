package isa

import (
	"encoding/binary"
	"io"
	"slices"

	"github.com/ggmlpack/ggmlpack/internal/inspect/binfile"
)

// maxGuardedUses is the most instructions of a feature that hand-written fast paths are taken to have.
// A compiler flag gives far more.
const maxGuardedUses = 2000

// Guarded returns the features in usage that the x86-64 code uses only after a test of the CPU.
//
// Libraries keep the result of that test in a global variable.
// So an instruction is guarded if its function has branched on a global before it, or if its function is reached only
// from such places. Code that is compiled for a feature also has it in functions that test nothing.
func Guarded(source io.ReaderAt, file *binfile.File, usage Usage, spans ...Span) []string {
	candidates := slices.DeleteFunc(usage.Beyond(nil), func(feature string) bool {
		return usage[feature].Count > maxGuardedUses
	})
	if file.Arch != "amd64" || len(candidates) == 0 {
		return nil
	}
	g := &guardSearch{starts: functionStarts(source, file), functions: map[uint64]*function{}}
	stretches, _ := stretchesOf(file, spans)
	for _, s := range stretches {
		code := make([]byte, s.Size+maxLength)
		if _, err := source.ReadAt(code[:s.Size], s.Offset); err != nil {
			return nil
		}
		g.scan(code, s)
	}
	return slices.DeleteFunc(candidates, func(feature string) bool { return !g.isGuarded(feature) })
}

// function is what is known of one function.
type function struct {
	// unguarded lists the features that it uses before any test.
	unguarded []string
	// guardedEntry is set if code behind a test leads to it. callers are the functions that lead to it before any test.
	guardedEntry bool
	callers      []*function
}

type guardSearch struct {
	starts    []uint64
	functions map[uint64]*function
	// seen lists the features that were met at all.
	seen []string
}

func (g *guardSearch) at(start uint64) *function {
	if g.functions[start] == nil {
		g.functions[start] = &function{}
	}
	return g.functions[start]
}

// scan decodes each function that starts within a stretch. code is padded, so that the last instruction can be read.
func (g *guardSearch) scan(code []byte, s stretch) {
	end := s.Address + uint64(s.Size)
	first, _ := slices.BinarySearch(g.starts, s.Address)
	for i := first; i < len(g.starts) && g.starts[i] < end; i++ {
		stop := end
		if i+1 < len(g.starts) {
			stop = min(end, g.starts[i+1])
		}
		g.scanFunction(code[g.starts[i]-s.Address:], g.starts[i], stop, s.Address+uint64(s.lead))
	}
}

// scanFunction counts features from the address from on.
func (g *guardSearch) scanFunction(code []byte, start, end, from uint64) {
	current := g.at(start)
	var test globalTest
	for address := start; address < end; {
		var in instruction
		in.decode((*[maxLength]byte)(code[address-start:]))
		next := address + uint64(in.length)
		if next > end {
			return
		}
		test.step(&in)
		if feature := in.feature(); feature != "" && address >= from {
			g.seen = appendNew(g.seen, feature)
			if !test.passed {
				current.unguarded = appendNew(current.unguarded, feature)
			}
		}
		distance, leads := in.reach(code[:next-start])
		target := next + uint64(distance)
		if leads && (target < start || target >= end) {
			g.noteEntry(target, current, test.passed)
		}
		address = next
	}
}

// noteEntry records that a function leads to an address, if another function starts there.
func (g *guardSearch) noteEntry(target uint64, from *function, guarded bool) {
	if _, isStart := slices.BinarySearch(g.starts, target); !isStart {
		return
	}
	if guarded {
		g.at(target).guardedEntry = true
	} else {
		g.at(target).addCaller(from)
	}
}

func (f *function) addCaller(caller *function) {
	// A function that many others call is no fast path, and the first few tell that.
	const most = 16
	if len(f.callers) < most && !slices.Contains(f.callers, caller) {
		f.callers = append(f.callers, caller)
	}
}

func appendNew(list []string, item string) []string {
	if slices.Contains(list, item) {
		return list
	}
	return append(list, item)
}

func (g *guardSearch) isGuarded(feature string) bool {
	for _, f := range g.functions {
		if slices.Contains(f.unguarded, feature) && !f.behindTest(2) {
			return false
		}
	}
	return slices.Contains(g.seen, feature)
}

// behindTest reports whether every way to the function has a test, within a number of calls.
func (f *function) behindTest(depth int) bool {
	if len(f.callers) == 0 {
		return f.guardedEntry
	}
	return depth > 0 &&
		!slices.ContainsFunc(f.callers, func(caller *function) bool { return !caller.behindTest(depth - 1) })
}

// globalTest follows a function up to its first branch on a global integer.
type globalTest struct {
	// sinceAddress counts down from a load of a global's address, as position-independent code makes before it reads one.
	sinceAddress int
	read, passed bool
}

func (t *globalTest) step(in *instruction) {
	if in.encoding != legacy {
		return
	}
	// CMP, TEST, MOV and MOVZX, of at most 32 bits.
	reads := in.table == 0 && !in.wide && in.among(0x38, 0x3b, 0x80, 0x85, 0x8b, 0x8b, 0xf6, 0xf7) ||
		in.table == 1 && in.opcode == 0xb6
	fromMemory := in.modRM < 0xc0
	switch {
	case reads && (in.relative || fromMemory && t.sinceAddress > 0), in.isCPUID():
		t.read = true
	case in.table == 0 && in.opcode == 0x8b && in.wide && in.relative:
		t.sinceAddress = 4
	case in.isBranch() && t.read:
		t.passed = true
	}
	t.sinceAddress--
}

func (in *instruction) isCPUID() bool { return in.table == 1 && in.opcode == 0xa2 }

func (in *instruction) isBranch() bool {
	return in.table == 0 && in.among(0x70, 0x7f) || in.table == 1 && in.among(0x80, 0x8f)
}

// reach returns how far from its end a call or a jump leads, or the address lies that a LEA takes.
// code ends with the instruction.
func (in *instruction) reach(code []byte) (distance int64, leads bool) {
	switch {
	case in.encoding != legacy:
	case in.table == 0 && in.among(0xe8, 0xe9), in.table == 1 && in.isBranch():
		return int64(int32(binary.LittleEndian.Uint32(code[len(code)-4:]))), true
	case in.table == 0 && (in.opcode == 0xeb || in.isBranch()):
		return int64(int8(code[len(code)-1])), true
	case in.table == 0 && in.opcode == 0x8d && in.relative:
		return int64(in.displacement), true
	}
	return 0, false
}
