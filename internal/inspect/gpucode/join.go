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
