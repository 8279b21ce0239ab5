package unpack

import (
	"bytes"
	"errors"
	"io"
	"os"
)

// writeSparse copies content to a new file, and leaves a hole for each long run of zeros. A module for one GPU target
// is mostly zeros.
func writeSparse(out *os.File, content io.Reader) error {
	const blockSize = 64 << 10
	block := make([]byte, blockSize)
	zeros := make([]byte, blockSize)
	var size int64
	for {
		n, err := fill(block, content)
		if !bytes.Equal(block[:n], zeros[:n]) {
			if _, err := out.WriteAt(block[:n], size); err != nil {
				return err
			}
		}
		size += int64(n)
		if errors.Is(err, io.EOF) {
			return out.Truncate(size)
		}
		if err != nil {
			return err
		}
	}
}

// fill is io.ReadFull, but tells content that ends from content that is cut short.
func fill(block []byte, content io.Reader) (n int, err error) {
	for n < len(block) && err == nil {
		var more int
		more, err = content.Read(block[n:])
		n += more
	}
	return n, err
}
