package dl

import (
	"debug/pe"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"unsafe"

	"golang.org/x/sys/windows"
)

// Process finds the symbols that the program itself exports.
const Process = Library(0)

var setThreadErrorMode = windows.NewLazySystemDLL("kernel32.dll").NewProc("SetThreadErrorMode")

// Open loads a library by absolute path, or one of the system's by bare name.
// Its imports come from its own folder and from System32, never from PATH or the working directory.
func Open(path string) (Library, error) {
	if !filepath.IsAbs(path) {
		return load(path, windows.LOAD_LIBRARY_SEARCH_SYSTEM32)
	}
	return load(path, windows.LOAD_LIBRARY_SEARCH_SYSTEM32|windows.LOAD_LIBRARY_SEARCH_DLL_LOAD_DIR)
}

// OpenWithSDK is [Open] for a module whose vendor libraries come from the user's own search path.
func OpenWithSDK(path string) (Library, error) {
	if library, err := Open(path); err == nil {
		return library, nil
	}
	folders := slices.DeleteFunc(
		filepath.SplitList(os.Getenv("PATH")),
		func(dir string) bool { return !filepath.IsAbs(dir) },
	)
	for _, name := range missingImports(path) {
		for _, dir := range folders {
			if _, err := Open(filepath.Join(dir, name)); err == nil {
				break
			}
		}
	}
	return Open(path)
}

func load(path string, flags uintptr) (Library, error) {
	// Without this mode, a damaged DLL brings up a dialog box and waits.
	runtime.LockOSThread()
	defer runtime.UnlockOSThread()
	var mode uint32
	_, _, _ = setThreadErrorMode.Call(windows.SEM_FAILCRITICALERRORS, uintptr(unsafe.Pointer(&mode)))
	handle, err := windows.LoadLibraryEx(path, 0, flags)
	_, _, _ = setThreadErrorMode.Call(uintptr(mode), 0)
	if errors.Is(err, windows.ERROR_MOD_NOT_FOUND) {
		names := missingImports(path)
		if len(names) == 0 {
			names = []string{path}
		}
		return 0, fmt.Errorf("%s: cannot open shared object file: %w", strings.Join(names, ", "), err)
	}
	if err != nil {
		return 0, fmt.Errorf("%s: %w", path, err)
	}
	return Library(handle), nil
}

// missingImports names what Windows does not: its own error says only that some module was not found.
func missingImports(path string) []string {
	if !filepath.IsAbs(path) {
		return nil
	}
	file, err := pe.Open(path)
	if err != nil {
		return nil
	}
	symbols, _ := file.ImportedSymbols()
	_ = file.Close()
	system, _ := windows.GetSystemDirectory()
	present := []string{}
	for _, loaded := range Mapped() {
		present = append(present, strings.ToLower(filepath.Base(loaded)))
	}
	var missing []string
	for _, symbol := range symbols {
		_, name, _ := strings.Cut(symbol, ":")
		lower := strings.ToLower(name)
		if slices.Contains(present, lower) || strings.HasPrefix(lower, "api-ms-") {
			continue
		}
		present = append(present, lower)
		_, besideErr := os.Stat(filepath.Join(filepath.Dir(path), name))
		if _, err := os.Stat(filepath.Join(system, name)); err != nil && besideErr != nil {
			missing = append(missing, name)
		}
	}
	return missing
}

// Close drops one reference to the library.
func (l Library) Close() { _ = windows.FreeLibrary(windows.Handle(l)) }

// Func returns the address of an exported symbol, or 0.
func (l Library) Func(name string) Func {
	address, _ := windows.GetProcAddress(windows.Handle(l), name)
	return Func(address)
}

// File returns the path of the library that holds the function.
func (f Func) File() string {
	var module windows.Handle
	const flags = windows.GET_MODULE_HANDLE_EX_FLAG_FROM_ADDRESS | windows.GET_MODULE_HANDLE_EX_FLAG_UNCHANGED_REFCOUNT
	if windows.GetModuleHandleEx(flags, At[uint16](uintptr(f)), &module) != nil {
		return ""
	}
	return moduleFile(module)
}

func moduleFile(module windows.Handle) string {
	name := make([]uint16, windows.MAX_LONG_PATH)
	length, _ := windows.GetModuleFileName(module, &name[0], uint32(len(name)))
	return windows.UTF16ToString(name[:length])
}

// Mapped returns the paths of the libraries that this process has loaded.
func Mapped() []string {
	var modules [4096]windows.Handle
	var size uint32
	if windows.EnumProcessModules(windows.CurrentProcess(), &modules[0], uint32(unsafe.Sizeof(modules)), &size) != nil {
		return nil
	}
	var paths []string
	for _, module := range modules[:min(int(size)/int(unsafe.Sizeof(modules[0])), len(modules))] {
		paths = append(paths, moduleFile(module))
	}
	return paths
}

// setenv tells both C runtimes, each of which keeps a copy of the environment, as well as the system.
func setenv(name, value string) {
	for _, crt := range []string{"ucrtbase.dll", "msvcrt.dll"} {
		if library, err := Open(crt); err == nil {
			library.Func("_putenv").WithText(name + "=" + value)
		}
	}
	_ = os.Setenv(name, value)
}

// NameForGetenv returns a name of an existing folder that C code can read from a variable, or "".
// getenv answers in the ANSI code page, and ggml takes that for UTF-8. They agree only on ASCII.
func NameForGetenv(dir string) string {
	if IsASCII(dir) {
		return dir
	}
	short := make([]uint16, windows.MAX_LONG_PATH)
	_, err := windows.GetShortPathName(windows.StringToUTF16Ptr(dir), &short[0], uint32(len(short)))
	if name := windows.UTF16ToString(short); err == nil && IsASCII(name) {
		return name
	}
	return ""
}
