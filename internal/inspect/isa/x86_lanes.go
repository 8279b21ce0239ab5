package isa

import (
	"io"
	"sync"
)

// Each step of the automaton waits for the last, so it runs over eight stretches of the code at once.
const (
	lanes     = 8
	laneSize  = 2000
	blockSize = lanes * laneSize
)

// runner counts how often the automaton enters each state.
type runner struct {
	*automaton
	state  uint8
	visits [lanes][256]uint32
	// unseen holds the states with a feature that have not been entered yet.
	unseen []uint8
	first  map[string]uint64
}

var buffers = sync.Pool{New: func() any { return new([8 * blockSize]byte) }}

// scanPlainX86 decodes code that holds no data.
// It counts from the byte at offset from, by when it has fallen into step.
func scanPlainX86(code *io.SectionReader, address uint64, from int64, usage Usage) error {
	r := &runner{automaton: decoder(), first: map[string]uint64{}}
	for _, state := range r.marks {
		r.unseen = append(r.unseen, state)
	}
	buffer := buffers.Get().(*[8 * blockSize]byte)
	defer buffers.Put(buffer)
	for at := max(from-256, 0); at < code.Size(); {
		chunk := buffer[:min(int64(len(buffer)), code.Size()-at)]
		if _, err := code.ReadAt(chunk, at); err != nil {
			return err
		}
		for at < from && len(chunk) > 0 {
			r.state = r.step(r.state, chunk[0])
			chunk = chunk[1:]
			at++
		}
		for len(chunk) > 0 {
			block := chunk[:min(len(chunk), blockSize)]
			r.run(block, address+uint64(at))
			at += int64(len(block))
			chunk = chunk[len(block):]
		}
	}
	for _, state := range r.marks {
		if count := r.total(state); count > 0 {
			usage.add(r.feature[state], Use{count, r.first[r.feature[state]]})
		}
	}
	return nil
}

func (a *automaton) step(state, b uint8) uint8 { return a.next[state][b] }

func (r *runner) total(state uint8) int {
	var sum uint32
	for lane := range lanes {
		sum += r.visits[lane][state]
	}
	return int(sum)
}

func (r *runner) run(block []byte, address uint64) {
	before := r.state
	if len(block) == blockSize {
		r.runLanes((*[blockSize]byte)(block))
	} else {
		for _, b := range block {
			r.state = r.step(r.state, b)
			r.visits[0][r.state]++
		}
	}
	fresh := false
	kept := r.unseen[:0]
	for _, state := range r.unseen {
		if r.total(state) == 0 {
			kept = append(kept, state)
		} else if _, located := r.first[r.feature[state]]; !located {
			fresh = true
		}
	}
	r.unseen = kept
	if fresh {
		r.locate(block, before, address)
	}
}

func (r *runner) runLanes(block *[blockSize]byte) {
	next := &r.next
	visits := &r.visits
	var s1, s2, s3, s4, s5, s6, s7 uint8
	s0 := r.state
	step := func(lane, i int, state uint8) uint8 {
		entered := next[state][block[lane*laneSize+i]]
		visits[lane][entered]++
		return entered
	}
	for i := range laneSize {
		s0 = step(0, i, s0)
		s1 = step(1, i, s1)
		s2 = step(2, i, s2)
		s3 = step(3, i, s3)
		s4 = step(4, i, s4)
		s5 = step(5, i, s5)
		s6 = step(6, i, s6)
		s7 = step(7, i, s7)
	}
	// All lanes but the first began with a guess.
	// x86 code falls into step within a few instructions, and those are counted again.
	ends := [lanes]uint8{s0, s1, s2, s3, s4, s5, s6, s7}
	r.state = s0
	for lane := 1; lane < lanes; lane++ {
		guess := uint8(0)
		for i := lane * laneSize; i < (lane+1)*laneSize && guess != r.state; i++ {
			guess = r.step(guess, block[i])
			r.state = r.step(r.state, block[i])
			visits[lane][guess]--
			visits[lane][r.state]++
		}
		if guess == r.state {
			r.state = ends[lane]
		}
	}
}

// locate notes where each feature first occurs in a block.
func (r *runner) locate(block []byte, state uint8, address uint64) {
	var noted [256]bool
	start := address
	for i, b := range block {
		if r.plain[state] == 0 {
			start = address + uint64(i)
		}
		state = r.step(state, b)
		if !noted[state] {
			noted[state] = true
			if _, located := r.first[r.feature[state]]; !located {
				r.first[r.feature[state]] = start
			}
		}
	}
}
