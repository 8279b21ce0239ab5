package heavy

import (
	"errors"
	"io"

	"github.com/klauspost/compress/zstd"
	"github.com/mikelolasagasti/xz"

	"github.com/ggmlpack/ggmlpack/internal/release/unpack"
)

// window is the most memory that an archive may ask its reader to keep of what has been unpacked.
// xz and 7z call it a dictionary. `xz -9` asks for 64 MiB, `zstd --long` for 128 MiB and `7z -mx9` for 256 MiB.
type window uint64

const (
	outerWindow window = 1 << 30
	// innerWindow is smaller because the windows of archives within each other add up.
	innerWindow window = 256 << 20
)

func (limit window) exceeded() error {
	remedy := "pack it again with a smaller one"
	if limit == innerWindow {
		remedy = "unpack it first"
	}
	return unpack.Limitf("it was packed with a window above the limit of %d MiB; %s", limit>>20, remedy)
}

// windowed words a decompressor's error about the window.
type windowed struct {
	io.ReadCloser
	limit window
}

func (w windowed) Read(p []byte) (int, error) {
	n, err := w.ReadCloser.Read(p)
	return n, w.limit.explain(err)
}

func (limit window) explain(err error) error {
	if errors.Is(err, xz.ErrMemlimit) || errors.Is(err, zstd.ErrWindowSizeExceeded) ||
		errors.Is(err, zstd.ErrDecoderSizeExceeded) {
		return limit.exceeded()
	}
	return err
}

func (limit window) openXZ(packed io.Reader) (io.ReadCloser, error) {
	plain, err := xz.NewReader(packed, uint32(limit))
	return windowed{io.NopCloser(plain), limit}, limit.explain(err)
}

func (limit window) zstdOptions() []zstd.DOption {
	return []zstd.DOption{
		zstd.WithDecoderConcurrency(1),
		zstd.WithDecoderLowmem(true),
		zstd.WithDecoderMaxWindow(uint64(limit)),
	}
}

func (limit window) openZstd(packed io.Reader) (io.ReadCloser, error) {
	plain, err := zstd.NewReader(packed, limit.zstdOptions()...)
	if err != nil {
		return nil, err
	}
	return windowed{plain.IOReadCloser(), limit}, nil
}

var zstdForZip = zstd.ZipDecompressor(innerWindow.zstdOptions()...)

func unzipZstd(packed io.Reader) io.ReadCloser { return windowed{zstdForZip(packed), innerWindow} }
