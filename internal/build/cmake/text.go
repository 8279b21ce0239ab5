package cmake

import (
	"path/filepath"
	"regexp"
	"strings"
)

var (
	flagsVariable = regexp.MustCompile(`^CMAKE_\w+_FLAGS(_[A-Z]+)?$`)
	// flagsBreak matches the ; of a list and a line's end, or quoted text, inside which they mean themselves.
	flagsBreak = regexp.MustCompile(`'[^']*'|"(\\.|[^"\\])*"|\\.|[;\n]`)
)

// variableText spells a value so that it arrives whole after -DNAME=.
func variableText(name, value string) string {
	if flagsVariable.MatchString(name) {
		value = strings.TrimSpace(flagsBreak.ReplaceAllStringFunc(value, func(found string) string {
			if len(found) == 1 {
				return " "
			}
			return found
		}))
		if !strings.Contains(name, "_LINKER_") {
			// CMake hands compile flags to Ninja as they are, and Ninja would expand $NAME.
			value = strings.NewReplacer("$$", "$$", "$", "$$").Replace(value)
		}
	}
	// CMake takes off one pair of single quotes.
	if strings.HasPrefix(value, "'") && strings.HasSuffix(value, "'") {
		return "'" + value + "'"
	}
	return value
}

// cmakeText quotes text so that CMake expands nothing in it.
func cmakeText(text string) string {
	equals := "="
	for strings.Contains(text+"]", "]"+equals+"]") {
		equals += "="
	}
	return "[" + equals + "[" + text + "]" + equals + "]"
}

// genexText keeps a path whole inside a generator expression.
func genexText(path string) string {
	return strings.NewReplacer(">", "$<ANGLE-R>", ",", "$<COMMA>").Replace(filepath.ToSlash(path))
}
