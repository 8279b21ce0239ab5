package yamlfile

import "github.com/goccy/go-yaml/token"

// The parser keeps each value's whole path, so its memory grows with these three multiplied.
const (
	// MaxDepth is how deep lists and maps may nest.
	MaxDepth = 32
	// MaxKeyLength is in bytes. YAML itself allows a plain key no more.
	MaxKeyLength = 1024
	// MaxValues also counts the values that aliases repeat.
	MaxValues = 100_000
)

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
			if t.Prev != nil && len(t.Prev.Value) > MaxKeyLength {
				return at.Errorf("this key is longer than %d bytes; check that this is the right file", MaxKeyLength)
			} else if t.Prev != nil {
				depth.entryAt(t.Prev.Position.Column)
			}
			entries++
		case token.CollectEntryType, token.AnchorType, token.TagType, token.DocumentHeaderType:
			entries++
		}
		if depth.brackets+len(depth.columns) > MaxDepth {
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
	columns  []int
}

// entryAt notes an entry, which closes the lists and maps that are indented as far or further.
func (n *nesting) entryAt(column int) {
	if n.brackets > 0 {
		return
	}
	for len(n.columns) > 0 && n.columns[len(n.columns)-1] >= column {
		n.columns = n.columns[:len(n.columns)-1]
	}
	n.columns = append(n.columns, column)
}
