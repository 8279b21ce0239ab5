package hipsplit

import (
	"bytes"
	"debug/elf"
	"encoding/binary"
	"errors"
	"fmt"
	"strings"

	"github.com/vmihailenco/msgpack/v5"

	"github.com/ggmlpack/ggmlpack/internal/build/launch/split"
)

// metadata is what a code object's note says of its kernels, as LLVM's guide to the AMDGPU backend describes it.
type metadata struct {
	Kernels []struct {
		Name      string `msgpack:".name"`
		Arguments []struct {
			Offset int    `msgpack:".offset"`
			Size   int    `msgpack:".size"`
			Kind   string `msgpack:".value_kind"`
		} `msgpack:".args"`
	} `msgpack:"amdhsa.kernels"`
}

// symbolsOf returns the kernels and variables of a code object.
func symbolsOf(code []byte) (map[string]split.Symbol, error) {
	file, err := elf.NewFile(bytes.NewReader(code))
	if err != nil {
		return nil, err
	}
	exported, err := file.DynamicSymbols()
	if err != nil {
		return nil, err
	}
	symbols := map[string]split.Symbol{}
	for _, s := range exported {
		// Each kernel has a descriptor, which is no variable.
		if elf.ST_TYPE(s.Info) == elf.STT_OBJECT && !strings.HasSuffix(s.Name, ".kd") {
			symbols[s.Name] = split.Symbol{Fields: []split.Field{{Size: int(s.Size)}}}
		}
	}
	described, err := metadataOf(file)
	if err != nil {
		return nil, fmt.Errorf("its device code's list of kernels cannot be read: %w", err)
	}
	for _, kernel := range described.Kernels {
		symbol := split.Symbol{Kernel: true}
		for _, argument := range kernel.Arguments {
			// The runtime adds these itself.
			if !strings.HasPrefix(argument.Kind, "hidden_") {
				symbol.Fields = append(symbol.Fields, split.Field{Offset: argument.Offset, Size: argument.Size})
			}
		}
		symbols[kernel.Name] = symbol
	}
	return symbols, nil
}

// metadataOf reads the one note that a code object from a single file has.
func metadataOf(file *elf.File) (described metadata, err error) {
	section := file.Section(".note")
	if section == nil {
		return described, errors.New("it has no note")
	}
	const metadataType = 32
	var header struct {
		NameSize, Size, Type uint32
		Name                 [8]byte
	}
	note := section.Open()
	if err := binary.Read(note, file.ByteOrder, &header); err != nil {
		return described, err
	}
	if header.Type != metadataType || !bytes.HasPrefix(header.Name[:], []byte("AMDGPU\x00")) {
		return described, errors.New("its note is of an unknown kind")
	}
	err = msgpack.NewDecoder(note).Decode(&described)
	return described, err
}
