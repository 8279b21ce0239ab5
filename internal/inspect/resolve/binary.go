package resolve

import (
	"hash/maphash"
	"maps"
	"math/bits"
	"slices"
	"strings"

	"github.com/ggmlpack/ggmlpack/internal/inspect/binfile"
)

// Files is where a loader looks. Paths have forward slashes.
type Files interface {
	// Open returns the binary at path, following links, and the same value for every path of one file.
	// The error wraps fs.ErrNotExist if nothing is there.
	Open(path string, ignoreCase bool) (*Binary, error)
}

// Binary is a file that has been read.
type Binary struct {
	// Path is where the file really lies.
	Path    string
	File    *binfile.File
	exports map[*binfile.File]*exports
}

// NewBinary takes over file and drops its Exports for an index of their hashes.
// Vendor libraries export megabytes of names, and a whole bundle is held at once.
func NewBinary(path string, file *binfile.File) *Binary {
	binary := &Binary{Path: path, File: file, exports: map[*binfile.File]*exports{}}
	for _, slice := range file.Slices() {
		binary.exports[slice] = indexExports(slice.Exports)
		slice.Exports = nil
	}
	return binary
}

// At returns the same binary under another path.
func (b *Binary) At(path string) *Binary {
	moved := *b
	moved.Path = path
	return &moved
}

// Exports reports whether any of the binary's architectures exports the name, in any version.
func (b *Binary) Exports(name string) bool {
	for _, index := range b.exports {
		if index.has(name, anyVersion) {
			return true
		}
	}
	return false
}

type exports struct {
	// slots is a hash table with open addressing, in which 0 marks a free place.
	slots    []uint64
	forwards map[string]string
}

// Made-up versions under which a name, and the prefix that it shares with its library's other names, are indexed.
const (
	anyVersion = "\x00any"
	asFamily   = "\x00family"
)

var seed = maphash.MakeSeed()

func hash(name, version string) uint64 { return maphash.Comparable(seed, [2]string{name, version}) | 1 }

// newExports returns an index with room for a number of hashes.
func newExports(room int) *exports { return &exports{slots: make([]uint64, room+room/4+1)} }

// slot returns the place that holds a hash, or the free one where it belongs.
func (e *exports) slot(hash uint64) *uint64 {
	at, _ := bits.Mul64(hash, uint64(len(e.slots)))
	for e.slots[at] != 0 && e.slots[at] != hash {
		at++
		if at == uint64(len(e.slots)) {
			at = 0
		}
	}
	return &e.slots[at]
}

func (e *exports) add(hash uint64) { *e.slot(hash) = hash }

func indexExports(symbols []binfile.Symbol) *exports {
	families := map[string]bool{}
	for _, symbol := range symbols {
		if prefix := family(symbol.Name); prefix != "" {
			families[prefix] = true
		}
	}
	index := newExports(2*len(symbols) + len(families))
	index.forwards = map[string]string{}
	for prefix := range families {
		index.add(hash(prefix, asFamily))
	}
	for _, symbol := range symbols {
		index.add(hash(symbol.Name, anyVersion))
		index.add(hash(symbol.Name, symbol.Version))
		if symbol.Forward != "" {
			index.forwards[symbol.Name] = symbol.Forward
		}
	}
	return index
}

// fewLibraries is how many indexes are searched one by one before it pays to merge them.
const fewLibraries = 32

func merge(all []*exports) *exports {
	room := 0
	for _, index := range all {
		room += len(index.slots)
	}
	merged := newExports(room)
	for _, index := range all {
		for _, hash := range index.slots {
			if hash != 0 {
				merged.add(hash)
			}
		}
	}
	return merged
}

// ExportsOf returns a test for a name that any of the binaries exports.
func ExportsOf(binaries []*Binary) func(name string) bool {
	var all []*exports
	for _, binary := range binaries {
		all = slices.AppendSeq(all, maps.Values(binary.exports))
	}
	if len(all) > fewLibraries {
		all = []*exports{merge(all)}
	}
	return func(name string) bool {
		return slices.ContainsFunc(all, func(index *exports) bool { return index.has(name, anyVersion) })
	}
}

func (e *exports) has(name, version string) bool { return *e.slot(hash(name, version)) != 0 }

// family returns the first word of a C name: "ggml" for ggml_init and "cublas" for cublasCreate.
func family(name string) string {
	end := strings.IndexFunc(name, func(r rune) bool { return r < 'a' || r > 'z' })
	return name[:max(end, 0)]
}
