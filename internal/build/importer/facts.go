package importer

import (
	"bytes"
	"encoding/binary"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"github.com/ggmlpack/ggmlpack/internal/base/fault"
	"github.com/ggmlpack/ggmlpack/internal/inspect/binfile"
	"github.com/ggmlpack/ggmlpack/internal/inspect/inventory"
	"github.com/ggmlpack/ggmlpack/internal/inspect/needs"
	"github.com/ggmlpack/ggmlpack/internal/toolchains"
	"github.com/ggmlpack/ggmlpack/matrix"
)

// exporter returns the first library that exports a function.
func (b *folder) exporter(function string) (library, bool) {
	all := b.Libraries()
	if i := slices.IndexFunc(all, func(l library) bool { return l.File.Exported(function) }); i >= 0 {
		return all[i], true
	}
	return library{}, false
}

var fullVersion = regexp.MustCompile(`\.(\d+\.\d+\.\d+)(\.dylib)?$`)

// Version returns what ggml_version would, or the version in ggml-base's file name, or "".
func (b *folder) Version() (string, error) {
	if l, ok := b.exporter("ggml_version"); ok {
		content, err := os.Open(l.Path)
		if err != nil {
			return "", err
		}
		defer content.Close()
		if version := inventory.GGMLVersionOf(content, l.File); version != "" {
			return version, nil
		}
	}
	for _, l := range slices.Concat(b.Core, b.Whole) {
		name, _ := filepath.EvalSymlinks(l.Path)
		if match := fullVersion.FindStringSubmatch(name); match != nil && strings.Contains(l.Stem, "ggml") {
			return match[1], nil
		}
	}
	return "", nil
}

// Level returns the level in a CPU module's name, or else the lowest that runs all of its code.
func (l library) Level(platform matrix.Platform) (matrix.Level, error) {
	levels := matrix.Levels(platform)
	if name, named := strings.CutPrefix(l.Stem, "ggml-cpu-"); named {
		if parsed, err := matrix.ParseLevel(name); err == nil {
			name = parsed
		}
		if i := slices.IndexFunc(levels, func(level matrix.Level) bool { return level.Name == name }); i >= 0 {
			return levels[i], nil
		}
		return matrix.Level{}, fault.Inputf(
			"%s names the CPU level %q, which %s does not have; rename it, or take it out", l.Path, name, platform)
	}
	if l.Code != nil && l.Code.Err != nil {
		return matrix.Level{}, fault.Inputf("the CPU level of %s cannot be read: %w; name the file ggml-cpu-LEVEL",
			l.Path, l.Code.Err)
	}
	return lowestLevel(platform, l)
}

// lowestLevel returns the lowest CPU level that runs the code of ggml's in all the libraries.
func lowestLevel(platform matrix.Platform, libraries ...library) (matrix.Level, error) {
	levels := matrix.Levels(platform)
	slices.SortStableFunc(levels, func(a, b matrix.Level) int { return a.Rank - b.Rank })
	for _, l := range libraries {
		levels = slices.DeleteFunc(levels, func(level matrix.Level) bool {
			return l.Code != nil && len(l.Code.Needed(slices.Concat(level.Features, needs.GivenFeatures(platform.OS())))) > 0
		})
		if len(levels) == 0 {
			return matrix.Level{}, fault.Inputf("the code of %s fits no CPU level; build it with GGML_NATIVE=OFF", l.Path)
		}
	}
	return levels[0], nil
}

// Compiler returns the family of the libraries' C++ ABI, as the index names it.
func (b *folder) Compiler(platform matrix.Platform) string {
	some := func(test func(library) bool) bool { return slices.ContainsFunc(b.Libraries(), test) }
	imports := func(prefixes ...string) bool {
		return some(func(l library) bool {
			return slices.ContainsFunc(l.File.ImportNames(), func(name string) bool {
				return slices.ContainsFunc(prefixes, func(prefix string) bool {
					return strings.HasPrefix(strings.ToLower(name), prefix)
				})
			})
		})
	}
	switch platform.OS() {
	case "android":
		return toolchains.ABINDK
	case "darwin":
		if imports("/usr/lib/libc++", "/system/") {
			return toolchains.ABIApple
		}
		return toolchains.ABILLVM
	case "windows":
		switch {
		case imports("vcruntime", "msvcp"):
			return toolchains.ABIMSVC
		case some(func(l library) bool { return strings.HasPrefix(l.File.Linker, "2.") }):
			return toolchains.ABIGNU
		// LLVM's linker calls itself 14.0, which Microsoft's has not been since 2015.
		case some(func(l library) bool { return l.File.Linker == "14.0" || l.File.Linker == "14.00" }):
			return toolchains.ABILLVM
		}
		return toolchains.ABIMSVC
	}
	// Every compiler that uses libstdc++ links gcc's start files, which sign the comment section.
	byGCC := some(func(l library) bool { return bytes.Contains(l.section(".comment"), []byte("GCC:")) })
	byClang := some(func(l library) bool { return bytes.Contains(l.section(".comment"), []byte("clang")) })
	if imports("libc++") || byClang && !byGCC && !imports("libstdc++") {
		return toolchains.ABILLVM
	}
	return toolchains.ABIGNU
}

func (l library) section(name string) []byte {
	if i := slices.IndexFunc(l.File.Sections, func(s binfile.Section) bool { return s.Name == name }); i >= 0 {
		return l.bytesAt(l.File.Sections[i].Offset, min(l.File.Sections[i].Size, 4096))
	}
	return nil
}

func (l library) bytesAt(offset, size int64) []byte {
	data := make([]byte, max(size, 0))
	if content, err := os.Open(l.Path); err == nil {
		_, _ = content.ReadAt(data, offset)
		_ = content.Close()
	}
	return data
}

const (
	// defaultMaxName is ggml's own GGML_MAX_NAME.
	defaultMaxName = 64
	// overheadLessName is what ggml_tensor_overhead returns, less the name's bytes, in every locked version of ggml.
	overheadLessName = 368 - defaultMaxName
)

// MaxName returns GGML_MAX_NAME, from the constant that ggml_tensor_overhead returns, or 0 if that cannot be read.
func (b *folder) MaxName() int {
	const function = "ggml_tensor_overhead"
	l, ok := b.exporter(function)
	// Only since ggml reports its version is the rest of a tensor's size known.
	if _, recent := b.exporter("ggml_version"); !ok || !recent && len(b.Whole) > 0 {
		return 0
	}
	var address uint64
	for _, symbol := range l.File.Exports {
		if strings.TrimPrefix(symbol.Name, "_") == function {
			address = symbol.Address
		}
	}
	i := slices.IndexFunc(l.File.Sections, func(s binfile.Section) bool {
		return s.Code && address-s.Address < uint64(s.Size)
	})
	if i < 0 {
		return 0
	}
	code := l.bytesAt(l.File.Sections[i].Offset+int64(address-l.File.Sections[i].Address), 20)
	for at := range 12 {
		word := binary.LittleEndian.Uint32(code[at:])
		overhead := uint32(0)
		switch {
		case l.File.Arch == "amd64" && code[at] == 0xb8: // mov eax, constant
			overhead = binary.LittleEndian.Uint32(code[at+1:])
		case l.File.Arch == "arm64" && at%4 == 0 && word&0x7fe0001f == 0x52800000: // mov x0, constant
			overhead = word >> 5 & 0xffff
		}
		if overhead > overheadLessName && overhead < 1<<16 {
			return int(overhead - overheadLessName)
		}
	}
	return 0
}
