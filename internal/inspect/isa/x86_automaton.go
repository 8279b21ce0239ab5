package isa

import "sync"

// automaton is the decoder as a table: a state and a byte give the next state.
// It is made from decode's own opcode maps.
// It never branches on the code, and so is several times as fast, but it cannot step around data among the code.
type automaton struct {
	next [256][256]uint8
	// feature is set on the states that are entered once for each instruction of an extension.
	feature [256]string
	// plain gives, for such a state, the one that it is a copy of.
	plain [256]uint8

	count  int
	rows   map[[256]uint8]uint8
	marks  map[mark]uint8
	modRMs map[[2]int]uint8
}

type mark struct {
	state   uint8
	feature string
}

// prefixStates are the first states: one for each mandatory prefix, operand size and REX.W.
// An instruction starts in state 0.
const prefixStates = 16

var decoder = sync.OnceValue(func() *automaton {
	a := &automaton{
		count:  prefixStates,
		rows:   map[[256]uint8]uint8{},
		marks:  map[mark]uint8{},
		modRMs: map[[2]int]uint8{},
	}
	vex2, vex3, evex4 := a.vexStates()
	var twoByte [4]uint8
	for prefix := range byte(4) {
		row := a.opcodes(instruction{table: 1, prefix: prefix}, false)
		row[0x38] = a.add(a.opcodes(instruction{table: 2, prefix: prefix}, false))
		row[0x3a] = a.add(a.opcodes(instruction{table: 3, prefix: prefix}, false))
		twoByte[prefix] = a.add(row)
	}
	for state := range byte(prefixStates) {
		before := instruction{prefix: state & 3, wide: state&8 != 0}
		short := state&4 != 0
		row := a.opcodes(before, short && !before.wide)
		for b := range 256 {
			in := before
			if length, nowShort := in.readPrefixes(&[maxLength]byte{byte(b)}); length > 0 {
				row[b] = in.prefix | uint8(bit(short || nowShort)<<2|bit(in.wide)<<3)
			}
		}
		row[0x0f] = twoByte[before.prefix]
		row[0xc5] = vex2
		row[0xc4] = vex3
		row[0x62] = evex4
		copy(a.row(state), row[:])
	}
	for state := range a.count {
		a.plain[state] = uint8(state)
	}
	for m, state := range a.marks {
		a.plain[state] = m.state
		a.feature[state] = m.feature
		copy(a.row(state), a.row(m.state))
	}
	return a
})

func (a *automaton) row(state uint8) []uint8 { return a.next[state][:] }

func (a *automaton) newState() uint8 {
	a.count++
	if a.count > 256 {
		panic("isa: the opcode maps need more than 256 states")
	}
	return uint8(a.count - 1)
}

// add returns the state with the given successors.
func (a *automaton) add(row [256]uint8) uint8 {
	if a.rows[row] == 0 {
		a.rows[row] = a.newState()
		copy(a.row(a.rows[row]), row[:])
	}
	return a.rows[row]
}

func (a *automaton) each(successor func(b byte) uint8) uint8 {
	var row [256]uint8
	for b := range row {
		row[b] = successor(byte(b))
	}
	return a.add(row)
}

// skip returns the state that passes over some bytes, and then is in another.
func (a *automaton) skip(bytes int, then uint8) uint8 {
	for next := then; bytes > 0; bytes, next = bytes-1, then {
		then = a.each(func(byte) uint8 { return next })
	}
	return then
}

func (a *automaton) marked(state uint8, feature string) uint8 {
	if feature == "" {
		return state
	}
	if a.marks[mark{state, feature}] == 0 {
		a.marks[mark{state, feature}] = a.newState()
	}
	return a.marks[mark{state, feature}]
}

// opcodes returns the successors of the state that reads an opcode.
func (a *automaton) opcodes(in instruction, short bool) (row [256]uint8) {
	type form struct {
		operands         byte
		memory, register string
	}
	var last form
	for b := range row {
		in.opcode = byte(b)
		in.modRM = 0
		f := form{operands: in.operands(), memory: in.feature()}
		in.modRM = 0xc0
		f.register = in.feature()
		if b > 0 && f == last {
			row[b] = row[b-1]
			continue
		}
		last = f
		row[b] = a.operandState(in, f.operands, short)
		state := row[b]
		if f.memory == f.register {
			row[b] = a.marked(state, f.memory)
		} else {
			row[b] = a.each(func(modRM byte) uint8 {
				if modRM >= 0xc0 {
					return a.marked(a.row(state)[modRM], f.register)
				}
				return a.marked(a.row(state)[modRM], f.memory)
			})
		}
	}
	return row
}

// operandState returns the state that follows an opcode.
func (a *automaton) operandState(in instruction, operands byte, short bool) uint8 {
	// In TEST's group, ModRM decides whether an immediate follows.
	in.modRM = 0
	key := [2]int{in.immediateSize(operands, short), -1}
	in.modRM = 0x10
	if hasModRM(operands) {
		key[1] = in.immediateSize(operands, short)
	}
	if state, known := a.modRMs[key]; known {
		return state
	}
	if !hasModRM(operands) {
		a.modRMs[key] = a.skip(key[0], 0)
		return a.modRMs[key]
	}
	skips := map[int]uint8{}
	rest := func(modRM, sib byte, read int) uint8 {
		length := in.readModRM(&[maxLength]byte{modRM, sib}, 0) + in.immediateSize(operands, short) - read
		if _, known := skips[length]; !known {
			skips[length] = a.skip(length, 0)
		}
		return skips[length]
	}
	a.modRMs[key] = a.each(func(modRM byte) uint8 {
		if modRM&0xc7 != 4 {
			return rest(modRM, 0, 1)
		}
		// Without a base register, a displacement follows the SIB byte.
		based := rest(modRM, 0, 2)
		bare := rest(modRM, 5, 2)
		return a.each(func(sib byte) uint8 { return [2]uint8{based, bare}[bit(sib&7 == 5)] })
	})
	return a.modRMs[key]
}

// vexStates returns the states that follow the bytes C5, C4 and 62.
func (a *automaton) vexStates() (vex2, vex3, evex4 uint8) {
	var vexLast, evexSecond [8]uint8
	for table := range byte(8) {
		var vexForms, evexForms [8]uint8
		for form := range byte(8) {
			vexForms[form] = a.add(
				a.opcodes(instruction{encoding: vex, table: min(table, 4), prefix: form & 3, long: form&4 != 0}, false),
			)
			evexForms[form] = a.skip(1,
				a.add(a.opcodes(instruction{encoding: evex, table: table, prefix: form & 3, wide: form&4 != 0}, false)))
		}
		vexLast[table] = a.each(func(b byte) uint8 { return vexForms[b&7] })
		evexSecond[table] = a.each(func(b byte) uint8 { return evexForms[b&3|b>>7<<2] })
	}
	return vexLast[1], a.each(func(b byte) uint8 { return vexLast[min(b&0x1f, 4)] }), a.each(func(b byte) uint8 {
		return evexSecond[b&7]
	})
}
