package isa

import "encoding/binary"

// golang.org/x/arch decodes neither VEX nor EVEX in full, and those are what tells levels apart.
// Only an instruction's length and opcode are needed here, which the opcode maps of Intel's manual give.

type encoding uint8

const (
	legacy encoding = iota
	vex
	evex
)

// The mandatory prefixes, numbered as in VEX.
const (
	noPrefix = iota
	prefix66
	prefixF3
	prefixF2
)

// maxLength is more than decode can read. An instruction has 15 bytes at most.
const maxLength = 32

type instruction struct {
	length   int
	encoding encoding
	// table is 0 for one-byte opcodes, 1 for 0F, 2 for 0F 38 and 3 for 0F 3A.
	table, opcode, prefix, modRM byte
	// wide is REX.W or VEX.W, and long is VEX.L.
	wide, long bool
	// displacement is set where it has 32 bits. It counts from the next instruction if relative is set.
	displacement int32
	relative     bool
}

// The operands that follow each opcode, 16 to a row:
//
//	. none   m ModRM   b 8-bit immediate   z 16- or 32-bit immediate   B, Z ModRM and then b, z
//	w 16 bits   d 32 bits   e 24 bits   q 64 bits   v z, or q under REX.W   t, T B, Z for TEST and otherwise m
const (
	oneByteOperands = "" +
		"mmmmbz..mmmmbz.." + "mmmmbz..mmmmbz.." + "mmmmbz..mmmmbz.." + "mmmmbz..mmmmbz.." +
		"................" + "................" + "...m....zZbB...." + "bbbbbbbbbbbbbbbb" +
		"BZ.Bmmmmmmmmmmmm" + "................" + "qqqq....bz......" + "bbbbbbbbvvvvvvvv" +
		"BBw...BZe.w..b.." + "mmmm....mmmmmmmm" + "bbbbbbbbdd.b...." + "......tT......mm"
	twoByteOperands = "" +
		"mmmm.........m.B" + "mmmmmmmmmmmmmmmm" + "mmmm....mmmmmmmm" + "................" +
		"mmmmmmmmmmmmmmmm" + "mmmmmmmmmmmmmmmm" + "mmmmmmmmmmmmmmmm" + "BBBBmmm.mmmmmmmm" +
		"dddddddddddddddd" + "mmmmmmmmmmmmmmmm" + "...mBm.....mBmmm" + "mmmmmmmmmmBmmmmm" +
		"mmBmBBBm........" + "mmmmmmmmmmmmmmmm" + "mmmmmmmmmmmmmmmm" + "mmmmmmmmmmmmmmmm"
)

// decode reads the instruction that code starts with. Bytes that are no instruction give some length too.
func (in *instruction) decode(code *[maxLength]byte) {
	at, short := in.readPrefixes(code)
	switch first := code[at]; first {
	case 0xc5:
		in.encoding = vex
		in.table = 1
		in.prefix = code[at+1] & 3
		in.long = code[at+1]&4 != 0
		at += 2
	case 0xc4:
		in.encoding = vex
		in.table = code[at+1] & 0x1f
		in.prefix = code[at+2] & 3
		in.long = code[at+2]&4 != 0
		in.wide = code[at+2]&0x80 != 0
		at += 3
	case 0x62:
		in.encoding = evex
		in.table = code[at+1] & 7
		in.prefix = code[at+2] & 3
		in.wide = code[at+2]&0x80 != 0
		at += 4
	case 0x0f:
		in.table = 1
		at++
		if code[at] == 0x38 || code[at] == 0x3a {
			in.table = 2 + code[at]>>1&1
			at++
		}
	}
	in.opcode = code[at]
	at++
	operands := in.operands()
	if hasModRM(operands) {
		at = in.readModRM(code, at)
	}
	in.length = at + in.immediateSize(operands, short && !in.wide)
}

func (in *instruction) readPrefixes(code *[maxLength]byte) (at int, short bool) {
	for ; at < 14; at++ {
		switch b := code[at]; {
		case b == 0xc5 || b == 0xc4 || b == 0x0f:
			return at, short
		case b&0xf0 == 0x40:
			in.wide = b&8 != 0
		case b == 0x66:
			short = true
			in.prefix = max(in.prefix, prefix66)
		case b == 0xf3:
			in.prefix = prefixF3
		case b == 0xf2:
			in.prefix = prefixF2
		case b != 0xf0 && b != 0x67 && b != 0x64 && b != 0x65 && b&0xe7 != 0x26:
			return at, short
		}
	}
	return at, short
}

func (in *instruction) operands() byte {
	switch {
	case in.table == 3:
		return 'B'
	case in.table == 0 && in.encoding == legacy:
		return oneByteOperands[in.opcode]
	case in.table == 1:
		return twoByteOperands[in.opcode]
	}
	return 'm'
}

func hasModRM(operands byte) bool {
	return operands == 'm' || operands == 'B' || operands == 'Z' || operands == 't' || operands == 'T'
}

func (in *instruction) readModRM(code *[maxLength]byte, at int) int {
	in.modRM = code[at]
	at++
	mode := in.modRM >> 6
	base := in.modRM & 7
	in.relative = mode == 0 && base == 5
	if mode != 3 && base == 4 {
		base = code[at] & 7
		at++
	}
	switch {
	case mode == 1:
		at++
	case mode == 2 || mode == 0 && base == 5:
		in.displacement = int32(binary.LittleEndian.Uint32(code[at:]))
		at += 4
	}
	return at
}

func (in *instruction) immediateSize(operands byte, short bool) int {
	if isTest := in.modRM>>3&7 < 2; !isTest && (operands == 't' || operands == 'T') {
		return 0
	}
	switch operands {
	case 'b', 'B', 't':
		return 1
	case 'w':
		return 2
	case 'e':
		return 3
	case 'd':
		return 4
	case 'q':
		return 8
	case 'z', 'Z', 'T', 'v':
		switch {
		case operands == 'v' && in.wide:
			return 8
		case short:
			return 2
		}
		return 4
	}
	return 0
}
