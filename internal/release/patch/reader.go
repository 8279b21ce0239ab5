package patch

import (
	"bufio"
	"encoding/binary"
	"errors"
	"fmt"
	"io"

	"github.com/klauspost/compress/zstd"
)

// The limits of the format, which also bound the memory that a patch can make its reader use.
const (
	// BlockSize is the unit in which a segment names the bytes of the base that form its dictionary.
	BlockSize = 128 << 10
	// MostBlocks is the size of the largest dictionary.
	MostBlocks = 96
	// SegmentSize is the most that one segment gives.
	SegmentSize = 4 << 20
	// SegmentWindow is the zstd window that holds a segment and its dictionary.
	SegmentWindow = SegmentSize + MostBlocks*BlockSize
	// LargestWindow is the largest zstd window of a patch that has no base.
	LargestWindow = 64 << 20
)

// NewReader returns the content that a patch gives. base is nil for a patch that has none.
func NewReader(patch io.Reader, base io.ReaderAt) (io.ReadCloser, error) {
	window := uint64(SegmentWindow)
	if base == nil {
		window = LargestWindow
	}
	// With low memory the decoder would move its whole window after each megabyte.
	decoder, err := zstd.NewReader(
		nil, zstd.WithDecoderConcurrency(1), zstd.WithDecoderMaxMemory(window), zstd.WithDecoderLowmem(false),
	)
	if err != nil {
		return nil, err
	}
	source := bufio.NewReader(patch)
	if base == nil {
		return decoder.IOReadCloser(), decoder.Reset(source)
	}
	return &segments{source: source, base: base, decoder: decoder}, nil
}

// segments reads a patch that has a base. A segment is the count of its blocks, their numbers, the size of its zstd
// frame, and that frame. Each number has 32 bits, and is little-endian.
type segments struct {
	source     io.Reader
	base       io.ReaderAt
	decoder    *zstd.Decoder
	dictionary []byte
	frame      io.LimitedReader
	// left is what the current segment has still to give.
	left int
}

func (s *segments) Read(p []byte) (int, error) {
	if s.left == 0 {
		if err := s.next(); err != nil {
			return 0, err
		}
	}
	n, err := s.decoder.Read(p[:min(len(p), s.left)])
	s.left -= n
	return n, err
}

func (s *segments) Close() error {
	s.decoder.Close()
	return nil
}

func (s *segments) next() error {
	// A frame may end in an empty block, which the decoder had no need to read.
	if _, err := io.Copy(io.Discard, &s.frame); err != nil {
		return err
	}
	var count, frameSize uint32
	if err := binary.Read(s.source, binary.LittleEndian, &count); err != nil {
		return err
	}
	if count > MostBlocks {
		return fmt.Errorf("a segment of the patch names %d blocks, and may name %d", count, MostBlocks)
	}
	blocks := make([]uint32, count)
	if err := binary.Read(s.source, binary.LittleEndian, blocks); err != nil {
		return err
	}
	if err := binary.Read(s.source, binary.LittleEndian, &frameSize); err != nil {
		return err
	}
	var err error
	s.dictionary, err = ReadBlocks(s.dictionary, s.base, blocks)
	if err != nil {
		return err
	}
	s.left = SegmentSize
	s.frame = io.LimitedReader{R: s.source, N: int64(frameSize)}
	return s.decoder.ResetWithOptions(&s.frame, zstd.WithDecoderDictRaw(0, s.dictionary))
}

// ReadBlocks returns the blocks of base, one after another. It reuses buffer, which may be nil.
func ReadBlocks(buffer []byte, base io.ReaderAt, blocks []uint32) ([]byte, error) {
	if cap(buffer) < len(blocks)*BlockSize {
		buffer = make([]byte, len(blocks)*BlockSize)
	}
	size := 0
	for _, block := range blocks {
		// The base's last block is short.
		n, err := base.ReadAt(buffer[size:size+BlockSize], int64(block)*BlockSize)
		if err != nil && !errors.Is(err, io.EOF) {
			return nil, err
		}
		size += n
	}
	return buffer[:size], nil
}
