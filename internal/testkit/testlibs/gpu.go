package testlibs

import (
	"encoding/binary"
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"
)

// Embed returns C source that puts data in a section, as a GPU compiler does with its code.
func Embed(target Target, section string, data []byte) string {
	if target.Platform.OS() == "windows" {
		section = section[:min(len(section), 8)]
	}
	var numbers strings.Builder
	for _, b := range data {
		fmt.Fprintf(&numbers, "%d,", b)
	}
	return fmt.Sprintf("\n__attribute__((section(%q), used)) static const unsigned char gpu_code[] = {%s};\n",
		section, numbers.String())
}

var little = binary.LittleEndian

// OffloadBundle returns a clang offload bundle with an entry for the host and one byte of code for each gfx target.
func OffloadBundle(targets ...string) []byte {
	ids := []string{"host-x86_64-unknown-linux-"}
	for _, target := range targets {
		ids = append(ids, "hipv4-amdgcn-amd-amdhsa--"+target)
	}
	data := little.AppendUint64([]byte("__CLANG_OFFLOAD_BUNDLE__"), uint64(len(ids)))
	end := len(data) + 24*len(ids) + len(strings.Join(ids, ""))
	for i, id := range ids {
		for _, field := range []int{end, min(i, 1), len(id)} {
			data = little.AppendUint64(data, uint64(field))
		}
		data = append(data, id...)
	}
	return append(data, 1)
}

// Fatbin returns a CUDA fatbin with an empty entry for each target, such as "sm_120a" or "compute_75". Its PTX is that of CUDA 12.8.
func Fatbin(targets ...string) []byte {
	const entrySize = 64
	data := little.AppendUint64([]byte("\x50\xed\x55\xba\x01\x00\x10\x00"), uint64(entrySize*len(targets)))
	for _, target := range targets {
		kind, name, _ := strings.Cut(target, "_")
		number, _ := strconv.Atoi(strings.TrimRight(name, "af"))
		entry := make([]byte, entrySize)
		entry[0] = map[string]byte{"compute": 1, "sm": 2}[kind]
		entry[4] = entrySize
		entry[24] = 7
		entry[26] = 8
		little.PutUint32(entry[28:], uint32(number))
		little.PutUint64(entry[40:], map[byte]uint64{'a': 1 << 20, 'f': 1 << 21}[name[len(name)-1]])
		data = append(data, entry...)
	}
	return data
}

// FatbinOfPTX returns a CUDA fatbin that holds each text for its target, such as "compute_75".
func FatbinOfPTX(texts map[string]string) []byte {
	data := Fatbin()
	for _, target := range slices.Sorted(maps.Keys(texts)) {
		entry := Fatbin(target)[len(Fatbin()):]
		little.PutUint64(entry[8:], uint64(len(texts[target])))
		data = append(append(data, entry...), texts[target]...)
	}
	little.PutUint64(data[8:], uint64(len(data)-len(Fatbin())))
	return data
}

// PackReference returns the MessagePack map by which a library of ROCm names its kernel packs.
func PackReference(pattern string) []byte {
	return fmt.Appendf(nil, "\x82\xb2kpack_search_paths\x91\xd9%c%s\xabkernel_name\xa3lib", len(pattern), pattern)
}

// Pack is the content of the smallest whole kernel pack.
const Pack = "KPAK\x01\x00\x00\x00\x10\x00\x00\x00\x00\x00\x00\x00\x80"
