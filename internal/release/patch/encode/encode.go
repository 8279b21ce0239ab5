// Package encode makes the patches that package patch reads.
package encode

import (
	"bytes"
	"encoding/binary"
	"errors"
	"io"
	"math/bits"
	"slices"

	"github.com/klauspost/compress/zstd"

	"github.com/ggmlpack/ggmlpack/internal/release/patch"
)

// Version changes when the same input gives other bytes, so that remembered results are made again.
const Version = "2"

// wholeWindow is below the format's limit. Four times as much saved 0.2% of a Vulkan module.
const wholeWindow = 16 << 20

// Whole writes content, which has the given size, as a patch that needs no base.
func Whole(out io.Writer, content io.Reader, size int64) error {
	return compress(out, content, size, zstd.SpeedBestCompression)
}

// Quick is [Whole] at about ten times the speed, and a somewhat larger size. It tells whether Whole is worth its time.
func Quick(out io.Writer, content io.Reader, size int64) error {
	return compress(out, content, size, zstd.SpeedDefault)
}

func compress(out io.Writer, content io.Reader, size int64, level zstd.EncoderLevel) error {
	window := min(max(int64(1)<<bits.Len64(uint64(size)), zstd.MinWindowSize), wholeWindow)
	encoder, err := newEncoder(level, int(window))
	if err != nil {
		return err
	}
	encoder.Reset(out)
	_, err = io.Copy(encoder, content)
	return errors.Join(err, encoder.Close())
}

// The index's hashes check the result, so frames need no checksum.
func newEncoder(level zstd.EncoderLevel, window int) (*zstd.Encoder, error) {
	return zstd.NewWriter(
		nil,
		zstd.WithEncoderLevel(level),
		zstd.WithWindowSize(window),
		zstd.WithEncoderConcurrency(1),
		zstd.WithEncoderCRC(false),
	)
}

// Diff writes a patch that gives content to a reader who has base.
//
// The encoder's tables forget most of a large dictionary, and it then writes a large patch without any error. So each
// segment of the content gets only the blocks of the base that resemble it. The levels below the best index too little
// of even such a dictionary.
func Diff(out io.Writer, content io.Reader, base *io.SectionReader) error {
	anchors, err := indexBase(base)
	if err != nil {
		return err
	}
	encoder, err := newEncoder(zstd.SpeedBestCompression, patch.SegmentWindow)
	if err != nil {
		return err
	}
	var segment bytes.Buffer
	var dictionary []byte
	for offset := int64(0); ; offset += patch.SegmentSize {
		segment.Reset()
		if _, err := segment.ReadFrom(io.LimitReader(content, patch.SegmentSize)); err != nil {
			return err
		}
		if segment.Len() == 0 {
			return nil
		}
		blocks := anchors.blocksFor(segment.Bytes(), offset)
		dictionary, err = patch.ReadBlocks(dictionary, base, blocks)
		if err != nil {
			return err
		}
		frame, err := encodeFrame(encoder, segment.Bytes(), dictionary)
		if err != nil {
			return err
		}
		header := slices.Concat([]uint32{uint32(len(blocks))}, blocks, []uint32{uint32(len(frame))})
		if err := binary.Write(out, binary.LittleEndian, header); err != nil {
			return err
		}
		if _, err := out.Write(frame); err != nil {
			return err
		}
	}
}

func encodeFrame(encoder *zstd.Encoder, segment, dictionary []byte) ([]byte, error) {
	var frame bytes.Buffer
	if err := encoder.ResetWithOptions(&frame, zstd.WithEncoderDictRaw(0, dictionary)); err != nil {
		return nil, err
	}
	_, err := encoder.Write(segment)
	err = errors.Join(err, encoder.Close())
	return frame.Bytes(), err
}
