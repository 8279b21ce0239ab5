package split

import (
	"slices"
	"strings"
)

// Command is a program and its arguments. Its methods return changed copies.
type Command []string

// Value returns the word after a flag, or "".
func (c Command) Value(flag string) string {
	if i := slices.Index(c, flag); i >= 0 && i+1 < len(c) {
		return c[i+1]
	}
	return ""
}

// With gives a new value to each flag that the command has. The arguments are pairs of flag and value.
func (c Command) With(pairs ...string) Command {
	c = slices.Clone(c)
	for pair := range slices.Chunk(pairs, 2) {
		if i := slices.Index(c, pair[0]); i >= 0 && i+1 < len(c) {
			c[i+1] = pair[1]
		}
	}
	return c
}

// Without drops these flags and their values.
func (c Command) Without(flags ...string) Command {
	c = slices.Clone(c)
	for _, flag := range flags {
		if i := slices.Index(c, flag); i >= 0 && i+1 < len(c) {
			c = slices.Delete(c, i, i+2)
		}
	}
	return c
}

// Dropping drops the words that start with one of the prefixes.
func (c Command) Dropping(prefixes ...string) Command {
	return slices.DeleteFunc(slices.Clone(c), func(word string) bool {
		return slices.ContainsFunc(prefixes, func(prefix string) bool { return strings.HasPrefix(word, prefix) })
	})
}

// Replacing puts a new word in place of each that equals old.
func (c Command) Replacing(old, word string) Command {
	c = slices.Clone(c)
	for i := range c {
		if c[i] == old {
			c[i] = word
		}
	}
	return c
}

// Plus adds words at the end.
func (c Command) Plus(words ...string) Command { return slices.Concat(c, words) }

// After returns the rest of the first word that starts with prefix, or "".
func (c Command) After(prefix string) string {
	for _, word := range c {
		if rest, ok := strings.CutPrefix(word, prefix); ok {
			return rest
		}
	}
	return ""
}

// Definition returns the value that -DNAME=value gives a macro.
func (c Command) Definition(name string) string { return c.After("-D" + name + "=") }

// Defining gives a new value to a macro that the command defines.
func (c Command) Defining(name, value string) Command {
	return c.Replacing("-D"+name+"="+c.Definition(name), "-D"+name+"="+value)
}
