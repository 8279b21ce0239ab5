package isa

import (
	"encoding/binary"
	"strings"
	"sync"
)

// Decoding takes most of an audit's time. The shortcuts here are all made from decode's own tables.

// shortcuts holds the lengths of instructions with a one-byte opcode and at most a REX prefix.
type shortcuts struct {
	// tail gives what follows an opcode: withModRM and the immediate's size, or needsLook.
	tail [256]uint8
	// modRM gives the size of ModRM with its SIB byte and displacement.
	modRM [256]uint8
}

const (
	withModRM = 0x80
	needsLook = 0xff
)

var plain = sync.OnceValue(newShortcuts)

func newShortcuts() *shortcuts {
	s := new(shortcuts)
	for b := range 256 {
		in := instruction{opcode: byte(b)}
		operands := in.operands()
		s.tail[b] = uint8(in.immediateSize(operands, false))
		if hasModRM(operands) {
			s.tail[b] |= withModRM
		}
		prefixes, _ := in.readPrefixes(&[maxLength]byte{byte(b)})
		if prefixes > 0 || in.among(0x0f, 0x0f, 0x62, 0x62, 0xc4, 0xc5) || strings.IndexByte("tTv", operands) >= 0 {
			s.tail[b] = needsLook
		}
		s.modRM[b] = uint8(new(instruction).readModRM(&[maxLength]byte{byte(b)}, 0))
	}
	return s
}

// size returns the length from the opcode on, which word starts with.
// ModRM's table takes every SIB byte to have a base.
func (s *shortcuts) size(tail uint8, word uint64) int {
	size := s.modRM[uint8(word>>8)] + 4*uint8(bit(word>>8&0x07c7 == 0x0504))
	return 1 + int(tail&^withModRM) + int(size&-(tail>>7))
}

// skipPlain passes over one-byte opcodes, which belong to no extension. It stops where the sweep may need the operand.
func (s *shortcuts) skipPlain(code []byte, at, end int, windows bool) int {
	for end = min(end, len(code)-8); at < end; {
		word := binary.LittleEndian.Uint64(code[at:])
		rex := int(bit(word&0xf0 == 0x40))
		word >>= 8 * rex
		tail := s.tail[uint8(word)]
		form := uint8(word>>8) & 0xc7
		if tail == needsLook || form == 5 || windows && form == 0x84 {
			break
		}
		at += rex + s.size(tail, word)
	}
	return at
}

// tally counts instructions by all that their feature depends on, so that each kind is classified once.
type tally struct {
	// place holds, for each kind, one more than its index in kinds.
	place [3 << 16]uint32
	kinds []kind
	// from is the address at which counting starts.
	from uint64
}

type kind struct {
	feature string
	Use
}

func (t *tally) add(in *instruction, address uint64) {
	if in.table == 0 || in.table > 6 || address < t.from {
		return
	}
	key := uint32(in.encoding)<<16 | uint32(in.table)<<13 | uint32(in.opcode)<<5 | uint32(in.prefix)<<3
	key |= bit(in.long)<<2 | bit(in.wide)<<1 | bit(in.modRM >= 0xc0)
	if t.place[key] == 0 {
		t.kinds = append(t.kinds, kind{in.feature(), Use{Address: address}})
		t.place[key] = uint32(len(t.kinds))
	}
	t.kinds[t.place[key]-1].Count++
}

func (t *tally) addTo(usage Usage) {
	for _, k := range t.kinds {
		if k.feature != "" {
			usage.add(k.feature, k.Use)
		}
	}
}

func bit(set bool) uint32 {
	if set {
		return 1
	}
	return 0
}
