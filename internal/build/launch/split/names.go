package split

import (
	"regexp"
	"strings"
	"sync"

	"github.com/ianlancetaylor/demangle"
)

// nameIndex finds the device code's name for what another compiler has named.
type nameIndex struct {
	symbols map[string]Symbol
	// byInstance is made when first needed, since a host half for Linux has the very same names.
	byInstance func() map[string][]string
}

func newNameIndex(symbols map[string]Symbol) nameIndex {
	return nameIndex{symbols, sync.OnceValue(func() map[string][]string {
		names := map[string][]string{}
		for name := range symbols {
			names[Readable(name)] = append(names[Readable(name)], name)
		}
		return names
	})}
}

// find goes by the name and the template arguments. Compilers spell dependent parameter types differently,
// so the parameters count only among overloads.
func (x nameIndex) find(name string) []string {
	if _, same := x.symbols[name]; same {
		return []string{name}
	}
	overloads := x.byInstance()[Readable(name)]
	if len(overloads) < 2 {
		return overloads
	}
	var found []string
	for _, overload := range overloads {
		if neutral(demangle.Filter(overload)) == neutral(demangle.Filter(name)) {
			found = append(found, overload)
		}
	}
	return found
}

// Readable returns a mangled name as source would spell it, without its parameters.
func Readable(name string) string {
	return neutral(demangle.Filter(name, demangle.NoParams, demangle.NoEnclosingParams))
}

var (
	// nvcc puts a file's static functions in a namespace.
	internalNamespace = regexp.MustCompile(`_INTERNAL_[0-9a-f]{8}_\w+::`)
	longLongLiteral   = regexp.MustCompile(`(\du?)ll\b`)
)

// neutral removes what differs between any compiler for Linux and clang for Windows, where int64_t is long long.
func neutral(name string) string {
	name = internalNamespace.ReplaceAllString(strings.ReplaceAll(name, "long long", "long"), "")
	return longLongLiteral.ReplaceAllString(name, "${1}l")
}
