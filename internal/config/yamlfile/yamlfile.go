// Package yamlfile reads YAML files as people type and save them, into a struct that is also the file's schema.
//
// A field is a key if it has a yaml tag. Keys match in any letter case, with or without - and _. The other tags are:
//
//	doc:"…"          the key's description in the JSON Schema
//	required:"true"  the key must have a value
//	enum:"a,b"       the words that a string, or each string of a list, may be
//	split:",;"       characters that cut a single value into a list
//	newest:"1"       the key is the format's version: it is read first, and a higher one is refused
//
// Fields may be strings, booleans, integers, structs, pointers, slices and maps, or implement
// [encoding.TextUnmarshaler], whose error is reported at the value's line. A string gets the text as typed, so
// 12.10 and off stay so. A single value does for a list, and a key without a value leaves its field alone.
// See also [Position], [Checker], [Lister] and [Describer].
package yamlfile

import (
	"errors"
	"fmt"
	"reflect"

	"github.com/goccy/go-yaml/ast"

	"github.com/ggmlpack/ggmlpack/internal/base/fault"
	"github.com/ggmlpack/ggmlpack/internal/base/limits"
)

// Position is a line of a file. A struct that embeds it learns where it was read.
type Position struct {
	File string `json:"-"`
	Line int    `json:"-"`
}

// Where returns file:line.
func (p Position) Where() string { return fmt.Sprintf("%s:%d", p.File, p.Line) }

// Errorf returns an input error that starts with the position, if the value came from a file.
func (p Position) Errorf(format string, args ...any) error {
	if p == (Position{}) {
		return fault.Inputf(format, args...)
	}
	return fault.Inputf("%s: %w", p.Where(), fmt.Errorf(format, args...))
}

func (p *Position) place(at Position) { *p = at }

// Checker is a type that checks itself once it has been read. Its error is reported at its line.
type Checker interface{ Check() error }

// Lister is an [encoding.TextUnmarshaler] that also reads a list of values.
type Lister interface{ UnmarshalList(items []string) error }

// Read fills the struct that into points to. Its errors are input errors, with a line for each mistake.
func Read(path string, into any) error {
	data, err := limits.YAML.ReadFile(path)
	if err != nil {
		return fault.Input(err)
	}
	return Decode(path, data, into)
}

// Decode is [Read] for data in memory, which messages call name.
func Decode(name string, data []byte, into any) error {
	root, err := parse(name, data)
	if err != nil || root == nil {
		return err
	}
	d := &decoder{file: name, anchors: map[*ast.AliasNode]ast.Node{}}
	d.bindAnchors(root)
	if len(d.mistakes) == 0 {
		d.decode(root, reflect.ValueOf(into).Elem(), key{name: "the file"})
	}
	return errors.Join(d.mistakes...)
}
