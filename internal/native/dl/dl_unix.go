//go:build unix

package dl

import (
	"runtime"
	"unsafe"

	"github.com/ebitengine/purego"
)

// Process finds the symbols that the program and its start-up libraries export.
const Process = Library(purego.RTLD_DEFAULT)

// Open loads a library by absolute path, or one of the system's by bare name.
func Open(path string) (Library, error) {
	// The reason for a failure is kept for each thread.
	runtime.LockOSThread()
	defer runtime.UnlockOSThread()
	handle, err := purego.Dlopen(path, purego.RTLD_NOW|purego.RTLD_LOCAL)
	return Library(handle), err
}

// OpenWithSDK is [Open] for a module whose vendor libraries come from the user's own search path.
func OpenWithSDK(path string) (Library, error) { return Open(path) }

// Close drops one reference to the library.
func (l Library) Close() { _ = purego.Dlclose(uintptr(l)) }

// Func returns the address of an exported symbol, or 0.
func (l Library) Func(name string) Func {
	address, _ := purego.Dlsym(uintptr(l), name)
	return Func(address)
}

// File returns the path of the library that holds the function.
func (f Func) File() string {
	var info struct{ file, base, symbol, address uintptr }
	if Process.Func("dladdr").Int(uintptr(f), uintptr(unsafe.Pointer(&info))) == 0 {
		return ""
	}
	return String(info.file)
}

func setenv(name, value string) {
	Process.Func("setenv").Call(uintptr(unsafe.Pointer(CString(name))), uintptr(unsafe.Pointer(CString(value))), 1)
}

// NameForGetenv returns a name of an existing folder that C code can read from a variable, or "".
func NameForGetenv(dir string) string { return dir }
