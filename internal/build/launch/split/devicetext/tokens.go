package devicetext

import (
	"bytes"
	"fmt"
	"strconv"
	"strings"
	"text/scanner"
)

// Marker is a line by which the preprocessor says where the next lines come from.
type Marker struct {
	File string
	Line int
	// System is set in a system header, and on what one of its macros expands to elsewhere.
	System bool
}

// ParseMarker reads a line such as: # 12 "a.cu" 3 4.
func ParseMarker(line []byte) (Marker, bool) {
	open := bytes.IndexByte(line, '"')
	end := bytes.LastIndexByte(line, '"')
	if !bytes.HasPrefix(line, []byte("# ")) || open+1 >= end {
		return Marker{}, false
	}
	number, numberErr := strconv.Atoi(string(bytes.TrimSpace(line[2:open])))
	file, err := strconv.Unquote(string(line[open : end+1]))
	return Marker{
			File:   file,
			Line:   number,
			System: bytes.Contains(line[end:], []byte(" 3")),
		}, numberErr == nil &&
			err == nil
}

// token is a name, a literal or one mark of punctuation.
type token struct {
	text   string
	file   string
	line   int
	system bool
	isName bool
	// suffix is set on the letters that end a number.
	suffix bool
}

func (t token) place() string { return fmt.Sprintf("%s:%d", t.file, t.line) }

// tokens returns those of the project's own files.
func tokens(text []byte, system string) []token {
	var all []token
	var at Marker
	var s scanner.Scanner
	for line := range bytes.Lines(text) {
		if marker, ok := ParseMarker(line); ok {
			at = marker
			continue
		}
		at.Line++
		line = bytes.TrimSpace(line)
		// Of the pragmas, these two change the code.
		idle := len(line) == 0 ||
			line[0] == '#' && !bytes.HasPrefix(line, []byte("#pragma unroll")) &&
				!bytes.HasPrefix(line, []byte("#pragma pack"))
		if idle || strings.HasPrefix(at.File, system) {
			continue
		}
		if line[0] == '#' {
			all = append(all, token{text: string(line), file: at.File, line: at.Line - 1})
			continue
		}
		s.Init(bytes.NewReader(line))
		// Go's literals are near enough to C's, so the scanner's complaints do not matter.
		s.Mode = scanner.ScanIdents | scanner.ScanFloats | scanner.ScanChars | scanner.ScanStrings
		s.Error = func(*scanner.Scanner, string) {}
		for before, kind := rune(0), s.Scan(); kind != scanner.EOF; before, kind = kind, s.Scan() {
			suffix := kind == scanner.Ident && (before == scanner.Int || before == scanner.Float)
			all = append(
				all,
				token{
					text:   s.TokenText(),
					file:   at.File,
					line:   at.Line - 1,
					system: at.System,
					isName: kind == scanner.Ident && !suffix,
					suffix: suffix,
				},
			)
		}
	}
	return all
}
