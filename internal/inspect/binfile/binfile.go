// Package binfile reads what an ELF, PE or Mach-O file imports and exports, on any host.
package binfile

import (
	"bytes"
	"encoding/binary"
	"errors"
	"fmt"
	"io"
	"os"
	"slices"
)

// Format is a kind of binary file.
type Format string

// The formats that this package reads.
const (
	ELF   Format = "ELF"
	PE    Format = "PE"
	MachO Format = "Mach-O"
)

// Kind says what a system's loader can do with a file.
type Kind int

// The kinds of file.
const (
	Inert   Kind = iota // an object file, GPU code, detached debug data or a .NET assembly
	Library             // a shared library or plug-in
	Program
)

// ErrNotBinary is returned for a file that is in none of the formats.
var ErrNotBinary = errors.New("not an ELF, PE or Mach-O file")

// File is what a system's loader reads from a binary.
type File struct {
	Format Format
	Kind   Kind
	// Object is set on a compiler's output for a CPU, which is [Inert] until it is linked.
	Object bool
	// Arch is the architecture under Go's name, such as "amd64".
	Arch string
	// Name is the name that importers record: the SONAME, the export table's name or the install name.
	Name string
	// Imports are in the order in which the loader takes them.
	Imports []Import
	// RPath holds DT_RPATH or LC_RPATH and RunPath holds DT_RUNPATH. Empty entries are kept.
	RPath, RunPath []string
	Interpreter    string
	// Versions are the symbol versions that an ELF file defines.
	Versions []string
	Exports  []Symbol
	// Undefined are the symbols that other files must provide. Weak references are left out.
	Undefined []Symbol
	// OS and MinOS are set where the file states them: "darwin" or "ios" with a version, "android" with an API level.
	// An ELF file for a system such as "FreeBSD" has that name.
	OS, MinOS string
	// Linker is the version of a PE file's linker, such as "14.38".
	Linker string
	// Release is a PE file's own version, from its version resource.
	Release  string
	Sections []Section
	Header
	// Others are the remaining architectures of a fat Mach-O file.
	Others []*File
}

// Import is one library that a file asks for.
type Import struct {
	Name string
	// Versions are the ELF symbol versions needed of it, such as "GLIBC_2.27".
	Versions []string
	// Delayed is set on a PE import that is loaded at its first call.
	Delayed bool
	// Weak is set on a Mach-O import that may be absent, and Reexported on one whose exports count as the importer's.
	Weak, Reexported bool
}

// Symbol is an exported or undefined name. A PE ordinal is written "#12".
type Symbol struct {
	Name string
	// Version is the ELF symbol version.
	Version string
	// Library names the import that an undefined symbol is bound to, where the format says.
	Library string
	// Forward is the "DLL.symbol" that a PE export stands for.
	Forward string
	// Address is where an export lies, counted as [Section.Address] is.
	Address uint64
}

// Section locates a named range of the file.
type Section struct {
	Name         string
	Offset, Size int64
	Address      uint64
	Code         bool
}

// Open reads the file at path.
func Open(path string) (*File, error) {
	info, err := os.Stat(path)
	if err != nil {
		return nil, err
	}
	// Opening a pipe would block.
	if !info.Mode().IsRegular() {
		return nil, fmt.Errorf("%s: %w", path, ErrNotBinary)
	}
	source, err := os.Open(path)
	if err != nil {
		return nil, err
	}
	defer source.Close()
	file, err := Read(source, info.Size())
	if err != nil {
		return nil, fmt.Errorf("%s: %w", path, err)
	}
	return file, nil
}

// SniffSize is how much of a file's start [Sniff] needs.
const SniffSize = 8

// Sniff returns the format that a file's first bytes announce, or "".
func Sniff(head []byte) Format {
	switch {
	case bytes.HasPrefix(head, []byte("\x7fELF")):
		return ELF
	case bytes.HasPrefix(head, []byte("MZ")):
		return PE
	case bytes.HasPrefix(head, []byte("\xcf\xfa\xed\xfe")),
		bytes.HasPrefix(head, []byte("\xce\xfa\xed\xfe")),
		isFat(head):
		return MachO
	}
	return ""
}

// isFat tells a fat file from a Java class, which has the same magic and then a version of 45 or more.
func isFat(head []byte) bool {
	return len(head) >= 8 && binary.BigEndian.Uint32(head)&^1 == 0xcafebabe && binary.BigEndian.Uint32(head[4:]) < 45
}

// Read reads a file of the given size.
func Read(source io.ReaderAt, size int64) (file *File, err error) {
	head := make([]byte, SniffSize)
	n, err := source.ReadAt(head, 0)
	if err != nil && !errors.Is(err, io.EOF) {
		return nil, err
	}
	format := Sniff(head[:n])
	r := &reader{source: io.NewSectionReader(source, 0, size), budget: maxTableBytes}
	switch format {
	case ELF:
		file = readELF(r)
	case PE:
		file = readPE(r)
	case MachO:
		file = readMachO(r)
	default:
		return nil, ErrNotBinary
	}
	if r.err == nil {
		for _, slice := range file.Slices() {
			r.checkLimits(slice)
		}
	}
	if r.err != nil {
		return nil, fmt.Errorf("damaged %s file: %w", format, r.err)
	}
	return file, nil
}

// ImportNames returns the names of the imported libraries, in order.
func (f *File) ImportNames() []string {
	names := make([]string, len(f.Imports))
	for i, imported := range f.Imports {
		names[i] = imported.Name
	}
	return names
}

// SearchPaths returns the folders that the file asks the loader to search. DT_RUNPATH switches DT_RPATH off.
func (f *File) SearchPaths() []string {
	if f.RunPath != nil {
		return f.RunPath
	}
	return f.RPath
}

// Exported reports whether the file exports a symbol of that name, as C spells it.
func (f *File) Exported(name string) bool {
	if f.Format == MachO {
		name = "_" + name
	}
	return slices.ContainsFunc(f.Exports, func(s Symbol) bool { return s.Name == name })
}

// Slices returns the file once for each architecture that it holds.
func (f *File) Slices() []*File { return append([]*File{f}, f.Others...) }

// For returns the slice for an architecture, or nil.
func (f *File) For(arch string) *File {
	for _, slice := range f.Slices() {
		if slice.Arch == arch {
			return slice
		}
	}
	return nil
}
