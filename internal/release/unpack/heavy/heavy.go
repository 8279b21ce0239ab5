// Package heavy holds the archive formats that the builder and the audit read, and that the loader does not link.
package heavy

import (
	"archive/zip"
	"compress/bzip2"
	"io"

	"github.com/klauspost/compress/flate"
	"github.com/klauspost/compress/zstd"

	"github.com/ggmlpack/ggmlpack/internal/release/unpack"
)

var (
	// Formats adds xz, zstd, bzip2 and a faster deflate for zip files to [unpack.Light].
	Formats = compressions(outerWindow)
	// Packages adds 7z and the packages of Linux distributions to [Formats].
	Packages = packages(outerWindow)
	// Inner is [Packages] for an archive that lies within another input. It allows a smaller window.
	Inner = packages(innerWindow)
)

func compressions(limit window) unpack.Formats {
	zipMethods := map[uint16]zip.Decompressor{zip.Deflate: flate.NewReader, zstd.ZipMethodWinZip: unzipZstd}
	formats := unpack.Formats{
		unpack.Zip(zipMethods),
		{Matches: unpack.StartsWith("\xfd7zXZ\x00"), Decompress: limit.openXZ},
		{Matches: isZstd, Decompress: limit.openZstd},
		{Matches: isBzip2, Decompress: bunzip2},
	}
	return append(formats, unpack.Light...)
}

func packages(limit window) unpack.Formats {
	formats := unpack.Formats{
		{Matches: unpack.StartsWith("7z\xbc\xaf\x27\x1c"), Seek: limit.walk7z},
		{Matches: unpack.StartsWith(arMagic + "debian-binary"), Stream: walkDeb},
		{Matches: unpack.StartsWith("\xed\xab\xee\xdb"), Stream: walkRPM},
	}
	return append(formats, compressions(limit)...)
}

func bunzip2(packed io.Reader) (io.ReadCloser, error) {
	return io.NopCloser(bzip2.NewReader(packed)), nil
}

// isZstd also knows a stream that starts with a skippable frame, as pzstd writes.
func isZstd(head []byte) bool {
	if len(head) <= 4 {
		return false
	}
	skippable := head[0]&0xf0 == 0x50 && string(head[1:4]) == "\x2a\x4d\x18"
	return skippable || string(head[:4]) == "\x28\xb5\x2f\xfd"
}

func isBzip2(head []byte) bool {
	return len(head) > 10 && string(head[:3]) == "BZh" && string(head[4:10]) == "1AY&SY"
}
