package gpucode

import (
	"bytes"
	"encoding/binary"
	"io"
)

// JoinFatbins returns one fatbin with the entries of all the parts, as fatbinary would write it, and each
// entry's target.
func JoinFatbins(parts [][]byte) (fatbin []byte, targets []string, err error) {
	var entries []byte
	for _, part := range parts {
		err := eachImage(io.NewSectionReader(bytes.NewReader(part), 0, int64(len(part))), func(im image) error {
			entries = append(entries, part[im.start():im.end()]...)
			targets = append(targets, im.target())
			return nil
		})
		if err != nil {
			return nil, nil, err
		}
	}
	header := fatbinHeader{
		Magic:      fatbinMagic,
		Version:    1,
		HeaderSize: uint16(binary.Size(fatbinHeader{})),
		Size:       uint64(len(entries)),
	}
	fatbin, err = binary.Append(nil, binary.LittleEndian, header)
	return append(fatbin, entries...), targets, err
}

// CodeObject is one HIP file's machine code for one target.
type CodeObject struct {
	// Target is as clang takes it, such as gfx1100 or gfx90a:xnack-.
	Target string
	Data   []byte
}

// JoinCodeObjects returns an offload bundle, as clang would have its bundler write it.
func JoinCodeObjects(objects []CodeObject) []byte {
	const alignment = 4096
	entries := []bundleEntry{{id: "host-x86_64-unknown-linux-gnu-"}}
	for _, object := range objects {
		entries = append(entries, bundleEntry{id: "hipv4-amdgcn-amd-amdhsa--" + object.Target})
	}
	bundle := bundleTable(entries)
	for i, object := range append([]CodeObject{{}}, objects...) {
		bundle = append(bundle, make([]byte, (alignment-len(bundle)%alignment)%alignment)...)
		entries[i].offset = uint64(len(bundle))
		entries[i].size = uint64(len(object.Data))
		bundle = append(bundle, object.Data...)
	}
	copy(bundle, bundleTable(entries))
	return bundle
}
