package inventory

import (
	"bytes"
	"encoding/binary"
	"errors"
	"io"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"github.com/ggmlpack/ggmlpack/internal/inspect/binfile"
	"github.com/ggmlpack/ggmlpack/internal/inspect/isa"
)

// Code is what the ggml in one architecture of a file asks of the CPU.
type Code struct {
	Usage isa.Usage
	// Err says why the code could not be decoded.
	Err error
	// Guarded lists the features in Usage that are used only after a test of the CPU.
	Guarded []string
	// Embedded says that ggml is linked into something else, of which only ggml's own code was decoded.
	Embedded bool
}

// Needed returns the features that every host must have, beyond the given ones.
func (c Code) Needed(given []string) []string {
	return c.Usage.Beyond(slices.Concat(given, c.Guarded))
}

var ggmlLibrary = regexp.MustCompile(`(?i)(^|^lib|-)ggml[-._]`)

// readGGML knows ggml by the file's name, by its exports under any prefix, or by the text of its assertions.
func (f *File) readGGML(content io.ReaderAt, file *binfile.File) {
	for _, slice := range file.Slices() {
		var spans []isa.Span
		var code Code
		// A product's library may export all of a ggml that it has linked in, along with much else.
		whole := ggmlLibrary.MatchString(f.Name()) || export(slice, "ggml_backend_init") != nil
		if !whole {
			exported := export(slice, "ggml_graph_compute") != nil
			if !exported && importsGGML(slice) {
				continue
			}
			assertions := assertionTexts(content, slice)
			if !exported && len(assertions) == 0 {
				continue
			}
			spans = isa.Around(content, slice, assertions)
			if len(spans) == 0 && !exported {
				code.Err = errors.New("it holds ggml, whose code was not told from the rest")
			}
			code.Embedded = len(spans) > 0
		}
		if code.Err == nil {
			code.Usage, code.Err = isa.Scan(content, slice, spans...)
			dropIntelHelpers(content, slice, code.Usage)
			code.Guarded = guardedFeatures(content, slice, code.Usage)
		}
		// Linkers put other libraries' code among ggml's, and those may test the CPU themselves.
		if code.Err == nil && !whole {
			code.Guarded = append(code.Guarded, isa.Guarded(content, slice, code.Usage, spans...)...)
		}
		if f.Code == nil {
			f.Code = map[string]Code{}
		}
		f.Code[slice.Arch] = code
	}
	if f.Code != nil {
		f.HasEntryPoint = export(file, "ggml_backend_init") != nil
		f.OpensModules = export(file, "ggml_backend_load") != nil || export(file, "ggml_backend_load_all") != nil
		f.GGMLVersion = GGMLVersionOf(content, file)
		f.OpensShaders = file.Format == binfile.MachO && len(spelled(content, file, "default.metallib not found")) > 0
	}
}

// export finds one of ggml's functions, which may have a product's prefix, as in wsp_ggml_init.
func export(file *binfile.File, name string) *binfile.Symbol {
	for i := range file.Exports {
		if strings.HasSuffix(file.Exports[i].Name, name) {
			return &file.Exports[i]
		}
	}
	return nil
}

// importsGGML reports a user of ggml, such as libllama, which has its assertions but none of its kernels.
func importsGGML(file *binfile.File) bool {
	return slices.ContainsFunc(file.Undefined, func(s binfile.Symbol) bool {
		return strings.HasSuffix(s.Name, "ggml_abort")
	})
}

// assertionTexts returns the addresses of the formats with which GGML_ASSERT reports, in old releases and new.
func assertionTexts(content io.ReaderAt, file *binfile.File) []uint64 {
	const macro = "GGML_ASSERT"
	var addresses []uint64
	eachConstantBlock(content, file, func(block []byte, address uint64) {
		for at := 0; len(addresses) < 4096; at += len(macro) {
			next := bytes.Index(block[at:], []byte(macro))
			at += next
			if next < 0 {
				return
			}
			if rest := block[at+len(macro):]; bytes.HasPrefix(rest, []byte("(%s) failed")) ||
				bytes.HasPrefix(rest, []byte(": %s:%d")) {
				// With a prefix, the text starts a little earlier.
				for start := at; start >= max(at-16, 0) && block[start] != 0; start-- {
					addresses = append(addresses, address+uint64(start))
				}
			}
		}
	})
	slices.Sort(addresses)
	return addresses
}

var versionText = regexp.MustCompile(`^\d+\.\d+\.\d+`)

// GGMLVersionOf follows ggml_version, which only returns the address of a constant.
func GGMLVersionOf(content io.ReaderAt, file *binfile.File) string {
	i := slices.IndexFunc(file.Exports, func(s binfile.Symbol) bool {
		return strings.TrimPrefix(s.Name, "_") == "ggml_version"
	})
	if i < 0 {
		return ""
	}
	start := file.Exports[i].Address
	code := bytesAt(content, file, start)
	for at := range uint64(16) {
		first := binary.LittleEndian.Uint32(code[at:])
		second := binary.LittleEndian.Uint32(code[at+4:])
		isLEA := first&0xffffff == 0x058d48                                         // lea rax, [rip+offset]
		isADRP := first&0x9f00001f == 0x90000000 && second&0xffc003ff == 0x91000000 // adrp x0; add x0
		switch {
		case file.Arch == "amd64" && isLEA:
			offset := int32(binary.LittleEndian.Uint32(code[at+3:]))
			return string(versionText.Find(bytesAt(content, file, start+at+7+uint64(offset))))
		case file.Arch == "arm64" && at%4 == 0 && isADRP:
			return string(versionText.Find(bytesAt(content, file, isa.ArmAddress(start+at, first, second))))
		}
	}
	return ""
}

// CodeOf returns what the ggml in one architecture of the file at a path asks of the CPU, or nil if it holds none.
func CodeOf(onDisk string, slice *binfile.File) (*Code, error) {
	content, err := os.Open(onDisk)
	if err != nil {
		return nil, err
	}
	defer content.Close()
	file := &File{Path: filepath.Base(onDisk)}
	file.readGGML(content, slice)
	if code, found := file.Code[slice.Arch]; found {
		return &code, nil
	}
	return nil, nil
}
