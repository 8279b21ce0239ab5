package encode

import (
	"cmp"
	"io"
	"iter"
	"maps"
	"math/rand/v2"
	"slices"

	"github.com/ggmlpack/ggmlpack/internal/release/patch"
)

// anchorBits makes one place in 512 an anchor.
const anchorBits = 9

// The weights with which a block of the base is proposed for a segment.
const (
	uniqueWeight    = 16 // it has an anchor of the segment that no other block has
	repeatedWeight  = 1  // it is the first of several blocks with that anchor
	neighbourWeight = 1  // it lies beside a block that has an anchor of the segment, or at the segment's own offset
)

// gear gives each byte a fixed random number, for the rolling hash.
var gear = func() (table [256]uint64) {
	random := rand.NewPCG(1, 2)
	for i := range table {
		table[i] = random.Uint64()
	}
	return table
}()

// anchorsIn yields the hash of each anchor. Whether a place is an anchor depends only on the 64 bytes before it, so
// content that has moved has the same anchors.
func anchorsIn(data []byte) iter.Seq[uint64] {
	return func(yield func(uint64) bool) {
		var hash uint64
		for _, b := range data {
			hash = hash<<1 + gear[b]
			if hash>>(64-anchorBits) == 0 && !yield(hash) {
				return
			}
		}
	}
}

// baseIndex tells where a base has each anchor.
type baseIndex struct {
	places map[uint64]place
	blocks uint32
}

type place struct {
	block    uint32
	repeated bool
}

func indexBase(base *io.SectionReader) (*baseIndex, error) {
	index := &baseIndex{places: map[uint64]place{}, blocks: uint32((base.Size() + patch.BlockSize - 1) / patch.BlockSize)}
	var data []byte
	for block := range index.blocks {
		var err error
		data, err = patch.ReadBlocks(data, base, []uint32{block})
		if err != nil {
			return nil, err
		}
		for hash := range anchorsIn(data) {
			first, seen := index.places[hash]
			if !seen {
				index.places[hash] = place{block: block}
			} else if first.block != block {
				index.places[hash] = place{block: first.block, repeated: true}
			}
		}
	}
	return index, nil
}

// blocksFor returns, in their order, the blocks that most resemble the segment that starts at offset.
func (x *baseIndex) blocksFor(segment []byte, offset int64) []uint32 {
	weights := map[uint32]int{}
	for hash := range anchorsIn(segment) {
		found, ok := x.places[hash]
		switch {
		case !ok:
		case found.repeated:
			weights[found.block] += repeatedWeight
		default:
			weights[found.block] += uniqueWeight
			// Tables of addresses change too densely to keep an anchor, and still compress well against their old form.
			weights[found.block-1] += neighbourWeight
			weights[found.block+1] += neighbourWeight
		}
	}
	for at := offset; at < offset+int64(len(segment)); at += patch.BlockSize {
		weights[uint32(at/patch.BlockSize)] += neighbourWeight
	}
	maps.DeleteFunc(weights, func(block uint32, _ int) bool { return block >= x.blocks })
	blocks := slices.SortedFunc(maps.Keys(weights), func(a, b uint32) int {
		return cmp.Or(cmp.Compare(weights[b], weights[a]), cmp.Compare(a, b))
	})
	blocks = blocks[:min(len(blocks), patch.MostBlocks)]
	slices.Sort(blocks)
	return blocks
}
