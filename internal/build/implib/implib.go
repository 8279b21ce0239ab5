// Package implib writes an import library in Microsoft's format, which the PE specification describes under
// "Import Library Format". gcc's tools cannot write it.
package implib

import (
	"bytes"
	"debug/pe"
	"encoding/binary"
	"fmt"
	"slices"
	"strings"

	"github.com/ggmlpack/ggmlpack/internal/inspect/binfile"
)

// member is one file of the archive, with the symbols that it defines.
type member struct {
	data    []byte
	symbols []string
}

// target is a 64-bit machine, and its relocation for an address relative to the image's base.
type target struct{ machine, relativeAddress uint16 }

var targets = map[string]target{"amd64": {pe.IMAGE_FILE_MACHINE_AMD64, 3}, "arm64": {pe.IMAGE_FILE_MACHINE_ARM64, 2}}

// For returns the import library of the DLL at path, which programs will ask for by name.
// It leaves out gcc's C++ names, which no other compiler can call.
func For(path, name string) ([]byte, error) {
	dll, err := binfile.Open(path)
	if err != nil {
		return nil, err
	}
	t, known := targets[dll.Arch]
	if !known {
		return nil, fmt.Errorf("%s is for %s, for which no import library can be written", name, dll.Arch)
	}
	members := t.descriptors(name)
	for _, export := range dll.Exports {
		if strings.HasPrefix(export.Name, "_Z") || strings.HasPrefix(export.Name, "#") {
			continue
		}
		isCode := export.Forward != "" || slices.ContainsFunc(dll.Sections, func(s binfile.Section) bool {
			return s.Code && export.Address >= s.Address && export.Address < s.Address+uint64(s.Size)
		})
		members = append(members, t.shortImport(name, export.Name, isCode))
	}
	return archive(name, members), nil
}

func (t target) shortImport(dll, symbol string, isCode bool) member {
	const data, byName = 1, 1 << 2
	names := symbol + "\x00" + dll + "\x00"
	kind := uint16(byName | data)
	symbols := []string{"__imp_" + symbol}
	if isCode {
		kind = byName
		symbols = append(symbols, symbol)
	}
	return member{
		pack(binary.LittleEndian, []uint16{0, 0xffff, 0, t.machine}, []uint32{0, uint32(len(names))},
			[]uint16{0, kind}, []byte(names)),
		symbols,
	}
}

// archive writes the members, each under the DLL's name, after the index of their symbols.
func archive(dll string, members []member) []byte {
	var out bytes.Buffer
	add := func(name string, data []byte) {
		fmt.Fprintf(&out, "%-16s%-12d%-6d%-6d%-8d%-10d`\n%s", name, 0, 0, 0, 644, len(data), data)
		out.WriteString("\n"[:len(data)%2])
	}
	var names []byte
	var owners []int
	for i, m := range members {
		for _, symbol := range m.symbols {
			names = append(append(names, symbol...), 0)
			owners = append(owners, i)
		}
	}
	// The index states where each member lies, so a first pass finds that out.
	starts := make([]uint32, len(members))
	offsets := make([]uint32, len(owners))
	for range 2 {
		for i, owner := range owners {
			offsets[i] = starts[owner]
		}
		out.Reset()
		out.WriteString("!<arch>\n")
		add("/", pack(binary.BigEndian, uint32(len(offsets)), offsets, names))
		add("//", []byte(dll+"/\n"))
		for i, m := range members {
			starts[i] = uint32(out.Len())
			add("/0", m.data)
		}
	}
	return out.Bytes()
}

func pack(order binary.ByteOrder, values ...any) (data []byte) {
	for _, value := range values {
		// Every value here has a fixed size.
		data, _ = binary.Append(data, order, value)
	}
	return data
}
