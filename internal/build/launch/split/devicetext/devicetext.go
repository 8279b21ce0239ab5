// Package devicetext tells whether a file's device code would be the same on another platform or GPU target.
// It reads the file as it was preprocessed for each, and knows only enough C++ to tell declarations apart.
package devicetext

import (
	"fmt"
	"slices"
	"strings"
)

// Compare returns an error that names the first declaration of the device code that differs between two texts.
// Files whose path starts with system are not the project's. With llp64 set, the other platform's long has 32 bits.
func Compare(here, there []byte, system string, llp64 bool) error {
	isOwn := func(file string) bool { return !strings.HasPrefix(file, system) }
	ours := deviceCode(declarations(tokens(here, isOwn)))
	theirs := deviceCode(declarations(tokens(there, isOwn)))
	for _, sides := range [][2][]*declaration{{ours, theirs}, {theirs, ours}} {
		known := map[string]bool{}
		for _, d := range sides[1] {
			known[d.spelling()] = true
		}
		for _, d := range sides[0] {
			if !known[d.spelling()] {
				return fmt.Errorf("%s at %s depends on the platform, as under #ifdef _WIN32. %s",
					d, d.tokens[0].place(), advice)
			}
		}
	}
	for _, d := range ours {
		if t, found := d.narrowerOnWindows(); found && llp64 {
			return fmt.Errorf("%s uses %s at %s, which is narrower on Windows. %s", d, t.text, t.place(), advice)
		}
	}
	return nil
}

const advice = "Device code is compiled once for all platforms: patch it, or build on that platform with --toolchain system"

// deviceCode returns the declarations that run on the device, and those of the types and constants that they name.
func deviceCode(all []*declaration) []*declaration {
	var reached []*declaration
	byName := map[string][]*declaration{}
	seen := map[*declaration]bool{}
	for _, d := range all {
		if d.onDevice() {
			reached = append(reached, d)
			seen[d] = true
		} else if !d.isFunction() || d.has("constexpr") {
			for _, name := range d.names() {
				byName[name] = append(byName[name], d)
			}
		}
	}
	for i := 0; i < len(reached); i++ {
		for _, t := range reached[i].tokens {
			for _, d := range byName[t.text] {
				if !seen[d] {
					reached = append(reached, d)
					seen[d] = true
				}
			}
		}
	}
	return reached
}

// spelling leaves out what the system's macros expand to, which differs even where it means the same.
func (d *declaration) spelling() string {
	var text strings.Builder
	for _, t := range d.tokens {
		if !t.system {
			text.WriteString(t.text + " ")
		}
	}
	return text.String()
}

func (d *declaration) onDevice() bool {
	for i, t := range d.tokens {
		if t.text == "__attribute__" && slices.Contains([]string{"device", "global", "constant"}, d.text(i+3)) {
			return true
		}
	}
	return false
}

// narrowerOnWindows finds long and wchar_t. A literal such as 1L matters only where it is shifted past 32 bits.
func (d *declaration) narrowerOnWindows() (token, bool) {
	for i, t := range d.tokens {
		plainLong := t.text == "long" && d.text(i-1) != "long" && d.text(i+1) != "long" && d.text(i+1) != "double"
		shiftedLong := t.suffix && strings.Count(strings.ToLower(t.text), "l") == 1 && d.text(i+1) == "<" &&
			d.text(i+2) == "<"
		if shiftedLong {
			t.text = d.text(i-1) + t.text
		}
		if !t.system && (plainLong || shiftedLong || t.text == "wchar_t" || t.text == "ulong") {
			return t, true
		}
	}
	return token{}, false
}
