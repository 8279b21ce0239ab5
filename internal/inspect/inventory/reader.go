package inventory

import (
	"bufio"
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"strings"
	"sync/atomic"

	"github.com/ggmlpack/ggmlpack/internal/base/fsutil"
	"github.com/ggmlpack/ggmlpack/internal/release/unpack"
	"github.com/ggmlpack/ggmlpack/internal/term/ui"
)

// Limits bound what is read of one input.
type Limits struct {
	// FileBytes and TotalBytes count unpacked bytes.
	FileBytes, TotalBytes int64
	Entries               int64
	// Depth counts archives within archives.
	Depth int
}

// DefaultLimits lie well above a whole ROCm bundle, whose largest file has 2 GB.
func DefaultLimits() Limits {
	return Limits{FileBytes: 8e9, TotalBytes: 64e9, Entries: 250_000, Depth: 4}
}

// refusal ends the whole reading. Any other error within a nested archive only marks that archive.
type refusal struct{ error }

func (r refusal) Unwrap() error { return r.error }

func refusef(format string, args ...any) error { return refusal{fmt.Errorf(format, args...)} }

const (
	// memorySpool is the size up to which a packed binary is read in memory, not through a temporary file.
	memorySpool = 8 << 20
	maxKeptText = 64_000_000
	maxPathSize = 4096
	maxFolders  = 128
)

// Reader reads one input into a tree.
type Reader struct {
	Tree    *Tree
	limits  Limits
	entries atomic.Int64
	total   atomic.Int64
	text    atomic.Int64
	names   atomic.Int64
}

// NewReader returns a reader with an empty tree.
func NewReader(limits Limits) *Reader { return &Reader{Tree: NewTree(), limits: limits} }

// admit counts an entry against the limits, before any of it is unpacked.
func (r *Reader) admit(ctx context.Context, name string, size int64) error {
	switch {
	case ctx.Err() != nil:
		return refusal{ctx.Err()}
	case len(name) > maxPathSize || strings.Count(name, "/") > maxFolders:
		return refusef("an entry's path has more than the limit of %d bytes or %d folders", maxPathSize, maxFolders)
	case r.names.Add(int64(len(name))) > maxKeptText:
		return refusef("its entries' names take more than the limit of %s", ui.Size(maxKeptText))
	case r.entries.Add(1) > r.limits.Entries:
		return refusef("it holds more than the limit of %d entries; audit its folders one by one", r.limits.Entries)
	case size < 0 || size > r.limits.FileBytes:
		return refusef("%q unpacks to more than the limit of %s for one file", name, ui.Size(r.limits.FileBytes))
	case r.total.Add(size) > r.limits.TotalBytes:
		return refusef("it unpacks to more than the limit of %s; audit its folders one by one",
			ui.Size(r.limits.TotalBytes))
	}
	return nil
}

// Stream reads one file that is no archive, or is not to be looked into. The caller adds it to a tree.
func (r *Reader) Stream(ctx context.Context, name string, size int64, content io.Reader) (*File, error) {
	if err := r.admit(ctx, name, size); err != nil {
		return nil, err
	}
	file := &File{Path: name, Size: size, thorough: true}
	return file, r.fill(file, bufio.NewReader(watched{ctx, content}))
}

func (r *Reader) fill(file *File, content *bufio.Reader) error {
	head, err := content.Peek(headSize)
	if err != nil && !errors.Is(err, io.EOF) {
		return err
	}
	file.Unchecked = uncheckedKind(head)
	if !isBinary(file.Path, head) {
		return r.fillText(file, content)
	}
	return spool(content, file.Size, func(whole io.ReaderAt) error {
		file.readBinary(whole)
		return nil
	})
}

func (r *Reader) fillText(file *File, content io.Reader) error {
	limit := min(textLimit(file.Path), file.Size)
	if r.text.Add(limit) > maxKeptText {
		limit = min(limit, 128)
	}
	text, err := io.ReadAll(io.LimitReader(content, limit))
	file.setText(text)
	return err
}

// Entry adds one file to the tree, and looks into it if it is an archive.
func (r *Reader) Entry(ctx context.Context, name string, size int64, content io.Reader) error {
	name, err := r.place(".", name)
	if err = cmp.Or(err, r.admit(ctx, name, size)); err != nil {
		return err
	}
	return r.entry(ctx, name, size, content, 0)
}

// entry reads one file of an archive, to its end, so that the archive's checksums are verified.
func (r *Reader) entry(ctx context.Context, name string, size int64, content io.Reader, depth int) error {
	file := &File{Path: name, Size: size}
	hasher := fsutil.NewHasher()
	source := &unpack.Recorded{Source: watched{ctx, content}}
	buffered := bufio.NewReader(io.TeeReader(source, hasher))
	head, _ := buffered.Peek(headSize)
	var err error
	// The archives within an image are never loaded from.
	if !isArchive(head) || r.Tree.Rooted {
		err = r.fill(file, buffered)
	} else if err = r.nested(ctx, file, buffered, depth+1); source.Err == nil && !errors.As(err, new(refusal)) {
		file.Err = err
		err = nil
	}
	if err == nil {
		_, err = io.Copy(io.Discard, buffered)
	}
	if err = cmp.Or(err, source.Err); err != nil {
		return err
	}
	file.SHA256 = hasher.SHA256()
	r.Tree.Add(file)
	return nil
}

// spool gives use random access to a stream, without holding a large one in memory.
func spool(content io.Reader, size int64, use func(io.ReaderAt) error) error {
	if size <= memorySpool {
		data := make([]byte, size)
		if _, err := io.ReadFull(content, data); err != nil {
			return err
		}
		return use(bytes.NewReader(data))
	}
	return spoolToDisk(io.LimitReader(content, size), func(whole io.ReaderAt, _ int64) error { return use(whole) })
}

func spoolToDisk(content io.Reader, use func(whole io.ReaderAt, size int64) error) error {
	const remedy = "set TMPDIR to a folder with room for the largest library"
	scratch, err := os.CreateTemp("", "ggmlpack-audit-")
	if err != nil {
		return refusef("%w; %s", err, remedy)
	}
	// Where an open file can be unlinked, not even a kill leaves it behind.
	if os.Remove(scratch.Name()) != nil {
		defer os.Remove(scratch.Name())
	}
	defer scratch.Close()
	source := &unpack.Recorded{Source: content}
	size, err := io.CopyBuffer(struct{ io.Writer }{scratch}, source, make([]byte, 1<<20))
	if err != nil && source.Err == nil {
		return refusef("%w; %s", err, remedy)
	}
	if err != nil {
		return err
	}
	return use(scratch, size)
}

// watched stops a long read when its context ends.
type watched struct {
	ctx    context.Context
	source io.Reader
}

func (w watched) Read(p []byte) (int, error) {
	if err := w.ctx.Err(); err != nil {
		return 0, refusal{err}
	}
	return w.source.Read(p)
}
