package licenses

import (
	"io/fs"
	"os"
	"path/filepath"
	"regexp"
	"slices"
)

// Terms is a standard licence that must be handed on in full, though packages often only name it.
type Terms struct {
	// ID is SPDX's.
	ID string
	// named matches the expressions that call for the text, and text matches the text itself.
	named, text *regexp.Regexp
}

var standardTerms = []Terms{
	{
		"GPL-3.0",
		regexp.MustCompile(`(^|[ (])GPL-3\.0`),
		regexp.MustCompile(`(?s)GNU GENERAL PUBLIC LICENSE\s+Version 3, 29 June 2007.*END OF TERMS AND CONDITIONS`),
	},
	{
		"GCC-exception-3.1",
		regexp.MustCompile(`GCC-exception-3\.1`),
		regexp.MustCompile(`GCC RUNTIME LIBRARY EXCEPTION\s+Version 3\.1`),
	},
	{
		"Apache-2.0",
		regexp.MustCompile(`Apache-2\.0`),
		regexp.MustCompile(`(?s)Apache License\s+Version 2\.0, January 2004.*END OF TERMS AND CONDITIONS`),
	},
	{
		"LLVM-exception",
		regexp.MustCompile(`LLVM-exception`),
		regexp.MustCompile(`LLVM Exceptions to the Apache 2\.0 License`),
	},
}

// TermsOf returns the standard licences that an SPDX expression names.
func TermsOf(expression string) []Terms {
	return slices.DeleteFunc(slices.Clone(standardTerms), func(t Terms) bool { return !t.named.MatchString(expression) })
}

// In reports whether a file's content holds the whole text.
func (t Terms) In(content []byte) bool { return t.text.Match(content) }

// Find returns the text from the first group of files that has it, or nil.
// Of several files it takes the shortest, as a longer one holds other terms too.
func (t Terms) Find(groups ...[]string) (shortest []byte) {
	for _, files := range groups {
		for _, file := range files {
			if text, _ := os.ReadFile(file); (shortest == nil || len(text) < len(shortest)) && t.In(text) {
				shortest = text
			}
		}
		if shortest != nil {
			break
		}
	}
	return shortest
}

// usualPlaces are where systems and vendors' installers keep licence texts.
var usualPlaces = []string{
	"share/common-licenses/*", "share/licenses/*/*", "share/doc/gcc-*-base/copyright", "share/doc/libomp*/copyright",
	"licensing/*/*", "licensing/*/*/*", "share/doc/*/licensing/*", "share/doc/*/licensing/*/*",
}

// OnMachine lists the licence texts of the given SDK folders and of this machine's system.
func OnMachine(folders []string) (files []string) {
	for _, folder := range append(slices.Clone(folders), "/usr") {
		for _, place := range usualPlaces {
			names, _ := fs.Glob(os.DirFS(folder), place)
			for _, name := range names {
				files = append(files, filepath.Join(folder, name))
			}
		}
	}
	return files
}
