// Package heavy holds the archive formats that the builder and the audit read, and that the loader does not link.
package heavy

import (
	"archive/zip"
	"compress/bzip2"
	"io"

	"github.com/klauspost/compress/flate"
	"github.com/klauspost/compress/gzip"
	"github.com/klauspost/compress/zstd"
	"github.com/ulikunitz/xz"

	"github.com/ggmlpack/ggmlpack/internal/release/unpack"
)

// zstdWindow is what `zstd --long` or `--ultra -22` asks of a reader.
var zstdWindow = zstd.WithDecoderMaxWindow(128 << 20)

// Formats adds xz, zstd, bzip2 and a faster deflate to [unpack.Light].
var Formats = append(unpack.Formats{
	unpack.Zip(
		map[uint16]zip.Decompressor{zip.Deflate: flate.NewReader, zstd.ZipMethodWinZip: zstd.ZipDecompressor(zstdWindow)},
	),
	{Matches: unpack.StartsWith("\x1f\x8b\x08"), Decompress: func(packed io.Reader) (io.ReadCloser, error) {
		return gzip.NewReader(packed)
	}},
	{Matches: unpack.StartsWith("\xfd7zXZ\x00"), Decompress: func(packed io.Reader) (io.ReadCloser, error) {
		plain, err := xz.NewReader(packed)
		return io.NopCloser(plain), err
	}},
	{Matches: isZstd, Decompress: func(packed io.Reader) (io.ReadCloser, error) {
		plain, err := zstd.NewReader(packed, zstd.WithDecoderConcurrency(1), zstd.WithDecoderLowmem(true), zstdWindow)
		if err != nil {
			return nil, err
		}
		return plain.IOReadCloser(), nil
	}},
	{Matches: isBzip2, Decompress: func(packed io.Reader) (io.ReadCloser, error) {
		return io.NopCloser(bzip2.NewReader(packed)), nil
	}},
}, unpack.Light...)

// Packages adds 7z and the packages of Linux distributions to [Formats].
var Packages = append(unpack.Formats{
	{Matches: unpack.StartsWith("7z\xbc\xaf\x27\x1c"), Seek: walk7z},
	{Matches: unpack.StartsWith(arMagic + "debian-binary"), Stream: walkDeb},
	{Matches: unpack.StartsWith("\xed\xab\xee\xdb"), Stream: walkRPM},
}, Formats...)

// isZstd also knows a stream that starts with a skippable frame, as pzstd writes.
func isZstd(head []byte) bool {
	return len(head) > 4 &&
		(string(head[:4]) == "\x28\xb5\x2f\xfd" || head[0]&0xf0 == 0x50 && string(head[1:4]) == "\x2a\x4d\x18")
}

func isBzip2(head []byte) bool {
	return len(head) > 10 && string(head[:3]) == "BZh" && string(head[4:10]) == "1AY&SY"
}
