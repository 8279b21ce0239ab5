package devicetext

import (
	"bytes"
	"fmt"
	"strconv"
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
	marker := Marker{File: file, Line: number, System: bytes.Contains(line[end:], []byte(" 3"))}
	return marker, numberErr == nil && err == nil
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
	// end is the offset of the byte that follows it in the text.
	end int
}

func (t token) place() string { return fmt.Sprintf("%s:%d", t.file, t.line) }

// tokens returns those of the files that are wanted.
func tokens(text []byte, wanted func(file string) bool) []token {
	var all []token
	var at Marker
	var s scanner.Scanner
	next := 0
	for line := range bytes.Lines(text) {
		start := next
		next += len(line)
		if marker, ok := ParseMarker(line); ok {
			at = marker
			continue
		}
		here := token{file: at.File, line: at.Line}
		at.Line++
		trimmed := bytes.TrimSpace(line)
		if len(trimmed) == 0 || !wanted(at.File) {
			continue
		}
		if trimmed[0] == '#' {
			// Of the pragmas, these two change the code.
			if bytes.HasPrefix(trimmed, []byte("#pragma unroll")) || bytes.HasPrefix(trimmed, []byte("#pragma pack")) {
				here.text = string(trimmed)
				here.end = next
				all = append(all, here)
			}
			continue
		}
		s.Init(bytes.NewReader(line))
		// Go's literals are near enough to C's, so the scanner's complaints do not matter.
		s.Mode = scanner.ScanIdents | scanner.ScanFloats | scanner.ScanChars | scanner.ScanStrings
		s.Error = func(*scanner.Scanner, string) {}
		here.system = at.System
		afterNumber := false
		for kind := s.Scan(); kind != scanner.EOF; kind = s.Scan() {
			here.text = s.TokenText()
			here.suffix = kind == scanner.Ident && afterNumber
			here.isName = kind == scanner.Ident && !afterNumber
			here.end = start + s.Offset + len(here.text)
			all = append(all, here)
			afterNumber = kind == scanner.Int || kind == scanner.Float
		}
	}
	return all
}
