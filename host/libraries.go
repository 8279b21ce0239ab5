package host

import (
	"bytes"
	"encoding/binary"
	"io"
	"os"
	"path/filepath"
	"runtime"
	"strings"

	"github.com/ggmlpack/ggmlpack/internal/base"
	"github.com/ggmlpack/ggmlpack/internal/base/platforms"
	"github.com/ggmlpack/ggmlpack/internal/native/dl"
)

const libstdcxx = "libstdc++.so.6"

func describeLibraries(d *Description, names []string) {
	// On these systems a library need not be a file.
	if len(names) == 0 || runtime.GOOS == "darwin" || runtime.GOOS == "android" {
		return
	}
	d.Libraries = map[string]string{}
	for _, name := range names {
		d.Libraries[name] = findLibrary(name)
	}
	if path := d.Libraries[libstdcxx]; path != "" {
		data, _ := os.ReadFile(path)
		d.Libstdcxx = newestVersion(data, "GLIBCXX_")
		d.CXXABI = newestVersion(data, "CXXABI_")
	}
}

// newestVersion finds the symbol versions in a library's string table.
func newestVersion(library []byte, prefix string) string {
	newest := ""
	for _, rest := range bytes.Split(library, []byte("\x00"+prefix))[1:] {
		version := dl.Text(rest)
		if strings.Trim(version, "0123456789.") == "" && base.CompareVersions(version, newest) > 0 {
			newest = version
		}
	}
	return newest
}

// findLibrary returns the file that the system's loader would open for a name, or "".
func findLibrary(name string) string {
	var candidates []string
	switch {
	case filepath.IsAbs(name):
		candidates = []string{name}
	case runtime.GOOS == "windows":
		candidates = []string{filepath.Join(os.Getenv("SystemRoot"), "System32", name)}
	case runtime.GOOS == "linux":
		candidates = linuxCandidates(name)
	}
	for _, path := range candidates {
		if isForThisMachine(path) {
			return path
		}
	}
	return ""
}

func linuxCandidates(name string) []string {
	var paths []string
	add := func(dirs ...string) {
		for _, dir := range dirs {
			paths = append(paths, filepath.Join(dir, name))
		}
	}
	// A library that is already loaded wins over any search.
	for _, path := range dl.Mapped() {
		if filepath.Base(path) == name {
			paths = append(paths, path)
		}
	}
	add(filepath.SplitList(os.Getenv("LD_LIBRARY_PATH"))...)
	paths = append(paths, base.SystemLibraryPaths(name, usesMusl())...)
	for _, path := range dl.Mapped() {
		if filepath.Base(path) == "libc.so.6" {
			add(filepath.Dir(path))
		}
	}
	return paths
}

// isForThisMachine passes over a library of another architecture, as the system's loader does.
func isForThisMachine(path string) bool {
	file, err := os.Open(path)
	if err != nil {
		return false
	}
	defer file.Close()
	var header [20]byte
	if _, err := io.ReadFull(file, header[:]); err != nil || string(header[:4]) != "\x7fELF" {
		return true
	}
	return binary.LittleEndian.Uint16(header[18:]) == platforms.ArchOf(runtime.GOARCH).ELFMachine
}
