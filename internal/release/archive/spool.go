package archive

import (
	"errors"
	"hash/crc32"
	"io"
	"os"

	"github.com/klauspost/compress/flate"
)

// Deflated is content that was compressed once and can go into any number of archives. Its deflate blocks refer to
// nothing before them, end on a byte and are not marked as the last, so such runs can be joined as they are.
type Deflated struct {
	blocks *io.SectionReader
	crc    uint32
	size   int64
}

// lastBlock is an empty deflate block that ends a stream.
const lastBlock = "\x03\x00"

func (d Deflated) copyTo(w io.Writer) error {
	if d.blocks == nil {
		return nil
	}
	_, err := io.CopyBuffer(w, io.NewSectionReader(d.blocks, 0, d.blocks.Size()),
		make([]byte, min(d.blocks.Size()+1, blockSize)))
	return err
}

// Spool keeps Deflated content in a scratch file.
type Spool struct {
	file  *os.File
	end   int64
	small *flate.Writer
}

// NewSpool makes the scratch file as os.CreateTemp does. Close removes it.
func NewSpool(dir, pattern string) (*Spool, error) {
	small, err := flate.NewWriter(nil, level)
	if err != nil {
		return nil, err
	}
	file, err := os.CreateTemp(dir, pattern)
	return &Spool{file: file, small: small}, err
}

// Add compresses content, on several cores if size says that it is large.
func (s *Spool) Add(content io.Reader, size int64) (Deflated, error) {
	out := io.NewOffsetWriter(s.file, s.end)
	var compressor interface {
		io.Writer
		Flush() error
	} = s.small
	s.small.Reset(out)
	if size > blockSize {
		inner := &unframed{out: out, skip: gzipHeader}
		large := newGzip(inner)
		defer func() {
			// Closing stops the workers. What it writes would end the stream.
			inner.closed.Store(true)
			_ = large.Close()
		}()
		compressor = large
	}
	crc := crc32.NewIEEE()
	size, err := io.Copy(io.MultiWriter(compressor, crc), content)
	if err == nil {
		err = compressor.Flush()
	}
	if err != nil {
		return Deflated{}, err
	}
	length, err := out.Seek(0, io.SeekCurrent)
	s.end += length
	return Deflated{io.NewSectionReader(s.file, s.end-length, length), crc.Sum32(), size}, err
}

// Close ends the life of all that was added.
func (s *Spool) Close() error { return errors.Join(s.file.Close(), os.Remove(s.file.Name())) }
