package symbols

import (
	"bytes"
	"debug/elf"
	"debug/pe"
	"encoding/hex"
	"errors"
	"os"
	"slices"
)

var errNoID = errors.New("it has no build ID; take --build-id=none out of the link flags, and build again")

// buildID returns the ID that GNU's and LLVM's linkers give an ELF or PE file, as gdb spells it.
func buildID(path string) (string, error) {
	file, err := os.Open(path)
	if err != nil {
		return "", err
	}
	defer file.Close()
	if binary, err := elf.NewFile(file); err == nil {
		return elfID(binary)
	}
	binary, err := pe.NewFile(file)
	if err != nil {
		return "", err
	}
	return peID(binary)
}

func elfID(binary *elf.File) (string, error) {
	const noteHeader = 16
	if section := binary.Section(".note.gnu.build-id"); section != nil {
		if note, err := section.Data(); err == nil && len(note) > noteHeader+1 {
			return hex.EncodeToString(note[noteHeader:]), nil
		}
	}
	return "", errNoID
}

// peID reads the GUID of the CodeView record, whose first three fields are stored with their low bytes first.
func peID(binary *pe.File) (string, error) {
	if section := binary.Section(".buildid"); section != nil {
		data, _ := section.Data()
		if _, guid, _ := bytes.Cut(data, []byte("RSDS")); len(guid) >= 16 {
			for _, field := range [][]byte{guid[:4], guid[4:6], guid[6:8]} {
				slices.Reverse(field)
			}
			return hex.EncodeToString(guid[:16]), nil
		}
	}
	return "", errNoID
}
