package inventory

import (
	"context"
	"errors"
	"fmt"
	"strings"
	"sync/atomic"

	"github.com/ggmlpack/ggmlpack/internal/release/unpack"
	"github.com/ggmlpack/ggmlpack/internal/term/ui"
)

// Limits bound what is read of one input, with all the archives within it.
type Limits struct {
	// FileBytes and TotalBytes count unpacked bytes.
	FileBytes, TotalBytes int64
	Entries               int64
	// Depth counts archives within archives.
	Depth int
	// KeptBytes is the memory for what is kept of the files: paths, metadata, imports and symbols.
	KeptBytes int64
}

// DefaultLimits lie well above a whole ROCm bundle, whose largest file has 2 GB.
func DefaultLimits() Limits {
	return Limits{FileBytes: 8e9, TotalBytes: unpack.MaxBytes, Entries: 250_000, Depth: 4, KeptBytes: 500e6}
}

// maxFolders is how many folders one path may have.
const maxFolders = 128

// refusal ends the whole reading. Any other error within a nested archive only marks that archive.
type refusal struct{ error }

func (r refusal) Unwrap() error { return r.error }

func refusef(format string, args ...any) error { return refusal{fmt.Errorf(format, args...)} }

func isRefusal(err error) bool {
	return errors.As(err, new(refusal)) || errors.Is(err, unpack.ErrLimit)
}

// budget counts what has been read against the limits.
type budget struct {
	Limits
	entries, total, kept atomic.Int64
}

// admit counts an entry, before any of it is unpacked.
func (b *budget) admit(ctx context.Context, name string, size int64) error {
	switch {
	case ctx.Err() != nil:
		return refusal{ctx.Err()}
	case len(name) > unpack.MaxName || strings.Count(name, "/") > maxFolders:
		return refusef("an entry's path has more than the limit of %d bytes or %d folders", unpack.MaxName, maxFolders)
	case b.entries.Add(1) > b.Entries:
		return refusef("it holds more than the limit of %d entries; audit its folders one by one", b.Entries)
	case size < 0 || size > b.FileBytes:
		return refusef("%q unpacks to more than the limit of %s for one file", name, ui.Size(b.FileBytes))
	case b.total.Add(size) > b.TotalBytes:
		return refusef("it unpacks to more than the limit of %s; audit its folders one by one", ui.Size(b.TotalBytes))
	}
	return nil
}

// keep counts the memory of a file that has been read.
func (b *budget) keep(file *File) error {
	// The tree holds a path twice, and a finding may quote it.
	size := int64(3*len(file.Path)+len(file.Link)+len(file.Text)) + file.footprint
	if b.kept.Add(size) > b.KeptBytes {
		return refusef("its paths, metadata and symbol tables take more than the limit of %s; audit its folders one by one",
			ui.Size(b.KeptBytes))
	}
	return nil
}
