package archive

import (
	"archive/tar"
	"bytes"
	"encoding/binary"
	"errors"
	"fmt"
	"hash/crc32"
	"io"
	"math"

	"github.com/klauspost/compress/flate"
	"github.com/klauspost/compress/zip"
)

// Member is an entry whose content, if it has any, is already compressed.
type Member struct {
	Entry
	Content Deflated
}

// SpliceTarGz writes a tar.gz file at the speed of a copy. It is one gzip stream, as some readers stop after the first.
func SpliceTarGz(w io.Writer, members []Member) error {
	const tarBlock = 512
	if _, err := io.WriteString(w, "\x1f\x8b\x08\x00\x00\x00\x00\x00\x00\xff"); err != nil {
		return err
	}
	compressor, err := flate.NewWriter(w, level)
	if err != nil {
		return err
	}
	var crc uint32
	var size int64
	// between holds the padding after one member's content and the headers before the next's.
	var between bytes.Buffer
	flush := func() error {
		crc = crc32.Update(crc, crc32.IEEETable, between.Bytes())
		size += int64(between.Len())
		compressor.Reset(w)
		_, err := between.WriteTo(compressor)
		return errors.Join(err, compressor.Flush())
	}
	for _, m := range members {
		m.Size = m.Content.size
		if err := tar.NewWriter(&between).WriteHeader(m.tarHeader()); err != nil {
			return err
		}
		if err := errors.Join(flush(), m.Content.copyTo(w)); err != nil {
			return err
		}
		crc = joinCRC(crc, m.Content.crc, m.Size)
		size += m.Size
		between.Write(make([]byte, -m.Size&(tarBlock-1)))
	}
	between.Write(make([]byte, 2*tarBlock))
	if err := flush(); err != nil {
		return err
	}
	trailer := binary.LittleEndian.AppendUint32([]byte(lastBlock), crc)
	trailer = binary.LittleEndian.AppendUint32(trailer, uint32(size))
	_, err = w.Write(trailer)
	return err
}

// SpliceZip is [SpliceTarGz] for a zip file, which holds no links.
func SpliceZip(w io.Writer, members []Member) error { return spliceZip(w, members, sizesFollow) }

// SpliceWheel is [SpliceZip] with each size before its content. PyPI refuses a zip file in which it follows.
func SpliceWheel(w io.Writer, members []Member) error { return spliceZip(w, members, 0) }

const sizesFollow, utf8Name = 0x8, 0x800

func spliceZip(w io.Writer, members []Member, flags uint16) error {
	const (
		needsDeflate = 20
		dosEpoch     = 1<<5 | 1
	)
	out := zip.NewWriter(w)
	for _, m := range members {
		if m.Link != "" {
			return fmt.Errorf("%s is a link, which does not survive a zip file", m.Path)
		}
		header := &zip.FileHeader{
			Name:               m.Path,
			Method:             zip.Deflate,
			Flags:              flags | utf8Name,
			CreatorVersion:     needsDeflate,
			ReaderVersion:      needsDeflate,
			ModifiedDate:       dosEpoch, // CreateRaw reads no other field for the time.
			CRC32:              m.Content.crc,
			UncompressedSize64: uint64(m.Content.size),
			CompressedSize64:   uint64(m.Content.blocks.Size()) + uint64(len(lastBlock)),
		}
		if max(header.UncompressedSize64, header.CompressedSize64) >= math.MaxUint32 {
			// The header has no room for such a size.
			header.Flags |= sizesFollow
		}
		header.SetMode(m.Mode)
		raw, err := out.CreateRaw(header)
		if err == nil {
			err = m.Content.copyTo(raw)
		}
		if err == nil {
			_, err = io.WriteString(raw, lastBlock)
		}
		if err != nil {
			return err
		}
	}
	return out.Close()
}

// joinCRC returns the CRC-32 of two runs of bytes from their own CRCs: the first is multiplied by x to the power of the
// second run's length in bits, modulo the polynomial. The highest bit stands for x to the power of 0.
func joinCRC(first, second uint32, length int64) uint32 {
	multiply := func(a, b uint32) (product uint32) {
		for ; a != 0; a <<= 1 {
			product ^= b * (a >> 31)
			b = b>>1 ^ crc32.IEEE*(b&1)
		}
		return product
	}
	for power := uint32(1 << (31 - 8)); length > 0; length, power = length>>1, multiply(power, power) {
		if length&1 == 1 {
			first = multiply(first, power)
		}
	}
	return first ^ second
}
