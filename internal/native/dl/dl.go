// Package dl opens shared libraries and calls them without cgo.
package dl

import (
	"bytes"
	"fmt"
	"strings"
	"unicode"
	"unsafe"

	"github.com/ebitengine/purego"
)

// Library is an open shared library.
type Library uintptr

// Func is the address of a C function whose arguments and result are integers or pointers.
type Func uintptr

// Call calls the function. A pointer must be converted to uintptr in the call's own argument list.
//
//go:uintptrescapes
func (f Func) Call(args ...uintptr) uintptr {
	result, _, _ := purego.SyscallN(uintptr(f), args...)
	return result
}

// Int calls a function that returns a C int or enum, of whose register only the lower half is defined.
//
//go:uintptrescapes
func (f Func) Int(args ...uintptr) int {
	result, _, _ := purego.SyscallN(uintptr(f), args...)
	return int(int32(result))
}

// WithText calls a function whose last argument is a C string.
func (f Func) WithText(text string, before ...uintptr) uintptr {
	if len(before) == 0 {
		return f.Call(uintptr(unsafe.Pointer(CString(text))))
	}
	return f.Call(before[0], uintptr(unsafe.Pointer(CString(text))))
}

// Bind looks up each named function, and fails on one that the library lacks.
func (l Library) Bind(funcs map[string]*Func) error {
	missing := ""
	for name, target := range funcs {
		*target = l.Func(name)
		if *target == 0 && (missing == "" || name < missing) {
			missing = name
		}
	}
	if missing != "" {
		return fmt.Errorf("it does not export %s", missing)
	}
	return nil
}

// CString returns a copy of text that ends in a zero byte.
func CString(text string) *byte { return &append([]byte(text), 0)[0] }

// At views C memory as a T.
func At[T any](address uintptr) *T { return *(**T)(unsafe.Pointer(&address)) }

// String copies a C string. A null pointer gives "".
func String(address uintptr) string {
	var text []byte
	for ; address != 0 && *At[byte](address) != 0; address++ {
		text = append(text, *At[byte](address))
	}
	return string(text)
}

// Text returns what a C function left in a character array.
func Text(buffer []byte) string {
	text, _, _ := bytes.Cut(buffer, []byte{0})
	return string(text)
}

// IsASCII reports whether text reads the same in UTF-8 and in each of Windows' code pages.
func IsASCII(text string) bool {
	return !strings.ContainsFunc(text, func(r rune) bool { return r > unicode.MaxASCII })
}
