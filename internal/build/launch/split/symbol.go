package split

import (
	"fmt"
	"strconv"
)

// Code is one file's device code for one GPU target.
type Code struct {
	Target  string
	Symbols map[string]Symbol
}

// Symbol is a kernel with its parameters, or a variable with one field for all of it.
type Symbol struct {
	Kernel bool
	Fields []Field
}

// Field is in bytes.
type Field struct{ Offset, Size int }

func (f Field) String() string { return fmt.Sprintf("%d bytes at offset %d", f.Size, f.Offset) }

// Number reads digits that a pattern has matched. None make 0.
func Number(digits string) int {
	n, _ := strconv.Atoi(digits)
	return n
}
