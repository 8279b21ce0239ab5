package yamlfile

import (
	"cmp"
	"slices"

	"github.com/goccy/go-yaml/token"
)

// The parser keeps each value's whole path, so its memory grows with these three multiplied.
const (
	// MaxDepth is how deep lists and maps may nest.
	MaxDepth = 32
	// MaxKeyLength is in bytes. YAML itself allows a plain key no more.
	MaxKeyLength = 1024
	// MaxValues also counts the values that aliases repeat.
	MaxValues = 100_000
)

// MaxKeys is for one map, since the parser's time grows with the square of that number.
const MaxKeys = 5000

// checkBounds refuses a file that would take the parser too much memory.
func checkBounds(name string, tokens token.Tokens) error {
	var depth nesting
	entries := 0
	for _, t := range tokens {
		at := Position{name, t.Position.Line}
		switch t.Type {
		case token.SequenceStartType, token.MappingStartType:
			depth.brackets++
		case token.SequenceEndType, token.MappingEndType:
			depth.brackets = max(0, depth.brackets-1)
		case token.SequenceEntryType, token.MappingKeyType:
			depth.entryAt(t.Position.Column)
			entries++
		case token.MappingValueType:
			key := cmp.Or(t.Prev, t)
			if len(key.Value) > MaxKeyLength {
				return at.Errorf("this key is longer than %d bytes; check that this is the right file", MaxKeyLength)
			}
			if depth.keyAt(key.Position.Column) > MaxKeys {
				return at.Errorf("this map has more than %d keys; check that this is the right file", MaxKeys)
			}
			entries++
		case token.CollectEntryType, token.AnchorType, token.TagType, token.DocumentHeaderType:
			entries++
		}
		if depth.brackets+len(depth.blocks) > MaxDepth {
			return at.Errorf("lists and maps nest more than %d deep; look for a bracket that is not closed", MaxDepth)
		}
		if entries > MaxValues {
			return at.Errorf("the file has more than %d values; check that this is the right file", MaxValues)
		}
	}
	return nil
}

// nesting follows the lists and maps that are open: those in brackets, and those that indentation makes.
type nesting struct {
	brackets int
	blocks   []block
}

// block is a list or a map whose entries start in one column.
type block struct{ column, keys int }

// entryAt notes an entry, which closes the blocks that are indented further.
func (n *nesting) entryAt(column int) {
	if n.brackets > 0 {
		return
	}
	n.blocks = slices.DeleteFunc(n.blocks, func(b block) bool { return b.column > column })
	if len(n.blocks) == 0 || n.blocks[len(n.blocks)-1].column < column {
		n.blocks = append(n.blocks, block{column: column})
	}
}

// keyAt notes a key, and returns how many its block has so far.
func (n *nesting) keyAt(column int) int {
	if n.brackets > 0 {
		return 0
	}
	n.entryAt(column)
	innermost := &n.blocks[len(n.blocks)-1]
	innermost.keys++
	return innermost.keys
}
